// One person's page: their mask, foot point and tags. The SVG's units are their photo's pixels.
import { call, isBusy, setting } from "./calls.js";

const MAX_STROKE_POINTS = 5000;
const byId = (id) => document.getElementById(id);
const { key } = byId("segment").dataset;
const mask = byId("mask");
const hasPhoto = Boolean(byId("photo"));
const rectangle = ([x, y, right, bottom]) => ({ x, y, width: right - x, height: bottom - y });
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const change = (name, value) => call("changes", { keys: [key], ...setting(name, value) }, show);
let person = null;
let stroke = null;

function setAttributes(id, values) {
  Object.entries(values).forEach(([name, value]) => byId(id).setAttribute(name, value));
}

// A picture that fails to load is left for the page to show as broken.
const preload = (src) => Object.assign(new Image(), { src }).decode().catch(() => {});

// The photo is a crop that follows the cut-out's box, so both are loaded first and then placed together.
async function show(latest) {
  const cutoutUrl = `/api/segments/${key}/cutout.png?v=${latest.version}`;
  const photoUrl = `/api/segments/${key}/source.jpg?large=true&v=${latest.window.join("-")}`;
  await Promise.all((hasPhoto ? [cutoutUrl, photoUrl] : [cutoutUrl]).map(preload));
  person = latest;

  const box = rectangle(person.box);
  const view = rectangle(person.window);
  setAttributes("mask", { viewBox: Object.values(view).join(" ") });
  if (hasPhoto) setAttributes("photo", { ...view, href: photoUrl });
  setAttributes("veil", view);
  setAttributes("cutout", { ...box, href: cutoutUrl });
  for (const name of ["foot", "seat"]) {
    const [x, y] = person.tags[name] ?? [0, 0];
    const r = person.tags[name] ? view.height / 90 : 0;
    setAttributes(name, { cx: box.x + x * box.width, cy: box.y + y * box.height, r });
  }
  document.querySelectorAll(".views img").forEach((image) => (image.src = cutoutUrl));

  byId("status").textContent = person.status;
  const quality = [`Quality ${person.quality.toFixed(2)}`, ...person.flags].join(", ");
  byId("quality").textContent = person.tags.estimated ? `${quality}. Keypoints are estimated.` : `${quality}.`;
  for (const field of byId("fields").querySelectorAll("input, select")) {
    if (field !== document.activeElement) field.value = person.tags[field.id] ?? person[field.id];
  }
}

function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(mask.getScreenCTM().inverse());
  return [x, y];
}

const tool = () => document.querySelector("[name=tool]:checked").value;
const radius = () => (tool().startsWith("brush") ? byId("brush").value / mask.getScreenCTM().a : 0);

function setStroke(points) {
  stroke = points;
  setAttributes("stroke", { points: points ? [points[0], ...points].join(" ") : "", "stroke-width": 2 * radius() });
}

// The foot and seat points are fractions of the box, which a correction that is still being saved may change.
function movePoint(name, [x, y]) {
  const body = () => {
    const box = rectangle(person.box);
    const highest = name === "foot" ? 0.5 : 0;
    const point = [clamp((x - box.x) / box.width, 0, 1), clamp((y - box.y) / box.height, highest, 1)];
    return { keys: [key], ...setting(name, point) };
  };
  call("changes", body, show);
}

mask.addEventListener("pointerdown", (event) => {
  // Without a photo, points count from the cut-out's own corner, which the last correction may be moving.
  if (!person || event.button || (isBusy() && !hasPhoto)) return;
  mask.setPointerCapture(event.pointerId);
  setStroke([pointOf(event)]);
});
mask.addEventListener("pointermove", (event) => {
  if (stroke && radius() && stroke.length < MAX_STROKE_POINTS) setStroke([...stroke, pointOf(event)]);
});
mask.addEventListener("pointerup", (event) => {
  if (!stroke) return;
  if (["foot", "seat"].includes(tool())) movePoint(tool(), pointOf(event));
  else call(`${key}/mask`, { points: stroke, radius: radius(), add: tool().endsWith("in") }, show);
  setStroke(null);
});
mask.addEventListener("pointercancel", () => setStroke(null));
byId("fields").addEventListener("change", ({ target }) => {
  if (target.reportValidity()) change(target.id, target.value);
});
byId("undo").addEventListener("click", () => call("undo", { key }, show));
document.querySelectorAll("[data-status]").forEach((button) => {
  button.addEventListener("click", () => change("status", button.dataset.status));
});

call(`${key}/details`, null, show);
