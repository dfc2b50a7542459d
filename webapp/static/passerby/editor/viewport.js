// Zoom and pan. The stage's own units are the photo's pixels.
import { store, update } from "./store.js";

export const stage = document.getElementById("stage");
const view = { zoom: 1, x: 0.5, y: 0.5 }; // Its centre, in fractions of the photo.
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function applyView() {
  const { width, height } = store.state;
  const half = 0.5 / view.zoom;
  view.x = clamp(view.x, half, 1 - half);
  view.y = clamp(view.y, half, 1 - half);
  stage.setAttribute("viewBox", [(view.x - half) * width, (view.y - half) * height, 2 * half * width, 2 * half * height]);
  stage.style.aspectRatio = `${width} / ${height}`;
}

// How many of the photo's pixels one pixel of the screen covers.
export const screenPixel = () => 1 / stage.getScreenCTM().a;
export const centre = () => [view.x * store.state.width, view.y * store.state.height];
export const clampToPhoto = ([x, y]) => [clamp(x, 0, store.state.width), clamp(y, 0, store.state.height)];
export const isOnPhoto = ([x, y]) => x >= 0 && x <= store.state.width && y >= 0 && y <= store.state.height;

// Where a pointer event is, in the photo's pixels.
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
  const before = view.zoom;
  const [cx, cy] = centre();
  view.zoom = clamp(before * factor, 1, 16);
  pan((x - cx) * (1 - before / view.zoom), (y - cy) * (1 - before / view.zoom));
}
