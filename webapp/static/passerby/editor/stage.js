// Draws the stage: the server's preview, the sketch that covers it during a drag, masks and handles.
import { boxOf, draft } from "./draft.js";
import { rulerOf } from "./ruler.js";
import { isCrowd, sketch } from "./sketch.js";
import { store, unsaved } from "./store.js";
import { address, image, sync } from "./svg.js";
import { isBrushing } from "./tools.js";
import { applyView, clamp, screenPixel, stage } from "./viewport.js";

function overlays(doc, whole) {
  const mask = (name, content, colour, opacity = 1) =>
    content && image(`mask${name}`, address(`masks/${name}`, content), whole, { filter: `url(#${colour})`, opacity });
  const strokes = unsaved().filter((edit) => edit.points).map(({ points, radius, zone, density }, index) => [
    `stroke${index}`, "polyline", { class: `stroke ${zone ?? (density ? "allowed" : "")}`, points: [points[0], ...points].join(" "), "stroke-width": 2 * radius },
  ]);
  return [
    store.heatmap && image("ground", address("ground", [store.state.background, address("known", doc.known)]), whole),
    store.tool === "crowd" && doc.areas.length > 0 && image("crowds", address("crowds", doc.areas), whole, { filter: "url(#blue)" }),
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
  const finishing = store.tool === "finish";
  const people = doc.people.map((person) => {
    const box = boxOf(person);
    const chosen = finishing ? store.selection.has(person.id) : person.id === store.person;
    // In a crowd, Tab would take too long to reach the panel. The cross selects people there.
    const tabindex = !isCrowd(doc) || (chosen && !finishing) ? 0 : -1;
    const attributes = {
      class: `person${person.locked ? " locked" : ""}`, "data-id": person.id, tabindex, role: "button",
      "aria-label": `Person ${person.id}${person.locked ? ", locked" : ""}`, "aria-pressed": chosen,
    };
    return [`person${person.id}`, "g", attributes, [
      ["box", "rect", box],
      chosen && !finishing && ["knob", "circle", { "data-handle": "scale", cx: person.foot[0], cy: box.y - 9 * px, r: 7 * px }],
    ]];
  });
  return [
    ...(store.tool === "people" || finishing ? people : []),
    store.gesture?.op === "select" && ["marquee", "rect", { class: "mark", ...store.gesture.box }],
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
