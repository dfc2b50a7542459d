// The review grid. An action applies to the ticked people, or else to the one in focus.
import { call, setting } from "./calls.js";

const tiles = [...document.querySelectorAll("#grid li")];
const next = document.getElementById("next");
const asked = new URLSearchParams(location.search);
const gone = new Set();
const box = (tile) => tile.querySelector("input");
let current = tiles[0];

function show({ key, status, licence, tags }) {
  const tile = tiles.find(({ dataset }) => dataset.key === key);
  if (!tile) return;
  tile.querySelector(".status").textContent = tile.dataset.status = status;
  tile.querySelector(".facts").textContent = [tags.activity, tags.pose, tags.facing, tags.clothing, tags.light, licence].join(", ");
  // Those who no longer pass the filter have made room on this page, so the next one starts sooner.
  const now = { ...tags, status, licence };
  gone[[...asked].some(([name, value]) => value && name in now && now[name] !== value) ? "add" : "delete"](key);
  if (next) next.search = new URLSearchParams({ ...Object.fromEntries(asked), start: Number(asked.get("start")) + tiles.length - gone.size });
}

function apply(name, value) {
  const ticked = tiles.filter((tile) => box(tile).checked);
  if (!current) return;
  call("changes", { keys: (ticked.length ? ticked : [current]).map(({ dataset }) => dataset.key), ...setting(name, value) }, show);
  if (name !== "status") return current.focus();
  ticked.forEach((tile) => (box(tile).checked = false));
  move(ticked.length ? 0 : 1);
}

const move = (steps) => (tiles[tiles.indexOf(current) + steps] ?? current)?.focus();
const across = () => tiles.filter(({ offsetTop }) => offsetTop === tiles[0].offsetTop).length;
const undo = () => call("undo", {}, show);

function selectAll() {
  const all = tiles.every((tile) => box(tile).checked);
  tiles.forEach((tile) => (box(tile).checked = !all));
}

const KEYS = {
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-across()),
  arrowdown: () => move(across()),
  " ": () => box(current).click(),
  a: () => apply("status", "approved"),
  r: () => apply("status", "rejected"),
  u: undo,
  s: () => current.querySelector(".similar").click(),
  enter: () => current.querySelector(".open").click(),
  "ctrl+a": selectAll,
  "ctrl+z": undo,
};

if (tiles.length) {
  tiles.forEach((tile) => tile.addEventListener("focusin", () => (current = tile)));
  current.focus({ preventScroll: true });
}
document.addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase();
  const taken = event.target.closest(["enter", " "].includes(key) ? "a, button, input, select" : "select, [type=text]");
  if (taken || event.altKey || !current || !(key in KEYS)) return;
  event.preventDefault();
  KEYS[key]();
});
document.getElementById("actions")?.addEventListener("click", ({ target }) => {
  if (target.dataset.status) apply("status", target.dataset.status);
  ({ undo, all: selectAll })[target.id]?.();
});
document.getElementById("set")?.addEventListener("change", ({ target }) => {
  apply(target.selectedOptions[0].parentElement.label, target.value);
  target.value = "";
});
