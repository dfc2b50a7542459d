// Draws the stage. While the server catches up with a drag, a sketch made of sprites stands in for its preview.
import { boxOf, draft, leanOf } from "./draft.js";
import { rulerOf } from "./ruler.js";
import { store, unsaved } from "./store.js";
import { isBrushing } from "./tools.js";
import { applyView, clamp, screenPixel, stage } from "./viewport.js";

// Makes a parent's children match a list of [key, tag, attributes, children]. Elements are kept, and with them
// their focus and their loaded pictures.
function sync(parent, wanted) {
  const old = new Map([...parent.children].map((element) => [element.dataset.key, element]));
  const items = wanted.filter(Boolean);
  const keys = new Set(items.map(([key]) => key));
  old.forEach((element, key) => keys.has(key) || element.remove());
  items.forEach(([key, tag, attributes, children = []], index) => {
    const element = old.get(key) ?? document.createElementNS(stage.namespaceURI, tag);
    for (const [name, value] of Object.entries({ "data-key": key, ...attributes })) {
      if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
    }
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index]);
    sync(element, children);
  });
}

// The URL of a picture. It holds a hash of `content`, so that the browser fetches it again when that changes.
function address(path, content) {
  const hash = [...JSON.stringify(content)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) | 0, 0);
  return `${store.url}/${path}.png?v=${hash}`;
}

const image = (key, href, box, more) => [key, "image", { href, ...box, preserveAspectRatio: "none", ...more }];

function sketch(doc, whole) {
  const sprite = (p) => address(`people/${p.id}`, [p.cutout, p.flip, p.look.colour, p.retouch, doc.style]);
  const opacity = (p) => p.retouch.opacity * (doc.style === "translucent" ? 0.55 : 1);
  const shadows = doc.people.map((person) => {
    const { direction = 0, length = 0, strength = 0 } = doc.light ?? {};
    const [x, y] = person.foot;
    const angle = (direction * Math.PI) / 180;
    const squash = Math.max((y - doc.plane[0]) / Math.max(doc.width, doc.height), 0.12);
    const cos = Math.cos(angle);
    const sin = Math.sin(angle);
    const layFlat = `matrix(${sin} ${-cos * squash} ${-cos * length} ${-sin * squash * length} 0 0)`;
    const transform = `translate(${x} ${y}) ${layFlat} translate(${-x} ${-y})`;
    return image(`shadow${person.id}`, sprite(person), boxOf(person), { transform, filter: "url(#shade)", opacity: strength });
  });
  const people = doc.people.map((p) => [p.foot[1], image(`person${p.id}`, sprite(p), boxOf(p), { opacity: opacity(p), transform: leanOf(doc, p) })]);
  const objects = doc.occluders.map(({ id, mask, base }) => {
    const shape = ["mask", "mask", { id: `mask${id}`, "mask-type": "alpha" }, [image("shape", address(`masks/${id}`, mask), whole)]];
    return [base, [`object${id}`, "g", {}, [shape, image("photo", store.state.background, whole, { mask: `url(#mask${id})` })]]];
  });
  const byDepth = [...people, ...objects].sort((a, b) => a[0] - b[0]).map(([, item]) => item);
  const patches = doc.erasures.map(({ id, patch, box: [x, y, right, bottom] }) =>
    image(`patch${id}`, address(`erasures/${id}`, patch), { x, y, width: right - x, height: bottom - y }));
  return [image("photo", store.state.background, whole), ...patches, ...shadows, ...byDepth];
}

function overlays(doc, whole) {
  const mask = (name, content, colour, opacity = 1) =>
    content && image(`mask${name}`, address(`masks/${name}`, content), whole, { filter: `url(#${colour})`, opacity });
  const strokes = unsaved().filter((edit) => edit.points).map(({ points, radius, zone }, index) => [
    `stroke${index}`, "polyline", { class: `stroke ${zone ?? ""}`, points: [points[0], ...points].join(" "), "stroke-width": 2 * radius },
  ]);
  return [
    store.heatmap && image("ground", address("ground", store.state.background), whole),
    ...(store.tool === "zones" ? [mask("allowed", doc.allowed, "blue"), mask("forbidden", doc.forbidden, "red")] : []),
    ...(store.tool === "behind" ? doc.occluders.map((o) => mask(o.id, o.mask, "blue", o.id === store.object ? 1 : 0.5)) : []),
    ...strokes,
  ];
}

// A row that can be dragged, except while brushing. `px` is a screen pixel, in the photo's.
function line(kind, row, label, doc, px) {
  const y = clamp(row, 6 * px, doc.height - 6 * px); // A line beyond the frame is drawn at its edge.
  const rule = ["line", "line", { x1: 0, x2: doc.width, y1: y, y2: y }];
  if (isBrushing()) return [`fixed-${kind}`, "g", { class: "line fixed" }, [rule]];
  const range = { "aria-valuenow": Math.round(row), "aria-valuemin": -doc.height, "aria-valuemax": 2 * doc.height };
  return [kind, "g", { class: "line", "data-handle": kind, tabindex: 0, role: "slider", "aria-label": label, ...range }, [
    ["grip", "rect", { x: 0, y: y - 14 * px, width: doc.width, height: 28 * px }],
    rule,
    ["knob", "circle", { cx: doc.width / 2, cy: y, r: 7 * px }],
  ]];
}

function handles(doc, px) {
  const object = doc.occluders.find(({ id }) => id === store.object);
  const ruler = store.tool === "scale" && (unsaved().findLast(({ op }) => op === "reference") ?? rulerOf(doc));
  const [x, y] = store.cross ?? [];
  const people = doc.people.map((person) => {
    const box = boxOf(person);
    const chosen = person.id === store.person;
    const attributes = {
      class: `person${person.locked ? " locked" : ""}`, "data-id": person.id, tabindex: 0, role: "button",
      "aria-label": `Person ${person.id}${person.locked ? ", locked" : ""}`, "aria-pressed": chosen,
    };
    return [`person${person.id}`, "g", attributes, [
      ["box", "rect", box],
      chosen && ["knob", "circle", { "data-handle": "scale", cx: person.foot[0], cy: box.y - 9 * px, r: 7 * px }],
    ]];
  });
  return [
    ...(store.tool === "people" ? people : []),
    store.tool === "scale" && line("horizon", doc.plane[0], "Horizon", doc, px),
    store.tool === "behind" && object && line("base", object.base, "Where the object meets the ground", doc, px),
    ruler && ["ruler", "path", { class: "mark", d: `M${ruler.foot} m${-8 * px} 0 h${16 * px} m${-8 * px} 0 v${-ruler.height}` }],
    store.cross && ["cross", "path", { class: "mark cross", d: `M${x - 10 * px} ${y} h${20 * px} M${x} ${y - 10 * px} v${20 * px}` }],
  ];
}

export function drawStage() {
  applyView();
  const doc = draft();
  const whole = { x: 0, y: 0, width: doc.width, height: doc.height };
  const layers = {
    picture: [image("preview", store.state.preview, whole)],
    draft: sketch(doc, whole),
    overlays: overlays(doc, whole),
    handles: handles(doc, screenPixel()),
  };
  for (const [id, items] of Object.entries(layers)) sync(stage.getElementById(id), items);
  stage.classList.toggle("drafting", Boolean(doc.isDraft));
}
