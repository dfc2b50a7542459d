// What every page shares: uploads, the before-and-after slider, confirmations, copying, and failed polls.
import { UNREACHABLE, errorMessage } from "./requests.js";

const RETRY_MS = 2000;

function setUpUpload(drop) {
  const input = drop.querySelector("input");
  const thumbnail = drop.querySelector("img");

  function showFile() {
    const [file] = input.files;
    if (!file) return;
    input.setCustomValidity(file.size > input.dataset.limit ? input.dataset.tooBig : "");
    input.reportValidity();
    drop.querySelector("strong").textContent = file.name;
    URL.revokeObjectURL(thumbnail.src);
    thumbnail.hidden = true; // It stays hidden for formats that this browser cannot show.
    thumbnail.src = URL.createObjectURL(file);
  }

  function takeFile(event, transfer) {
    drop.classList.remove("over");
    if (!transfer.files.length) return;
    event.preventDefault();
    const first = new DataTransfer();
    first.items.add(transfer.files[0]);
    input.files = first.files;
    showFile();
  }

  thumbnail.addEventListener("load", () => (thumbnail.hidden = false));
  input.addEventListener("change", showFile);
  document.addEventListener("paste", (event) => takeFile(event, event.clipboardData));
  document.addEventListener("drop", (event) => takeFile(event, event.dataTransfer));
  document.addEventListener("dragleave", () => drop.classList.remove("over"));
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    drop.classList.add("over");
  });
}

function setUpSlider(compare) {
  const range = compare.querySelector("input");
  compare.style.setProperty("--shape", compare.dataset.shape);
  range.addEventListener("input", () => compare.style.setProperty("--split", `${range.value}%`));
}

// Pages that show progress poll with htmx. While that fails, say so above the page, and poll less often.
function reportFailedPolls() {
  const notice = Object.assign(document.createElement("p"), { className: "notice error", role: "alert" });
  let nextTry = 0;

  document.addEventListener("htmx:beforeRequest", (event) => {
    if (Date.now() < nextTry) event.preventDefault();
  });
  document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
    if (xhr.status && xhr.status < 400) return notice.remove();
    nextTry = Date.now() + RETRY_MS;
    let message = xhr.status ? errorMessage(xhr.status) : UNREACHABLE;
    if (!xhr.status || xhr.status >= 500) message += " This page keeps trying, and carries on when it is back.";
    if (notice.textContent !== message) notice.textContent = message;
    if (!notice.isConnected) document.querySelector("main").prepend(notice);
  });
}

// Back and Forward show a page as it was left. One that shows work which may have changed since is loaded afresh.
addEventListener("pageshow", ({ persisted }) => {
  const returned = persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (returned && document.querySelector("[data-reload-on-return]")) location.reload();
});

reportFailedPolls();
document.querySelectorAll(".drop").forEach(setUpUpload);
document.querySelectorAll(".compare").forEach(setUpSlider);

for (const input of document.querySelectorAll("input[multiple][data-limit]")) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    const fits = files.length <= 500 && files.reduce((sum, { size }) => sum + size, 0) <= input.dataset.limit;
    input.setCustomValidity(fits ? "" : "Send up to 500 files and 1 GB at a time. A ZIP counts as one file.");
    input.reportValidity();
  });
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  const button = event.submitter;
  if (button?.dataset.busy) {
    const label = button.textContent;
    Object.assign(button, { textContent: button.dataset.busy, disabled: true });
    addEventListener("pageshow", () => Object.assign(button, { textContent: label, disabled: false }), { once: true });
  }
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(button.dataset.copy);
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 2000);
});
