// The review grid. An action applies to the ticked people, or else to the one in focus.
import { call, setting } from "./calls.js";

const tiles = [...document.querySelectorAll("#grid li")];
const nextPage = document.getElementById("next");
const filters = new URLSearchParams(location.search);
const filteredOut = new Set();
const checkbox = (tile) => tile.querySelector("input");
const keysOf = (some) => some.map((tile) => tile.dataset.key);
let focused = tiles[0];

function show({ key, status, licence, tags }) {
  const tile = tiles.find(({ dataset }) => dataset.key === key);
  tile.dataset.status = status;
  tile.querySelector(".status").textContent = status;
  tile.querySelector(".facts").textContent = [tags.activity, tags.pose, tags.facing, tags.clothing, tags.light, licence].join(", ");

  // Those who no longer pass the filters have made room on this page, so the next one starts sooner.
  const values = { ...tags, status, licence };
  const passes = [...filters].every(([name, wanted]) => !wanted || !(name in values) || values[name] === wanted);
  if (passes) filteredOut.delete(key);
  else filteredOut.add(key);
  const start = Number(filters.get("start")) + tiles.length - filteredOut.size;
  if (nextPage) nextPage.search = new URLSearchParams({ ...Object.fromEntries(filters), start });
}

function apply(name, value) {
  if (!focused) return;
  const ticked = tiles.filter((tile) => checkbox(tile).checked);
  call("changes", { keys: keysOf(ticked.length ? ticked : [focused]), ...setting(name, value) }, show);
  if (name === "status") ticked.forEach((tile) => (checkbox(tile).checked = false));
  moveFocus(name === "status" && !ticked.length ? 1 : 0);
}

const moveFocus = (steps) => (tiles[tiles.indexOf(focused) + steps] ?? focused).focus();
const columns = () => tiles.filter(({ offsetTop }) => offsetTop === tiles[0].offsetTop).length;

// Undo reaches only the people on this page, and scrolls to the first of those that it took back.
function undo() {
  let scrolled = false;
  call("undo", { keys: keysOf(tiles) }, (person) => {
    show(person);
    if (!scrolled) tiles.find(({ dataset }) => dataset.key === person.key).focus();
    scrolled = true;
  });
}

function selectAll() {
  const allTicked = tiles.every((tile) => checkbox(tile).checked);
  tiles.forEach((tile) => (checkbox(tile).checked = !allTicked));
}

const SHORTCUTS = {
  arrowleft: () => moveFocus(-1),
  arrowright: () => moveFocus(1),
  arrowup: () => moveFocus(-columns()),
  arrowdown: () => moveFocus(columns()),
  " ": () => checkbox(focused).click(),
  a: () => apply("status", "approved"),
  r: () => apply("status", "rejected"),
  u: undo,
  s: () => focused.querySelector(".similar").click(),
  enter: () => focused.querySelector(".open").click(),
  "ctrl+a": selectAll,
  "ctrl+z": undo,
};

tiles.forEach((tile) => tile.addEventListener("focusin", () => (focused = tile)));
focused?.focus({ preventScroll: true });

// A narrow screen folds the filters away behind their summary, which a wide one does not show.
const narrow = matchMedia("(max-width: 860px)");
const foldFilters = () => document.getElementById("filters")?.toggleAttribute("open", !narrow.matches);
narrow.addEventListener("change", foldFilters);
foldFilters();

document.addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase();
  const controls = ["enter", " "].includes(key) ? "a, button, input, select, summary" : "select, [type=text]";
  if (event.target.closest(controls) || event.altKey || !focused || !(key in SHORTCUTS)) return;
  event.preventDefault();
  SHORTCUTS[key]();
});
document.querySelectorAll("#actions [data-status]").forEach((button) => {
  button.addEventListener("click", () => apply("status", button.dataset.status));
});
document.getElementById("undo")?.addEventListener("click", undo);
document.getElementById("all")?.addEventListener("click", selectAll);
document.getElementById("set")?.addEventListener("change", ({ target }) => {
  apply(target.selectedOptions[0].parentElement.label, target.value);
  target.value = "";
});
