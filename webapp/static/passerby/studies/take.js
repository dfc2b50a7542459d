// Shows each picture once, and times the answer from the frame in which it appears.
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;
// The pauses between pictures, by eye: with something to read, and without.
const FEEDBACK_MS = 1200;
const GAP_MS = 250;

const byId = (id) => document.getElementById(id);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const { csrf, seconds, total } = byId("instructions").dataset;
// Names this load of the page, so that the server can tell a repeated request from a second tab's.
const page = Math.random().toString(36).slice(2);
const canvas = byId("picture").getContext("2d");
// The promise of each preloaded picture, by its position.
const preloaded = new Map();
// While a picture is on the screen, the function that takes the answer: true for real, false for fake.
let giveAnswer = null;

function say(message) {
  byId("status").textContent = message;
}

function enableButtons(enabled) {
  for (const id of ["real", "fake"]) byId(id).disabled = !enabled;
}

// Returns the response as `read` reads it, or null if the server refuses. Every request is safe to repeat, so a lost
// connection or a server error is tried again. The page's query says which participant the request is for.
async function fetchWithRetries(path, read, options) {
  for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, LONGEST_RETRY_MS)) {
    try {
      const response = await fetch(path + location.search, options);
      if (response.ok) return await read(response);
      if (response.status < 500) return null;
    } catch {
      // The connection failed.
    }
    say("Reconnecting…");
    await sleep(wait);
  }
}

// Returns the server's reply. After a refusal it never returns: the page is reloaded, and then says why.
async function post(action, fields) {
  const reply = await fetchWithRetries(action, (response) => response.json(), {
    method: "POST",
    headers: { "X-CSRFToken": csrf, "Content-Type": "application/json" },
    body: JSON.stringify({ page, ...fields }),
  });
  return reply ?? new Promise(() => location.reload());
}

async function loadPicture(position) {
  const blob = await fetchWithRetries(`pictures/${position}`, (response) => response.blob());
  return blob && createImageBitmap(blob);
}

function preload({ position }) {
  if (!preloaded.has(position)) preloaded.set(position, loadPicture(position));
}

// Shows a picture until it is answered or the time is up, in which case `real` is null.
async function askAbout(picture) {
  await new Promise(requestAnimationFrame);
  canvas.drawImage(picture, 0, 0);
  const start = performance.now();
  const countdown = byId("clock").animate({ transform: ["scaleX(1)", "scaleX(0)"] }, 1000 * seconds);
  const answered = new Promise((resolve) => (giveAnswer = resolve));
  const timedOut = sleep(1000 * seconds).then(() => null);
  enableButtons(true);

  const real = await Promise.race([answered, timedOut]);
  const milliseconds = Math.round(performance.now() - start);
  giveAnswer = null;
  enableButtons(false);
  countdown.cancel();
  canvas.clearRect(0, 0, picture.width, picture.height);
  return { real, milliseconds };
}

// The server gives the truth only for a practice picture.
function feedbackFor(answer, truth) {
  if (answer === null) return "Out of time.";
  if (truth === undefined) return "";
  const word = truth ? "real" : "fake";
  return answer === truth ? `Right: that one was ${word}.` : `That one was ${word}.`;
}

async function runTrials() {
  byId("instructions").hidden = true;
  byId("trial").hidden = false;
  let upcoming = (await post("resume")).next;
  while (upcoming.length) {
    upcoming.forEach(preload);
    const { position, practice } = upcoming[0];
    const picture = await preloaded.get(position);
    preloaded.delete(position);
    // Nobody's clock starts while they are looking at another tab.
    while (document.hidden) await sleep(GAP_MS);
    if (!picture || !(await post("show", { position })).shown) break;

    byId("count").textContent = `${practice ? "Practice: " : ""}${position + 1} of ${total}`;
    say("");
    const judgment = await askAbout(picture);
    const reply = await post("answer", { position, ...judgment });
    const feedback = feedbackFor(judgment.real, reply.truth);
    say(feedback);
    await sleep(feedback ? FEEDBACK_MS : GAP_MS);
    upcoming = reply.next;
  }
  await post("resume");
  location.reload();
}

byId("start").addEventListener("click", runTrials, { once: true });
byId("real").addEventListener("click", () => giveAnswer?.(true));
byId("fake").addEventListener("click", () => giveAnswer?.(false));
document.addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey) return;
  if (key.toLowerCase() === "r") giveAnswer?.(true);
  if (key.toLowerCase() === "f") giveAnswer?.(false);
});
