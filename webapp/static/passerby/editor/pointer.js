// Mouse, pen and touch. One pointer uses the tool, or pans where the tool has no drag; two pinch and pan.
import { edit, store, update } from "./store.js";
import { press } from "./tools.js";
import { pan, pointOf, stage, unit, zoom } from "./viewport.js";

const SLOP = 4;
const pointers = new Map();
const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
let action = null;

export function cancel() {
  action = null;
  update({ gesture: null });
}

stage.addEventListener("pointerdown", (event) => {
  if (!store.state || event.button > 1) return;
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
  if (pointers.size > 1 || event.button === 1) return cancel();
  event.preventDefault();
  const handle = event.target.closest("[data-handle]");
  action = { ...press(pointOf(event), handle?.dataset.handle), start: event };
  const person = action.drag && stage.querySelector(".person[aria-pressed=true]");
  (person || handle || stage).focus({ preventScroll: true, focusVisible: false });
  update({ cross: null });
});

stage.addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  if (action && !(action.moved ||= apart(event, action.start) > SLOP)) return;
  if (action?.drag) return update({ gesture: action.drag(pointOf(event)) });
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) zoom(apart(event, other) / Math.max(apart(last, other), 1), pointOf(other));
  const share = unit() / pointers.size;
  pan((last.clientX - event.clientX) * share, (last.clientY - event.clientY) * share);
});

stage.addEventListener("pointerup", (event) => {
  pointers.delete(event.pointerId);
  if (action && !action.moved) action.click?.();
  else if (action && store.gesture) edit(store.gesture);
  action = null;
});

stage.addEventListener("pointercancel", (event) => {
  pointers.delete(event.pointerId);
  cancel();
});

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 400)), pointOf(event));
});
