// The toolbar and the side panel.
import { drawBrief } from "./brief.js";
import { $, all, follow, fromHex, on, toHex } from "./controls.js";
import { draft, selected } from "./draft.js";
import { edit, sendForm, stepHistory, store, unsaved, update } from "./store.js";
import { isBrushing } from "./tools.js";
import { zoom } from "./viewport.js";

const SLOW_EDITS = {
  erase: "Erasing the person…",
  clean: "Cleaning up…",
  occlude: "Cutting out the object…",
  crowd: "Placing the crowd…",
  "/known": "Reading what the renderer knows…",
  "/background": "Reading the background…",
};
// The defaults of a document's `Light` and `Camera`.
const NO_SUN = { direction: 0, length: 0.7, softness: 0.025, strength: 0, tint: [0, 0, 0], contact: 1, walls: 1, relight: 1, folds: 1, reflection: 0, roughness: 0.02 };
const NO_CAMERA = [1, 0, 0];
const FULL_FRAME = 36;
const UNDYED = [0.5, 0.5, 0.5]; // What a colour input shows for a garment in its own colour.

const sunEdit = ({ name, valueAsNumber }) => ({ op: "sun", [name]: valueAsNumber });

on("#tools", "change", ({ value }) => update({ tool: value }));
on("[name=mode], [name=erasing]", "change", () => update());
on("#undo, #redo", "click", ({ id }) => stepHistory(id));
on("[data-zoom]", "click", ({ dataset }) => zoom(dataset.zoom));
on("#heatmap", "change", ({ checked }) => update({ heatmap: checked }));
on("[data-person]", "click", ({ dataset: { person: op }, ariaPressed }) => {
  edit({ op, person: store.person, ...(op === "lock" && { locked: ariaPressed !== "true" }) });
});
on("#retouch", "change", ({ name, valueAsNumber }) => {
  const chosen = store.selection.size ? [...store.selection] : null;
  const target = store.tool === "finish" ? { op: "finish", people: chosen } : { op: "adjust", person: store.person };
  edit({ ...target, [name]: valueAsNumber });
});
on("#everybody", "click", () => update({ selection: new Set() }));
on("#stature", "change", (field) => field.reportValidity() && edit({ op: "stature", person: store.person, metres: field.valueAsNumber }));
on("#clothes", "change", ({ name, value }) => edit({ op: "clothes", person: store.person, [name]: fromHex(value) }));
on("#own-clothes", "click", () => edit({ op: "clothes", person: store.person, upper: "own", lower: "own" }));
on("#quality", "change", ({ value }) => edit({ op: "cast", quality: value }));
// A slider that is let go where it started fires no `change`, so there it must leave no gesture behind.
on("#sun", "input", (slider) => update({ gesture: slider.value === slider.dataset.start ? null : sunEdit(slider) }));
on("#sun", "change", (slider) => {
  slider.dataset.start = slider.value;
  edit(sunEdit(slider));
});
on("#tint", "change", ({ value }) => edit({ op: "sun", tint: fromHex(value) }));
for (const op of ["effects", "camera"]) on(`#${op}`, "change", ({ name, valueAsNumber }) => edit({ op, [name]: valueAsNumber }));
on("#style", "change", ({ value }) => edit({ op: "style", style: value }));
on("#objects", "change", ({ value }) => update({ object: Number(value) }));
on("#reveal", "click", () => edit({ op: "reveal", object: store.object }));
on("#shuffle", "click", () => {
  const seed = 1 + Math.floor(Math.random() * 2 ** 30);
  if ($("#count").reportValidity()) edit({ op: "shuffle", people: $("#count").valueAsNumber, seed, mine: $("#mine")?.checked });
});
on("#background", "change", (input) => {
  if (input.files.length) sendForm("/background", [["photo", input.files[0]]]);
  input.value = "";
});

function show(selector, text) {
  const element = $(selector);
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

let controlsKey = null;

// Controls follow the document only when it is saved, so that none jumps back under the user's hand.
function drawControls(doc, person) {
  const key = `${store.state.revision} ${store.tool} ${store.person} ${[...store.selection]} ${store.message}`;
  if (key === controlsKey) return;
  controlsKey = key;
  const light = doc.light ?? NO_SUN;
  for (const slider of all("#sun input")) {
    slider.value = slider.name === "direction" ? (light.direction + 360) % 360 : light[slider.name];
    slider.dataset.start = slider.value;
  }
  $("#tint").value = toHex(light.tint);
  for (const slider of all("#effects input")) slider.value = light[slider.name];
  const [focal, roll, convergence] = doc.camera ?? NO_CAMERA;
  for (const slider of all("#camera input")) slider.value = { focal: focal * FULL_FRAME, roll, convergence }[slider.name];
  const { retouch, look } = (store.tool === "finish" ? doc.people.find(({ id }) => store.selection.has(id)) : person) ?? doc;
  for (const slider of all("#retouch input")) slider.value = retouch[slider.name] ?? (look ?? doc.people[0]?.look)?.[slider.name];
  $("#stature").value = store.state.people.find(({ id }) => id === person?.id)?.metres ?? "";
  for (const input of all("#clothes input")) input.value = toHex(person?.outfit?.[input.name] ?? UNDYED);
  $("#own-clothes").disabled = !person?.outfit;
  $("#quality").value = doc.brief.quality;
  drawBrief(store.state);
  $("#style").value = doc.style;
  if ($("#mine")) $("#mine").checked = doc.brief.mine;
  follow($("#count"), doc.people.length || doc.brief.people);
  $("#objects").replaceChildren(...doc.occluders.map(({ id }) => new Option(`Object ${id}`, id, false, id === store.object)));
  $("#objects").disabled = $("#reveal").disabled = !doc.occluders.length;
  for (const link of all(".downloads a")) link.search = `revision=${store.state.revision}`;
}

function statusText(next) {
  if (next && next.op !== "select") return SLOW_EDITS[next.op] ?? "Saving…";
  return store.current ? "Saved" : "Connecting…";
}

export function drawPanel() {
  const { state } = store;
  const doc = draft();
  const [next] = unsaved();
  const person = selected(doc);
  store.person = person?.id; // Whoever is added next may get a removed person's id.
  store.selection = new Set(doc.people.map(({ id }) => id).filter((id) => store.selection.has(id)));
  if (!doc.occluders.some(({ id }) => id === store.object)) store.object = doc.occluders.at(-1)?.id;
  $("#editor").dataset.tool = store.tool;
  $("#editor").dataset.brushing = isBrushing();
  $("#editor").ariaBusy = Boolean(next);
  $(".downloads").inert = Boolean(next) || !store.current;
  $("#no-sun").hidden = doc.light?.strength > 0;
  $("#person").hidden = !person;
  $("#retouch").hidden = !(store.tool === "finish" || (store.tool === "people" && person));
  $("#everybody").hidden = !store.selection.size;
  show("#finishing", store.selection.size ? `${store.selection.size} of ${doc.people.length} selected` : "Everybody");
  $("[data-person=lock]").ariaPressed = Boolean(person?.locked);
  $("#undo").disabled = !state.can_undo;
  $("#redo").disabled = !state.can_redo;
  show("#status", statusText(next));
  show("#message", store.message);
  show("#notes", state.notes.join(" "));
  show("#credits p", state.attribution);
  $("#credits button").dataset.copy = state.attribution;
  $("#credits").hidden = !state.attribution;
  if (next && next !== store.gesture) controlsKey = null; // If the change fails, its control must go back.
  if (!next) drawControls(doc, person);
}
