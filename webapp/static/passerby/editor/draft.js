// The draft: the saved document with the geometry of unsaved edits applied, to draw while the server catches up.
import { store, unsaved } from "./store.js";

const ADULT_METRES = 1.7;

// These two follow `adult_at` and `Reference` in compositor/editing. A plane is [horizon, slope], and perhaps a tilt.
function adultAt({ plane: [horizon, slope, tilt = 0], height }, row) {
  const upright = Math.max(slope * (row - horizon), 0);
  const foreshortening = Math.max(1 - tilt * (row - horizon), 0.04) / Math.max(1 - tilt * upright, 0.04);
  return Math.max(upright * foreshortening, 0.0025 * height);
}
export const slopeFrom = ({ foot, height, metres }, horizon) => (height * ADULT_METRES) / metres / (foot[1] - horizon);

function setPlane(doc, plane) {
  const before = { ...doc };
  doc.plane = plane;
  for (const person of doc.people) person.height *= adultAt(doc, person.foot[1]) / adultAt(before, person.foot[1]);
}

export function boxOf({ foot, height, aspect, anchor: [across, down], flip }) {
  return { x: foot[0] - height * aspect * (flip ? 1 - across : across), y: foot[1] - height * down, width: height * aspect, height };
}

// An SVG transform that leans a person with the photo's verticals, as `Camera.lean_at` does.
export function leanOf({ camera, width, height }, { foot: [x, y] }) {
  const degrees = camera ? camera[1] + (camera[2] * (x - width / 2)) / height : 0;
  return `translate(0 ${y}) skewX(${-Math.max(-20, Math.min(degrees, 20))}) translate(0 ${-y})`;
}

const PREVIEWS = {
  move(doc, { foot }, person) {
    // Only the server knows a depth pass's other levels, so near the horizon and above it they keep their size.
    const onLevel = doc.depth && Math.min(foot[1], person.foot[1]) < doc.plane[0] + 0.02 * doc.height;
    const growth = onLevel ? 1 : adultAt(doc, foot[1]) / adultAt(doc, person.foot[1]);
    Object.assign(person, { foot, height: person.height * growth });
  },
  scale: (doc, { height }, person) => (person.height = height),
  delete: (doc, edit, person) => doc.people.splice(doc.people.indexOf(person), 1),
  sun: (doc, { op, ...light }) => (doc.light = { ...doc.light, ...light }),
  horizon: (doc, { row }) => setPlane(doc, doc.plane.with(0, row)),
  reference(doc, reference) {
    // A ruler that is still being drawn has no horizon yet, and resizes nobody.
    if ("horizon" in reference) setPlane(doc, [reference.horizon, slopeFrom(reference, reference.horizon)]);
  },
  base: (doc, { object, row }) => Object.assign(doc.occluders.find(({ id }) => id === object) ?? {}, { base: row }),
};

export function draft() {
  const saved = store.state.document;
  const copies = (items) => items.map((item) => ({ ...item }));
  const doc = { ...saved, people: copies(saved.people), occluders: copies(saved.occluders) };
  for (const edit of unsaved().filter(({ op }) => op in PREVIEWS)) {
    const person = doc.people.find(({ id }) => id === edit.person);
    if (person || !edit.person) PREVIEWS[edit.op](doc, edit, person);
    doc.isDraft = true;
  }
  return doc;
}

export const selected = (doc) => doc.people.find(({ id }) => id === store.person);
