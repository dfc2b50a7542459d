// The saved state, the changes on their way to the server, and what the user has selected.
const { url, csrf } = document.getElementById("editor").dataset;
const listeners = [];
const queue = [];

export const store = {
  url,
  state: null,
  gesture: null, // The edit that a drag would make if it ended now.
  tool: "people",
  person: null,
  object: null,
  cross: null, // Where the keyboard points.
  heatmap: false,
  message: "",
};

export const subscribe = (listener) => listeners.push(listener);
export const unsaved = () => [...queue.map((change) => change.edit ?? { op: change.path }), store.gesture].filter(Boolean);

export function update(changes = {}) {
  Object.assign(store, changes);
  if (store.state) listeners.forEach((listener) => listener());
}

export async function call(path, body) {
  const json = !(body instanceof FormData);
  const headers = { "X-CSRFToken": csrf, ...(json && { "Content-Type": "application/json" }) };
  const options = body && { method: "POST", headers, body: json ? JSON.stringify(body) : body };
  const response = await fetch(url + path, options).catch(() => {
    throw new Error("The server cannot be reached, so the last change was not saved.");
  });
  const answer = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (response.ok) return answer;
  const message = answer.detail ?? Object.values(answer.errors).flat().join(" ");
  throw Object.assign(new Error(message), { status: response.status });
}

async function withPreview(state) {
  await Object.assign(new Image(), { src: state.preview }).decode().catch(() => {});
  return state;
}

export const load = async () => update({ state: await withPreview(await call("")) });

export function edit(edit) {
  // A change that is still waiting gives way to a later one of its kind, as when a key is held down.
  const waiting = queue.length > 1 && queue.at(-1).edit;
  const repeats = ["move", "scale", "horizon", "base"].includes(edit.op) && waiting?.op === edit.op;
  if (repeats && waiting.person === edit.person && waiting.object === edit.object) queue.pop();
  send({ path: "/edits", edit, body: (revision) => ({ revision, edits: [edit] }) });
}

export const travel = (way) => send({ path: `/${way}`, body: (revision) => ({ revision }) });

export function swapBackground(file) {
  const form = new FormData();
  form.set("photo", file);
  send({ path: "/background", body: (revision) => (form.set("revision", revision), form) });
}

// One at a time, since each names the revision that the one before it made.
async function send(change) {
  queue.push(change);
  update({ message: "", gesture: null });
  if (queue.length > 1) return;
  while (queue.length) {
    const [{ path, body, edit }] = queue;
    try {
      store.state = await withPreview(await call(path, body(store.state.revision)));
      if (edit?.op === "occlude") store.object = store.state.document.occluders.at(-1).id;
      queue.shift();
    } catch (error) {
      store.message = error.message;
      if (error.status === 409) await load().then(() => (store.message += " This is its latest version."), () => {});
      queue.length = 0;
    }
    update();
  }
}

addEventListener("beforeunload", (event) => queue.length && event.preventDefault());
