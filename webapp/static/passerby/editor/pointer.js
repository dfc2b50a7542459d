// Mouse, pen and touch. One pointer uses the tool, or pans where the tool has no drag; two pinch and pan.
import { store, update } from "./store.js";
import { press } from "./tools.js";
import { pan, pointOf, screenPixel, stage, zoom } from "./viewport.js";

// Chosen by eye. Distances are in screen pixels.
const DRAG_THRESHOLD = 4;
const DOUBLE_CLICK_DISTANCE = 12;
const DOUBLE_CLICK_MS = 500;

const pointers = new Map(); // The last event of each pointer that is down.
const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
let action = null;
let lastClick = null;

export function cancelDrag() {
  action = null;
  update({ gesture: null });
}

// A double click acts once. Pointer events carry no count of clicks.
function click(event) {
  const soon = lastClick && event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS;
  const repeated = soon && distance(event, lastClick) < DOUBLE_CLICK_DISTANCE;
  lastClick = event;
  if (!repeated) action.click?.();
}

stage.addEventListener("pointerdown", (event) => {
  if (!store.state || event.button > 1) return;
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
  if (pointers.size > 1 || event.button === 1) return cancelDrag();
  event.preventDefault();
  const handle = event.target.closest("[data-handle]");
  // This comes first, so that a field which has been typed in takes effect before the press does.
  if (!stage.contains(document.activeElement)) document.activeElement.blur();
  action = { ...press(pointOf(event), handle?.dataset.handle), start: event };
  const person = action.drag && store.tool === "people" && stage.querySelector(".person[aria-pressed=true]");
  (person || handle || stage).focus({ preventScroll: true, focusVisible: false });
  update({ cross: null });
});

stage.addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  if (action) {
    action.moved ||= distance(event, action.start) > DRAG_THRESHOLD;
    if (!action.moved) return;
    if (action.drag) return update({ gesture: action.drag(pointOf(event)) });
  }
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) zoom(distance(event, other) / Math.max(distance(last, other), 1), pointOf(other));
  const step = screenPixel() / pointers.size;
  pan((last.clientX - event.clientX) * step, (last.clientY - event.clientY) * step);
});

stage.addEventListener("pointerup", (event) => {
  pointers.delete(event.pointerId);
  if (action && !action.moved) click(event);
  else if (action && store.gesture) action.drop(store.gesture);
  action = null;
});

stage.addEventListener("pointercancel", (event) => {
  pointers.delete(event.pointerId);
  cancelDrag();
});

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (store.state) zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 400)), pointOf(event));
});
