// The toolbar and the side panel.
import { draft, selected } from "./draft.js";
import { edit, store, swapBackground, travel, unsaved, update } from "./store.js";
import { zoom } from "./viewport.js";

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const on = (selector, type, handler) => all(selector).forEach((e) => e.addEventListener(type, ({ target }) => handler(target)));
const WORK = { erase: "Erasing the person…", occlude: "Cutting out the object…", "/background": "Reading the background…" };
const NO_SUN = { direction: 0, length: 0.7, softness: 0.025, strength: 0 };

function sunEdit({ name, valueAsNumber }) {
  // Nothing would show if the sun were aimed while it has no strength.
  const { strength, length } = store.state.document.light ?? NO_SUN;
  return { op: "sun", strength: strength || 0.5, length, [name]: valueAsNumber };
}

on("#tools", "change", ({ value }) => update({ tool: value }));
on("#undo, #redo", "click", ({ id }) => travel(id));
on("[data-zoom]", "click", ({ dataset }) => zoom(dataset.zoom));
on("#heatmap", "change", ({ checked }) => update({ heatmap: checked }));
on("[data-person]", "click", ({ dataset: { person: op }, ariaPressed }) => {
  edit({ op, person: store.person, ...(op === "lock" && { locked: ariaPressed !== "true" }) });
});
on("#retouch", "change", ({ name, valueAsNumber }) => edit({ op: "adjust", person: store.person, [name]: valueAsNumber }));
on("#sun", "input", (slider) => update({ gesture: sunEdit(slider) }));
on("#sun", "change", (slider) => edit(sunEdit(slider)));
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

let settled = null;

// Controls follow the document only when it is saved, so that none jumps back under the user's hand.
function drawControls(doc, person) {
  const key = `${store.state.revision} ${store.person} ${store.message}`;
  if (key === settled) return;
  settled = key;
  const light = doc.light ?? NO_SUN;
  for (const slider of all("#sun input")) slider.value = slider.name === "direction" ? (light.direction + 360) % 360 : light[slider.name];
  for (const slider of all("#retouch input")) slider.value = person?.retouch[slider.name];
  $("#style").value = doc.style;
  if ($("#mine")) $("#mine").checked = doc.brief.mine;
  const count = String(doc.people.length || doc.brief.people);
  if ($("#count").dataset.saved !== count) $("#count").value = $("#count").dataset.saved = count;
  $("#objects").replaceChildren(...doc.occluders.map(({ id }) => new Option(`Object ${id}`, id, false, id === store.object)));
  $("#objects").disabled = $("#reveal").disabled = !doc.occluders.length;
  for (const link of all(".downloads a")) link.search = `revision=${store.state.revision}`;
}

export function drawPanel() {
  const [doc, [next], { state }] = [draft(), unsaved(), store];
  const person = selected(doc);
  store.person = person?.id; // Whoever is added next may get a removed person's id.
  if (!doc.occluders.some(({ id }) => id === store.object)) store.object = doc.occluders.at(-1)?.id;
  $("#editor").dataset.tool = store.tool;
  $("#editor").ariaBusy = $(".downloads").inert = Boolean(next);
  $("#person").hidden = !person;
  $("[data-person=lock]").ariaPressed = Boolean(person?.locked);
  [$("#undo").disabled, $("#redo").disabled] = [!state.can_undo, !state.can_redo];
  show("#status", next ? (WORK[next.op] ?? "Saving…") : "Saved");
  show("#message", store.message);
  show("#notes", state.notes.join(" "));
  show("#credits p", ($("#credits button").dataset.copy = state.attribution));
  $("#credits").hidden = !state.attribution;
  if (!next) drawControls(doc, person);
}
