// The toolbar and the side panel.
import { draft, selected } from "./draft.js";
import { edit, stepHistory, store, swapBackground, unsaved, update } from "./store.js";
import { isBrushing } from "./tools.js";
import { zoom } from "./viewport.js";

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const on = (selector, type, handler) => all(selector).forEach((e) => e.addEventListener(type, ({ target }) => handler(target)));
const SLOW_EDITS = {
  erase: "Erasing the person…",
  clean: "Cleaning up…",
  occlude: "Cutting out the object…",
  "/background": "Reading the background…",
};
// The defaults of a document's `Light` and `Camera`.
const NO_SUN = { direction: 0, length: 0.7, softness: 0.025, strength: 0, tint: [0, 0, 0], contact: 1, relight: 1, reflection: 0, roughness: 0.02 };
const NO_CAMERA = [1, 0, 0];
const FULL_FRAME = 36;

const sunEdit = ({ name, valueAsNumber }) => ({ op: "sun", [name]: valueAsNumber });

on("#tools", "change", ({ value }) => update({ tool: value }));
on("[name=mode], [name=erasing]", "change", () => update());
on("#undo, #redo", "click", ({ id }) => stepHistory(id));
on("[data-zoom]", "click", ({ dataset }) => zoom(dataset.zoom));
on("#heatmap", "change", ({ checked }) => update({ heatmap: checked }));
on("[data-person]", "click", ({ dataset: { person: op }, ariaPressed }) => {
  edit({ op, person: store.person, ...(op === "lock" && { locked: ariaPressed !== "true" }) });
});
on("#retouch", "change", ({ name, valueAsNumber }) => edit({ op: "adjust", person: store.person, [name]: valueAsNumber }));
// A slider that is let go where it started fires no `change`, so there it must leave no gesture behind.
on("#sun", "input", (slider) => update({ gesture: slider.value === slider.dataset.start ? null : sunEdit(slider) }));
on("#sun", "change", (slider) => {
  slider.dataset.start = slider.value;
  edit(sunEdit(slider));
});
on("#tint", "change", ({ value }) => edit({ op: "sun", tint: value.match(/\w\w/g).map((hex) => parseInt(hex, 16) / 255) }));
for (const op of ["effects", "camera"]) on(`#${op}`, "change", ({ name, valueAsNumber }) => edit({ op, [name]: valueAsNumber }));
on("#style", "change", ({ value }) => edit({ op: "style", style: value }));
on("#objects", "change", ({ value }) => update({ object: Number(value) }));
on("#reveal", "click", () => edit({ op: "reveal", object: store.object }));
on("#shuffle", "click", () => {
  const seed = 1 + Math.floor(Math.random() * 2 ** 30);
  if ($("#count").reportValidity()) edit({ op: "shuffle", people: $("#count").valueAsNumber, seed, mine: $("#mine")?.checked });
});
on("#background", "change", (input) => {
  if (input.files.length) swapBackground(input.files[0]);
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
  const key = `${store.state.revision} ${store.person} ${store.message}`;
  if (key === controlsKey) return;
  controlsKey = key;
  const light = doc.light ?? NO_SUN;
  for (const slider of all("#sun input")) {
    slider.value = slider.name === "direction" ? (light.direction + 360) % 360 : light[slider.name];
    slider.dataset.start = slider.value;
  }
  $("#tint").value = `#${light.tint.map((share) => Math.round(255 * share).toString(16).padStart(2, "0")).join("")}`;
  for (const slider of all("#effects input")) slider.value = light[slider.name];
  const [focal, roll, convergence] = doc.camera ?? NO_CAMERA;
  for (const slider of all("#camera input")) slider.value = { focal: focal * FULL_FRAME, roll, convergence }[slider.name];
  for (const slider of all("#retouch input")) slider.value = person?.retouch[slider.name] ?? person?.look[slider.name];
  $("#style").value = doc.style;
  if ($("#mine")) $("#mine").checked = doc.brief.mine;
  const count = String(doc.people.length || doc.brief.people);
  if ($("#count").dataset.saved !== count) $("#count").value = $("#count").dataset.saved = count;
  $("#objects").replaceChildren(...doc.occluders.map(({ id }) => new Option(`Object ${id}`, id, false, id === store.object)));
  $("#objects").disabled = $("#reveal").disabled = !doc.occluders.length;
  for (const link of all(".downloads a")) link.search = `revision=${store.state.revision}`;
}

function statusText(next) {
  if (next) return SLOW_EDITS[next.op] ?? "Saving…";
  return store.current ? "Saved" : "Connecting…";
}

export function drawPanel() {
  const { state } = store;
  const doc = draft();
  const [next] = unsaved();
  const person = selected(doc);
  store.person = person?.id; // Whoever is added next may get a removed person's id.
  if (!doc.occluders.some(({ id }) => id === store.object)) store.object = doc.occluders.at(-1)?.id;
  $("#editor").dataset.tool = store.tool;
  $("#editor").dataset.brushing = isBrushing();
  $("#editor").ariaBusy = Boolean(next);
  $(".downloads").inert = Boolean(next) || !store.current;
  $("#no-sun").hidden = doc.light?.strength > 0;
  $("#person").hidden = !person;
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
