// Calls to the people API, one at a time, so that quick key presses are saved in the order they were made.
import { request } from "../requests.js";

const csrfToken = document.querySelector("[data-csrf]")?.dataset.csrf;
const statusLine = document.getElementById("said");
const FIELDS = ["status", "licence", "author", "source"];
let lastCall = Promise.resolve();
let waiting = 0;

export const isBusy = () => waiting > 0;

// Sends `body` to /api/segments/PATH, and awaits `show` for each person in the answer.
// `body` may be a function, which is called once the earlier calls have been shown.
export function call(path, body, show) {
  waiting += 1;
  document.body.ariaBusy = true;
  statusLine.textContent = "Saving…";
  lastCall = lastCall.then(async () => {
    let failure = null;
    try {
      const answer = await request(`/api/segments/${path}`, typeof body === "function" ? body() : body, csrfToken);
      for (const person of [answer].flat()) await show(person);
    } catch (error) {
      failure = error.message;
    }
    waiting -= 1;
    document.body.ariaBusy = isBusy();
    if (failure) statusLine.textContent = failure;
    else if (!isBusy()) statusLine.textContent = "Saved";
  });
}

// The part of a request to "changes" that sets one field or tag.
export const setting = (name, value) => (FIELDS.includes(name) ? { [name]: value } : { tags: { [name]: value } });

addEventListener("beforeunload", (event) => {
  if (isBusy()) event.preventDefault();
});
