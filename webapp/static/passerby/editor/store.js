// The saved state, the changes on their way to the server, and what the user has selected.
import { request } from "../requests.js";

const { url, csrf } = document.getElementById("editor").dataset;
// Edits that set a value outright, so that only the last of a run of them need be sent.
const REPLACEABLE = ["move", "scale", "horizon", "reference", "base"];
export const RETRY_MS = 2000;
const listeners = [];
const queue = [];
let retryTimer = null;
let refreshMessage = null; // Why `refresh` last failed, if it put that on the page.

export const store = {
  url,
  state: null, // The API's last answer about this composition.
  current: false, // Whether that is known to be the server's latest revision.
  gesture: null, // The edit that a drag would make if it ended now.
  tool: "people",
  person: null,
  selection: new Set(), // The ids of those whom the Finish tool changes. With none, it changes everybody.
  object: null,
  cross: null, // Where the keyboard points.
  heatmap: false,
  message: "",
};

export const subscribe = (listener) => listeners.push(listener);
export const unsaved = () => [...queue.map((change) => change.edit ?? { op: change.path }), store.gesture].filter(Boolean);
export const call = (path, body) => request(url + path, body, csrf);

export function update(changes = {}) {
  Object.assign(store, changes);
  if (store.state) listeners.forEach((listener) => listener());
}

// Waits for a state's preview to load, so that the stage is never blank.
async function withPreview(state) {
  await Object.assign(new Image(), { src: state.preview }).decode().catch(() => {});
  return state;
}

// Reads the latest revision. While the server does not answer, it shows why and keeps trying.
export async function refresh() {
  clearTimeout(retryTimer);
  const before = store.state;
  update({ current: false });
  try {
    const state = await withPreview(await call(""));
    if (store.state !== before) return; // A change was saved meanwhile, and its answer is newer.
    // That a change failed stays true unless the picture has changed since. That the server is away does not.
    const stillTrue = state.revision === before?.revision && store.message !== refreshMessage;
    update({ state, current: true, message: stillTrue ? store.message : "" });
  } catch (error) {
    if (store.current) return;
    if (!store.message) {
      refreshMessage = error.message;
      update({ message: refreshMessage });
    }
    if (!store.state) document.getElementById("status").textContent = error.message;
    clearTimeout(retryTimer);
    if (error.temporary) retryTimer = setTimeout(refresh, RETRY_MS);
  }
}

export function edit(edit) {
  const waiting = queue.length > 1 ? queue.at(-1).edit : null;
  const sameTarget = waiting?.op === edit.op && waiting.person === edit.person && waiting.object === edit.object;
  if (sameTarget && REPLACEABLE.includes(edit.op)) queue.pop();
  send({ path: "/edits", edit, body: (revision) => ({ revision, edits: [edit] }) });
}

// `direction` is "undo" or "redo".
export const stepHistory = (direction) => send({ path: `/${direction}`, body: (revision) => ({ revision }) });

// `fields` is a list of [name, text or file].
export function sendForm(path, fields) {
  function body(revision) {
    const form = new FormData();
    for (const [name, value] of [...fields, ["revision", revision]]) form.append(name, value);
    return form;
  }
  send({ path, body });
}

// Changes go one at a time, since each names the revision that the one before it made.
async function send(change) {
  if (!store.state) return;
  queue.push(change);
  update({ message: "", gesture: null });
  if (queue.length > 1) return;
  while (queue.length) {
    const [{ path, body, edit }] = queue;
    try {
      store.state = await withPreview(await call(path, body(store.state.revision)));
      store.current = true;
      if (edit?.op === "occlude") store.object = store.state.document.occluders.at(-1).id;
      queue.shift();
      update();
    } catch (error) {
      queue.length = 0;
      return reportFailure(error);
    }
  }
}

// A failed change is never sent again. Its answer may have been lost after it was saved, so ask what the server has.
async function reportFailure(error) {
  if (error.status === 409) {
    await refresh();
    if (store.current) update({ message: `${error.message} This is its latest version.` });
  } else if (error.temporary) {
    update({ message: error.status ? error.message : "The server did not answer, so the last change was not saved." });
    await refresh();
  } else update({ message: error.message });
}

addEventListener("beforeunload", (event) => queue.length && event.preventDefault());
