// Zoom and pan. The stage's own units are the photo's pixels.
import { store, update } from "./store.js";

export const stage = document.getElementById("stage");
const view = { zoom: 1, x: 0.5, y: 0.5 };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function frame() {
  const { width, height } = store.state;
  const half = 0.5 / view.zoom;
  [view.x, view.y] = [clamp(view.x, half, 1 - half), clamp(view.y, half, 1 - half)];
  stage.setAttribute("viewBox", [(view.x - half) * width, (view.y - half) * height, 2 * half * width, 2 * half * height]);
  stage.style.aspectRatio = `${width} / ${height}`;
}

// The photo's pixels in one of the screen's.
export const unit = () => 1 / stage.getScreenCTM().a;
export const centre = () => [view.x * store.state.width, view.y * store.state.height];
export const inside = ([x, y]) => [clamp(x, 0, store.state.width), clamp(y, 0, store.state.height)];

export function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(stage.getScreenCTM().inverse());
  return [x, y];
}

export function pan(dx, dy) {
  view.x += dx / store.state.width;
  view.y += dy / store.state.height;
  update();
}

export function zoom(factor, [x, y] = centre()) {
  const [before, [cx, cy]] = [view.zoom, centre()];
  view.zoom = clamp(before * factor, 1, 16);
  pan((x - cx) * (1 - before / view.zoom), (y - cy) * (1 - before / view.zoom));
}
