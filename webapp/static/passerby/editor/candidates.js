// The candidates for the selected person. They stay put while one is swapped in, so that several can be tried.
import { selected } from "./draft.js";
import { RETRY_MS, call, edit, store } from "./store.js";

const list = document.getElementById("candidates");
const note = document.getElementById("candidates-note");
const more = document.getElementById("more");
const filters = document.getElementById("filters");
const selects = [...filters.querySelectorAll("select")];
let listKey = null; // Everything that the list depends on, as JSON.
let requests = 0; // Only the answer to the latest request is shown.

function tile({ segment, flip, image, pose, facing, licence }) {
  const button = document.createElement("button");
  const alt = `Swap in: ${pose}, facing ${facing}, ${licence}`;
  button.append(Object.assign(new Image(), { src: image, alt, title: alt, className: flip ? "flipped" : "" }));
  button.dataset.segment = segment;
  button.addEventListener("click", () => edit({ op: "swap", person: store.person, segment, flip }));
  return button;
}

// Fills the list from `offset` on. While the server does not answer, it says so and keeps trying.
async function fetchPage(offset) {
  const number = ++requests;
  const query = new URLSearchParams(selects.filter((s) => s.value).map((s) => [s.name, s.value]));
  query.set("offset", offset);
  let page = { items: [], more: false };
  let failure = null;
  try {
    page = await call(`/people/${store.person}/candidates?${query}`);
  } catch (error) {
    failure = error;
  }
  if (number !== requests) return;
  if (!offset) list.replaceChildren();
  const listed = new Set([...list.children].map((button) => button.dataset.segment));
  list.append(...page.items.filter(({ segment }) => !listed.has(segment)).map(tile));
  list.ariaBusy = false;
  more.hidden = !page.more;
  note.textContent = failure?.message ?? "Nobody else in the pool matches.";
  note.hidden = !failure && list.children.length > 0;
  if (failure?.temporary) setTimeout(() => number === requests && fetchPage(offset), RETRY_MS);
}

function showPage(offset) {
  more.hidden = true;
  note.hidden = true;
  list.ariaBusy = true;
  fetchPage(offset);
}

export function drawCandidates() {
  const { people, plane, brief } = store.state.document;
  const person = store.tool === "people" ? selected({ people }) : undefined;
  const others = people.filter((other) => other !== person).map((other) => other.segment);
  const key = person && JSON.stringify([person.id, person.foot, plane, brief.cast, others, selects.map((s) => s.value)]);
  if (key !== listKey) {
    listKey = key;
    requests++;
    if (person) showPage(0);
  }
  for (const button of list.children) button.ariaPressed = button.dataset.segment === person?.segment;
}

filters.addEventListener("change", drawCandidates);
more.addEventListener("click", () => showPage(list.children.length));
