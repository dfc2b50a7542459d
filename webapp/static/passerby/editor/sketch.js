// The sketch that stands in for the server's preview during a drag: sprites of the people, over the photo.
import { boxOf, leanOf } from "./draft.js";
import { store, unsaved } from "./store.js";
import { address, image } from "./svg.js";

// With more people than this, fetching everybody's sprite would hold up the drag.
const MOST_SPRITES = 24;
export const isCrowd = (doc) => doc.people.length > MOST_SPRITES;

const spriteOf = (doc, p) => address(`people/${p.id}`, [p.cutout, p.flip, p.outfit, p.look.colour, p.retouch, doc.style]);
const sprite = (key, doc, person, more) => image(key, spriteOf(doc, person), boxOf(person), more);

function block(key, doc, person, more) {
  const { x, y, width, height } = boxOf(person);
  return [key, "rect", { class: "block", x: x + 0.2 * width, y, width: 0.6 * width, height, rx: 0.3 * width, ...more }];
}

// `shape` is `sprite` or `block`.
function shadow(doc, person, shape) {
  const { direction = 0, length = 0, strength = 0 } = doc.light ?? {};
  const [x, y] = person.foot;
  const angle = (direction * Math.PI) / 180;
  const squash = Math.max((y - doc.plane[0]) / Math.max(doc.width, doc.height), 0.12);
  const cos = Math.cos(angle);
  const sin = Math.sin(angle);
  const layFlat = `matrix(${sin} ${-cos * squash} ${-cos * length} ${-sin * squash * length} 0 0)`;
  const transform = `translate(${x} ${y}) ${layFlat} translate(${-x} ${-y})`;
  const black = shape === sprite ? { filter: "url(#shade)" } : { class: "block black" };
  return shape(`shadow${person.id}`, doc, person, { transform, opacity: strength, ...black });
}

function body(doc, person, shape) {
  const opacity = person.retouch.opacity * (doc.style === "translucent" ? 0.55 : 1);
  return shape(`person${person.id}`, doc, person, { opacity, transform: leanOf(doc, person) });
}

// The photo, where `shape` is opaque.
const photoThrough = (key, shape, whole) => [key, "g", {}, [
  ["mask", "mask", { id: key, "mask-type": "alpha" }, [shape]],
  image("photo", store.state.background, whole, { mask: `url(#${key})` }),
]];

function everybody(doc, whole, shape) {
  const people = doc.people.map((person) => [person.foot[1], body(doc, person, shape)]);
  const objects = doc.occluders.map(({ id, mask, base }) => [base, photoThrough(`object${id}`, image("shape", address(`masks/${id}`, mask), whole), whole)]);
  const byDepth = [...people, ...objects].sort((a, b) => a[0] - b[0]).map(([, item]) => item);
  const patches = doc.erasures.map(({ id, patch, box: [x, y, right, bottom] }) =>
    image(`patch${id}`, address(`erasures/${id}`, patch), { x, y, width: right - x, height: bottom - y }));
  return [image("photo", store.state.background, whole), ...patches, ...doc.people.map((person) => shadow(doc, person, shape)), ...byDepth];
}

// Leaves the preview showing, and redraws only those who are being changed.
function changedPeople(doc, whole, ids) {
  const before = store.state.document.people.filter(({ id }) => ids.includes(id));
  const after = doc.people.filter(({ id }) => ids.includes(id));
  const grown = ["grown", "filter", { id: "grown" }, [["dilate", "feMorphology", { operator: "dilate", radius: doc.width / 1000 }]]];
  const outline = (person) => sprite("shape", doc, person, { transform: leanOf(doc, person), filter: "url(#grown)" });
  return [
    grown,
    ...before.map((person) => photoThrough(`gone${person.id}`, outline(person), whole)),
    ...after.flatMap((person) => [shadow(doc, person, sprite), body(doc, person, sprite)]),
  ];
}

export function sketch(doc, whole) {
  if (!isCrowd(doc)) return everybody(doc, whole, sprite);
  const edits = unsaved();
  if (doc.isDraft && edits.some(({ person }) => !person)) return everybody(doc, whole, block);
  return changedPeople(doc, whole, [store.person, ...edits.map(({ person }) => person)]);
}
