// What each tool makes of a press. It gives an action, with any of:
//   drag(point)  the edit that a drag would make if it ended at that point
//   drop(edit)   what to do with that edit when the drag ends; by default, send it
//   click()      what to do if there is no drag
import { boxOf, draft, selected } from "./draft.js";
import { horizonEdit, setRuler } from "./ruler.js";
import { edit, store, update } from "./store.js";
import { clamp, clampToPhoto, isOnPhoto, screenPixel } from "./viewport.js";

const MAX_STROKE_POINTS = 5000;
const SHORTEST_PERSON = 12; // In the photo's pixels.
const chosen = (name) => document.querySelector(`[name=${name}]:checked`).value;

export function isBrushing() {
  if (store.tool === "behind") return chosen("mode") !== "pick" && store.state.document.occluders.length > 0;
  if (store.tool === "erase") return chosen("erasing") === "clean";
  return store.tool === "zones" || store.tool === "crowd";
}

// Feet stay below the horizon and within the photo. Those that are beyond either already may stay as far out.
// A depth pass may show terraces above the horizon.
export function moveEdit(doc, person, [dx, dy]) {
  const [x, y] = person.foot;
  const [horizon, slope] = doc.plane;
  const farthest = doc.depth ? 0 : horizon + SHORTEST_PERSON / slope;
  const top = Math.min(Math.max(farthest, 0), y);
  const foot = [clamp(x + dx, 0, doc.width), clamp(y + dy, top, Math.max(doc.height, y))];
  return { op: "move", person: person.id, foot };
}

export const scaleEdit = (doc, person, height) => ({ op: "scale", person: person.id, height: clamp(height, SHORTEST_PERSON / 2, 4 * doc.height) });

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

const boxBetween = ([x0, y0], [x1, y1]) => ({ x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0) });

function holdsMiddle(outer, { x, y, width, height }) {
  const across = x + width / 2 - outer.x;
  const down = y + height / 2 - outer.y;
  return across >= 0 && across <= outer.width && down >= 0 && down <= outer.height;
}

export function toggleSelected(id) {
  const selection = new Set(store.selection);
  if (!selection.delete(id)) selection.add(id);
  update({ selection });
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
  sit: (doc, start) => clickOnPhoto(start, { op: "sit", point: start }),
  crowd: (doc, start) => brushStroke(start, { op: "crowd", density: Number(document.getElementById("density").value) }),
  finish: (doc, start) => ({
    click() {
      const person = personAt(doc, start);
      if (person) toggleSelected(person.id);
      else update({ selection: new Set() });
    },
    drag: (end) => ({ op: "select", box: boxBetween(start, end) }),
    drop({ box }) {
      const caught = doc.people.filter((person) => holdsMiddle(box, boxOf(person))).map(({ id }) => id);
      update({ gesture: null, selection: new Set([...store.selection, ...caught]) });
    },
  }),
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
