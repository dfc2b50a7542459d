// The document as it will be once the unsaved edits land, as far as geometry alone can tell.
import { store, unsaved } from "./store.js";

const adultAt = (doc, row) => Math.max(doc.plane[1] * (row - doc.plane[0]), 0.01 * doc.height);

export function boxOf({ foot, height, aspect, anchor: [across, down], flip }) {
  return { x: foot[0] - height * aspect * (flip ? 1 - across : across), y: foot[1] - height * down, width: height * aspect, height };
}

const FORESEEN = {
  move(doc, { foot }, person) {
    Object.assign(person, { foot, height: (person.height * adultAt(doc, foot[1])) / adultAt(doc, person.foot[1]) });
  },
  scale: (doc, { height }, person) => (person.height = height),
  delete: (doc, edit, person) => doc.people.splice(doc.people.indexOf(person), 1),
  sun: (doc, { op, ...light }) => (doc.light = { ...doc.light, ...light }),
  horizon(doc, { row }) {
    const before = { ...doc };
    doc.plane = [row, doc.plane[1]];
    for (const person of doc.people) person.height *= adultAt(doc, person.foot[1]) / adultAt(before, person.foot[1]);
  },
  base: (doc, { object, row }) => Object.assign(doc.occluders.find(({ id }) => id === object) ?? {}, { base: row }),
};

export function draft() {
  const doc = structuredClone(store.state.document);
  for (const edit of unsaved().filter(({ op }) => op in FORESEEN)) {
    const person = doc.people.find(({ id }) => id === edit.person);
    if (person || !edit.person) FORESEEN[edit.op](doc, edit, person);
    doc.ahead = true;
  }
  return doc;
}

export const selected = (doc) => doc.people.find(({ id }) => id === store.person);
