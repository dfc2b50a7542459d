// What each tool makes of a press. It gives an action, with any of:
//   drag(point)  the edit that a drag would make if it ended at that point
//   drop(edit)   what to do with that edit when the drag ends; by default, send it
//   click()      what to do if there is no drag
import { boxOf, draft, selected } from "./draft.js";
import { horizonEdit, setRuler } from "./ruler.js";
import { edit, store, update } from "./store.js";
import { clamp, clampToPhoto, isOnPhoto, screenPixel } from "./viewport.js";

const MAX_STROKE_POINTS = 5000;
const chosen = (name) => document.querySelector(`[name=${name}]:checked`).value;

export function isBrushing() {
  if (store.tool === "behind") return chosen("mode") !== "pick" && store.state.document.occluders.length > 0;
  if (store.tool === "erase") return chosen("erasing") === "clean";
  return store.tool === "zones";
}

// Feet stay below the horizon and within the photo. Those that are beyond either already may stay as far out.
export function moveEdit(doc, person, [dx, dy]) {
  const [x, y] = person.foot;
  const [horizon, slope] = doc.plane;
  const top = Math.min(Math.max(horizon + (0.02 * doc.height) / slope, 0), y);
  const foot = [clamp(x + dx, 0, doc.width), clamp(y + dy, top, Math.max(doc.height, y))];
  return { op: "move", person: person.id, foot };
}

export const scaleEdit = (doc, person, height) => ({ op: "scale", person: person.id, height: clamp(height, 0.01 * doc.height, 4 * doc.height) });

// `handle` is "horizon", or "base" for the selected object's base line.
export function lineEdit(doc, handle, dy) {
  if (handle === "horizon") return horizonEdit(doc, doc.plane[0] + dy);
  return { op: "base", object: store.object, row: doc.occluders.find(({ id }) => id === store.object).base + dy };
}

// Where boxes overlap, the selected person comes first, and then the nearest.
function personAt(doc, [x, y]) {
  const reach = 4 * screenPixel();
  const under = doc.people.filter((person) => {
    const box = boxOf(person);
    return x > box.x - reach && x < box.x + box.width + reach && y > box.y && y < box.y + box.height + reach;
  });
  return selected({ people: under }) ?? under.sort((a, b) => a.foot[1] - b.foot[1]).at(-1);
}

// A click that sends an edit, unless it is in the margin around the photo.
const clickOnPhoto = (point, fields) => ({ click: () => isOnPhoto(point) && edit(fields) });

function brushStroke(start, fields) {
  const points = [start];
  const stroke = { ...fields, points, radius: document.getElementById("brush").valueAsNumber * screenPixel() };
  return {
    ...clickOnPhoto(start, stroke),
    drag(point) {
      if (points.length < MAX_STROKE_POINTS) points.push(point);
      return stroke;
    },
  };
}

const TOOLS = {
  people(doc, start) {
    const person = personAt(doc, start);
    if (person) {
      update({ person: person.id });
      return { drag: ([x, y]) => moveEdit(doc, person, [x - start[0], y - start[1]]) };
    }
    return {
      click() {
        update({ person: null });
        if (isOnPhoto(start)) edit({ op: "add", foot: start });
      },
    };
  },
  scale: (doc, start) => ({
    drag(end) {
      const [top, foot] = [start, end].map(clampToPhoto).sort((a, b) => a[1] - b[1]);
      return { op: "reference", foot, height: foot[1] - top[1] };
    },
    drop: setRuler,
  }),
  zones: (doc, start) => brushStroke(start, { op: "paint", zone: chosen("zone") }),
  erase(doc, start) {
    if (isBrushing()) return brushStroke(start, { op: "clean" });
    return clickOnPhoto(start, { op: "erase", point: start, replace: chosen("erasing") === "replace" });
  },
  behind(doc, start) {
    if (isBrushing()) return brushStroke(start, { op: "brush", object: store.object, add: chosen("mode") === "add" });
    return clickOnPhoto(start, { op: "occlude", point: start });
  },
};

function actionAt(start, handle) {
  const doc = draft();
  const person = selected(doc);
  if (handle === "scale") return { drag: ([, y]) => scaleEdit(doc, person, person.height + start[1] - y) };
  if (handle) return { drag: ([, y]) => lineEdit(doc, handle, y - start[1]) };
  return TOOLS[store.tool](doc, start);
}

// The action for a press at a point of the photo, and on the named handle if any.
export const press = (start, handle) => ({ drop: edit, ...actionAt(start, handle) });
