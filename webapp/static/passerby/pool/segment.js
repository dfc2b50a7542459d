// One person: their mask, foot point and tags. The picture's units are their photo's pixels.
import { call, setting } from "./calls.js";

const $ = (id) => document.getElementById(id);
const { key } = $("segment").dataset;
const set = (id, values) => Object.entries(values).forEach(([name, value]) => $(id)?.setAttribute(name, value));
const placed = ([x, y, right, bottom]) => ({ x, y, width: right - x, height: bottom - y });
const clamp = (value, low) => Math.min(Math.max(value, low), 1);
const change = (name, value) => call("changes", { keys: [key], ...setting(name, value) }, show);
let person = null;
let points = null;

function show(latest) {
  person = latest;
  const [box, around, image] = [placed(person.box), placed(person.window), `/api/segments/${key}/cutout.png?v=${person.version}`];
  set("mask", { viewBox: Object.values(around).join(" ") });
  ["photo", "veil"].forEach((id) => set(id, around));
  set("cutout", { ...box, href: image });
  set("foot", { cx: box.x + person.tags.foot[0] * box.width, cy: box.y + person.tags.foot[1] * box.height, r: around.height / 90 });
  document.querySelectorAll(".views img").forEach((view) => (view.src = image));
  $("status").textContent = person.status;
  const estimated = person.tags.estimated ? " Keypoints are estimated." : "";
  $("quality").textContent = `Quality ${person.quality.toFixed(2)}${person.flags.map((flag) => `, ${flag}`).join("")}.${estimated}`;
  for (const field of $("fields").querySelectorAll("input, select")) {
    if (field !== document.activeElement) field.value = person.tags[field.id] ?? person[field.id];
  }
}

function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("mask").getScreenCTM().inverse());
  return [x, y];
}

const tool = () => document.querySelector("[name=tool]:checked").value;
const radius = () => (tool().startsWith("brush") ? $("brush").value / $("mask").getScreenCTM().a : 0);
const trace = () => set("stroke", { points: points ? [points[0], ...points].join(" ") : "", "stroke-width": 2 * radius() });

$("mask").addEventListener("pointerdown", (event) => {
  if (!person || event.button) return;
  $("mask").setPointerCapture(event.pointerId);
  points = [pointOf(event)];
  trace();
});
$("mask").addEventListener("pointermove", (event) => {
  if (points && radius() && points.length < 5000) trace(points.push(pointOf(event)));
});
$("mask").addEventListener("pointerup", (event) => {
  if (!points) return;
  const [[x, y], box] = [pointOf(event), placed(person.box)];
  if (tool() === "foot") change("foot", [clamp((x - box.x) / box.width, 0), clamp((y - box.y) / box.height, 0.5)]);
  else call(`${key}/mask`, { points, radius: radius(), add: tool().endsWith("in") }, show);
  trace((points = null));
});
$("mask").addEventListener("pointercancel", () => trace((points = null)));
$("fields").addEventListener("change", ({ target }) => target.reportValidity() && change(target.id, target.value));
$("undo").addEventListener("click", () => call("undo", { key }, show));
document.querySelectorAll("[data-status]").forEach((button) => button.addEventListener("click", () => change("status", button.dataset.status)));

call(`${key}/details`, null, show);
