// The candidates for the selected person. They stay put while one is swapped in, so that several can be tried.
import { selected } from "./draft.js";
import { call, edit, store, update } from "./store.js";

const [list, more, filters] = ["candidates", "more", "filters"].map((id) => document.getElementById(id));
let shown = null;

function tile({ segment, flip, image, pose, facing, licence }) {
  const button = document.createElement("button");
  const alt = `Swap in: ${pose}, facing ${facing}, ${licence}`;
  button.append(Object.assign(new Image(), { src: image, alt, title: alt, className: flip ? "flipped" : "" }));
  button.dataset.segment = segment;
  button.addEventListener("click", () => edit({ op: "swap", person: store.person, segment, flip }));
  return button;
}

async function fetchPage(offset) {
  const asked = shown;
  const query = new URLSearchParams([...filters.children].filter((s) => s.value).map((s) => [s.name, s.value]));
  query.set("offset", offset);
  more.hidden = true;
  list.ariaBusy = true;
  try {
    const page = await call(`/people/${store.person}/candidates?${query}`);
    if (asked !== shown) return;
    if (!offset) list.replaceChildren();
    const listed = new Set([...list.children].map((button) => button.dataset.segment));
    list.append(...page.items.filter(({ segment }) => !listed.has(segment)).map(tile));
    more.hidden = !page.more;
    list.ariaBusy = false;
  } catch (error) {
    if (asked === shown) update({ message: error.message });
  }
}

export function drawCandidates() {
  const { people } = store.state.document;
  const person = selected({ people });
  const others = people.filter((other) => other !== person).map((other) => other.segment);
  const key = person && JSON.stringify([person.id, person.foot, others, [...filters.children].map((s) => s.value)]);
  if (key !== shown && (shown = key)) fetchPage(0);
  for (const button of list.children) button.ariaPressed = button.dataset.segment === person?.segment;
}

filters.addEventListener("change", drawCandidates);
more.addEventListener("click", () => fetchPage(list.children.length));
