// Keys act on whatever has the focus: a person, a line, or the stage with its cross.
import { draft, selected } from "./draft.js";
import { cancel } from "./pointer.js";
import { edit, store, travel, update } from "./store.js";
import { moved, press, scaled, shifted } from "./tools.js";
import { centre, inside, pan, stage, unit, zoom } from "./viewport.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const SIZES = { "+": 1, "=": 1, "-": -1 };
let held = null; // A drag that Enter began and the next Enter ends.

function onPerson(key, step, doc) {
  const person = selected(doc);
  if (!person) return null;
  if (step) return moved(doc, person, step);
  if (key in SIZES) return scaled(doc, person, person.height * 1.03 ** SIZES[key]);
  const fields = { f: { op: "flip" }, l: { op: "lock", locked: !person.locked }, delete: { op: "delete" }, backspace: { op: "delete" } };
  return fields[key] && { ...fields[key], person: person.id };
}

function onStage(key, step) {
  const cross = store.cross ?? centre();
  if (step) {
    const next = inside([cross[0] + 2 * step[0], cross[1] + 2 * step[1]]);
    Object.assign(store, { cross: next, gesture: held?.drag(next) });
    pan(next[0] - centre()[0], next[1] - centre()[1]);
  } else if (key in SIZES) zoom(1.5 ** SIZES[key]);
  else if (key !== "enter") return false;
  else if (held) {
    edit(held.drag(cross));
    held = null;
  } else {
    const action = press(cross);
    if (action.drag) update({ cross, gesture: (held = action).drag(cross) });
    else action.click();
  }
  return true;
}

stage.addEventListener("focusin", ({ target }) => {
  held = null;
  if (target.dataset.id) update({ person: Number(target.dataset.id) });
  else if (target === stage && stage.matches(":focus-visible")) update({ cross: store.cross ?? centre() });
});

stage.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [key, { id, handle }, doc] = [event.key.toLowerCase(), event.target.dataset, draft()];
  const step = ARROWS[key]?.map((way) => way * unit() * (event.shiftKey ? 20 : 3));
  const made = id ? onPerson(key, step, doc) : handle && step?.[1] && shifted(doc, handle, step[1]);
  if (made) edit(made);
  if (made?.op === "delete") stage.focus();
  if (made || (event.target === stage && onStage(key, step))) event.preventDefault();
  if (key === "escape") {
    held = store.person = null;
    cancel();
    stage.focus();
  }
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.matches("[type=number]")) return;
  event.preventDefault();
  travel(key === "y" || event.shiftKey ? "redo" : "undo");
});
