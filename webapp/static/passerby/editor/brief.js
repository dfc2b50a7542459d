// The panel's parts that say who is cast, and what the renderer knows.
import { $, all, follow, on } from "./controls.js";
import { edit, sendForm } from "./store.js";

const known = $("#known");
const TYPED = ["horizon", "camera_height", "focal", "sun"];

on("#who [name=cast]", "change", () => {
  const cast = {};
  for (const [tag, value] of all("#who [name=cast]:checked").map((box) => box.value.split("="))) (cast[tag] ??= []).push(value);
  edit({ op: "cast", cast });
});
on("#who [name=cast_list]", "change", ({ value }) => edit({ op: "cast", cast_list: value.split(/[\s,]+/).filter(Boolean) }));

known.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = [...new FormData(known)].filter(([, value]) => value.name ?? value);
  const blank = TYPED.filter((name) => !known.elements[name].value);
  sendForm("/known", [...fields, ...blank.map((name) => ["forget", name])]);
  for (const input of all("#known [type=file]")) input.value = "";
});
on("[data-forget]", "click", ({ dataset }) => sendForm("/known", [["forget", dataset.forget]]));

export function drawBrief({ document: doc, cast_list }) {
  const terms = Object.entries(doc.brief.cast).flatMap(([tag, values]) => values.map((value) => `${tag}=${value}`));
  for (const box of all("#who [name=cast]")) box.checked = terms.includes(box.value);
  $("#who summary").dataset.count = terms.length || "";
  follow($("#who [name=cast_list]"), doc.brief.cast_list.join(" "));
  $("#copy-cast").dataset.copy = cast_list.join(" ");

  const { sun } = doc.known;
  const values = { ...doc.known, sun: sun && `${sun.direction}, ${sun.length}` };
  for (const name of TYPED) follow(known.elements[name], values[name]);
  for (const button of all("[data-forget]")) button.hidden = !doc.known[button.dataset.forget];
}
