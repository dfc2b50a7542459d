// Shows each picture once, and times the answer from the frame in which it appears.
const $ = (id) => document.getElementById(id);
const { csrf, seconds, total } = $("instructions").dataset;
const page = Math.random().toString(36).slice(2);
const canvas = $("picture").getContext("2d");
const loading = new Map();
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let choose = null;

// Every request may be sent twice, so a lost connection is simply tried again. A refusal reloads the page.
async function persistently(path, options) {
  for (let wait = 500; ; wait = Math.min(2 * wait, 5000)) {
    try {
      const response = await fetch(path, options);
      if (response.ok) return await (options ? response.json() : response.blob());
      if (response.status < 500) return null;
    } catch {
      $("told").textContent = "Reconnecting…";
    }
    await pause(wait);
  }
}

async function post(action, fields) {
  const headers = { "X-CSRFToken": csrf, "Content-Type": "application/json" };
  const answer = await persistently(action, { method: "POST", headers, body: JSON.stringify({ position: 0, page, ...fields }) });
  return answer ?? new Promise(() => location.reload());
}

function preload({ position }) {
  if (!loading.has(position)) loading.set(position, persistently(`pictures/${position}`).then((blob) => blob && createImageBitmap(blob)));
}

async function judge(picture) {
  await new Promise(requestAnimationFrame);
  canvas.drawImage(picture, 0, 0);
  const [start, clock] = [performance.now(), $("clock").animate({ transform: ["scaleX(1)", "scaleX(0)"] }, 1000 * seconds)];
  $("real").disabled = $("fake").disabled = false;
  const real = await Promise.race([new Promise((resolve) => (choose = resolve)), pause(1000 * seconds).then(() => null)]);
  const milliseconds = Math.round(performance.now() - start);
  choose = null;
  $("real").disabled = $("fake").disabled = true;
  clock.cancel();
  canvas.clearRect(0, 0, picture.width, picture.height);
  return { real, milliseconds };
}

async function run() {
  [$("instructions").hidden, $("trial").hidden] = [true, false];
  let { next } = await post("resume");
  while (next.length) {
    next.forEach(preload);
    const [{ position, practice }] = next;
    const picture = await loading.get(position);
    loading.delete(position);
    // Nobody's clock starts while they are looking at another tab.
    while (document.hidden) await pause(300);
    if (!picture || !(await post("show", { position })).shown) break;
    $("count").textContent = `${practice ? "Practice: " : ""}${position + 1} of ${total}`;
    $("told").textContent = "";
    const judgment = await judge(picture);
    const answer = await post("answer", { position, ...judgment });
    const verdict = judgment.real === answer.truth ? "Right: that" : "That";
    $("told").textContent = judgment.real === null ? "Out of time." : practice ? `${verdict} one was ${answer.truth ? "real" : "fake"}.` : "";
    await pause($("told").textContent ? 1200 : 250);
    ({ next } = answer);
  }
  await post("resume");
  location.reload();
}

$("start").addEventListener("click", run, { once: true });
$("real").addEventListener("click", () => choose?.(true));
$("fake").addEventListener("click", () => choose?.(false));
document.addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  const real = { r: true, f: false }[key.toLowerCase()];
  if (real !== undefined && !(repeat || ctrlKey || metaKey || altKey)) choose?.(real);
});
