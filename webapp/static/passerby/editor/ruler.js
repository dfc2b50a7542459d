// The Scale tool's ruler: something in the photo whose height is known. It stays on the stage, so that the ruler, its
// height in metres and the horizon can be set in any order, and give the same scale.
import { draft, slopeFrom } from "./draft.js";
import { edit, store, update } from "./store.js";

const metresField = document.getElementById("metres");
const STORAGE_KEY = `ruler ${store.url}`;
let ruler = JSON.parse(sessionStorage.getItem(STORAGE_KEY)); // { foot, height, metres }, or null.

// The limits of `Reference` in compositor/editing.
const shortest = (doc) => Math.max(8, Math.ceil(0.01 * doc.height));
const isBelow = ({ foot }, horizon, doc) => foot[1] - horizon >= 0.005 * doc.height;

// The ruler, if the document has its scale or it waits for the horizon to move above it. After Undo, neither holds.
export function rulerOf(doc) {
  const [horizon, slope] = doc.plane;
  if (!ruler || !isBelow(ruler, horizon, doc)) return ruler;
  return Math.abs(slopeFrom(ruler, horizon) / slope - 1) < 1e-6 ? ruler : null;
}

// The edit that moves the horizon to a row. The ruler, if there is one, keeps its height.
export function horizonEdit(doc, row) {
  const kept = rulerOf(doc);
  return kept && isBelow(kept, row, doc) ? { op: "reference", ...kept, horizon: row } : { op: "horizon", row };
}

function metresAreValid() {
  if (metresField.validity.valid) return true;
  const { min, max } = metresField;
  update({ gesture: null, message: `“Height of the reference” must be from ${min} to ${max} metres.` });
  return false;
}

// Scales the picture by a ruler that stands at `foot` and is `height` pixels tall.
export function setRuler({ foot, height }) {
  const doc = draft();
  const [horizon] = doc.plane;
  if (height < shortest(doc)) {
    return update({ gesture: null, message: "That is too short to measure. Drag from the foot to the top of something taller." });
  }
  if (!metresAreValid()) return;
  ruler = { foot, height, metres: metresField.valueAsNumber };
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(ruler));
  if (isBelow(ruler, horizon, doc)) edit({ op: "reference", ...ruler, horizon });
  else update({ gesture: null, message: "That stands above the horizon. Drag the horizon above its foot." });
}

if (ruler) metresField.value = ruler.metres;
metresField.addEventListener("change", () => {
  const shown = store.state && rulerOf(draft());
  if (shown) setRuler(shown);
});
