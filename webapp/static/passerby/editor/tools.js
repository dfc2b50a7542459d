// What each tool makes of a press: `drag(point)` gives the edit that ending there would make, and `click()` acts.
import { boxOf, draft, selected } from "./draft.js";
import { edit, store, update } from "./store.js";
import { inside, unit } from "./viewport.js";

const value = (selector) => document.querySelector(selector).value;

export function moved(doc, person, [dx, dy]) {
  const [x, y] = person.foot;
  const highest = Math.min(doc.plane[0] + (0.02 * doc.height) / doc.plane[1], y); // Feet stay below the horizon.
  return { op: "move", person: person.id, foot: inside([x + dx, Math.max(y + dy, highest)]) };
}

export const scaled = (doc, person, height) => ({ op: "scale", person: person.id, height: Math.max(height, 0.01 * doc.height) });

export function shifted(doc, handle, dy) {
  if (handle === "horizon") return { op: "horizon", row: doc.plane[0] + dy };
  return { op: "base", object: store.object, row: doc.occluders.find(({ id }) => id === store.object).base + dy };
}

function personAt(doc, [x, y]) {
  const reach = 4 * unit();
  const under = doc.people.filter((person) => {
    const box = boxOf(person);
    return x > box.x - reach && x < box.x + box.width + reach && y > box.y && y < box.y + box.height + reach;
  });
  return selected({ people: under }) ?? under.sort((a, b) => a.foot[1] - b.foot[1]).at(-1);
}

function stroke(start, fields) {
  const points = [start];
  const made = { ...fields, points, radius: value("#brush") * unit() };
  return { drag: (point) => (points.length < 5000 && points.push(point), made), click: () => edit(made) };
}

const TOOLS = {
  people(doc, start) {
    const person = personAt(doc, start);
    if (!person) return { click: () => (selected(doc) ? update({ person: null }) : edit({ op: "add", foot: inside(start) })) };
    update({ person: person.id });
    return { drag: ([x, y]) => moved(doc, person, [x - start[0], y - start[1]]) };
  },
  scale: (doc, start) => ({
    drag([x, y]) {
      const foot = y > start[1] ? [x, y] : start;
      return { op: "reference", foot, height: Math.max(Math.abs(y - start[1]), 1), metres: Number(value("#metres")) };
    },
  }),
  zones: (doc, start) => stroke(start, { op: "paint", zone: value("[name=zone]:checked") }),
  erase: (doc, start) => ({
    click: () => edit({ op: "erase", point: inside(start), replace: value("[name=erasing]:checked") === "replace" }),
  }),
  behind(doc, start) {
    const mode = value("[name=mode]:checked");
    if (mode === "pick" || !doc.occluders.length) return { click: () => edit({ op: "occlude", point: inside(start) }) };
    return stroke(start, { op: "brush", object: store.object, add: mode === "add" });
  },
};

export function press(start, handle) {
  const doc = draft();
  if (handle === "scale") return { drag: ([, y]) => scaled(doc, selected(doc), selected(doc).height + start[1] - y) };
  if (handle) return { drag: ([, y]) => shifted(doc, handle, y - start[1]) };
  return TOOLS[store.tool](doc, start);
}
