// Keys act on whatever has the focus: a person, a line, or the stage with its cross.
import { draft, selected } from "./draft.js";
import { cancelDrag } from "./pointer.js";
import { edit, stepHistory, store, update } from "./store.js";
import { lineEdit, moveEdit, press, scaleEdit, toggleSelected } from "./tools.js";
import { centre, clampToPhoto, pan, screenPixel, stage, zoom } from "./viewport.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const SIZE_KEYS = { "+": 1, "=": 1, "-": -1 };
let dragging = null; // The action of a drag that Enter began and the next Enter ends.

function abandonDrag() {
  if (!dragging) return;
  dragging = null;
  update({ gesture: null });
}

// The edit that a key makes to the selected person, if any. `step` is an arrow key's [dx, dy].
function personEdit(key, step, doc) {
  const person = selected(doc);
  if (!person) return null;
  if (step) return moveEdit(doc, person, step);
  if (key in SIZE_KEYS) return scaleEdit(doc, person, person.height * 1.03 ** SIZE_KEYS[key]);
  if (key === "f") return { op: "flip", person: person.id };
  if (key === "l") return { op: "lock", person: person.id, locked: !person.locked };
  if (key === "delete" || key === "backspace") return { op: "delete", person: person.id };
  return null;
}

function pressEnter(cross) {
  if (dragging) {
    dragging.drop(dragging.drag(cross));
    dragging = null;
    return;
  }
  const action = press(cross);
  if (!action.drag) return action.click();
  dragging = action;
  update({ cross, gesture: action.drag(cross) });
}

// Moves the cross, zooms, or uses the tool at the cross. Gives whether the key means anything here.
function onStage(key, step, repeat) {
  const cross = store.cross ?? centre();
  if (step) {
    const next = clampToPhoto([cross[0] + 2 * step[0], cross[1] + 2 * step[1]]);
    Object.assign(store, { cross: next, gesture: dragging?.drag(next) });
    pan(next[0] - centre()[0], next[1] - centre()[1]);
  } else if (key in SIZE_KEYS) zoom(1.5 ** SIZE_KEYS[key]);
  else if (key !== "enter") return false;
  else if (!repeat) pressEnter(cross);
  return true;
}

stage.addEventListener("focusout", abandonDrag);
stage.addEventListener("focusin", ({ target }) => {
  if (!store.state) return;
  if (target.dataset.id) update({ person: Number(target.dataset.id) });
  else if (target === stage && stage.matches(":focus-visible")) update({ cross: store.cross ?? centre() });
});

stage.addEventListener("keydown", (event) => {
  if (!store.state || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === "escape") {
    dragging = null;
    store.person = null;
    store.selection = new Set();
    cancelDrag();
    return stage.focus();
  }
  const step = ARROWS[key]?.map((sign) => sign * screenPixel() * (event.shiftKey ? 20 : 3));
  const { id, handle } = event.target.dataset;
  if (id && store.tool === "finish") {
    if (key !== "enter" && key !== " ") return;
    event.preventDefault();
    return toggleSelected(Number(id));
  }
  let change = null;
  if (id) change = personEdit(key, step, draft());
  else if (handle && step?.[1]) change = lineEdit(draft(), handle, step[1]);
  if (change?.op === "delete") stage.focus();
  if (change) edit(change);
  if (change || (event.target === stage && onStage(key, step, event.repeat))) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.matches("[type=number]")) return;
  event.preventDefault();
  stepHistory(key === "y" || event.shiftKey ? "redo" : "undo");
});
