// Calls to the people API, one at a time, so that quick keys land in the order that they were pressed.
const { csrf } = document.querySelector("[data-csrf]")?.dataset ?? {};
const said = document.getElementById("said");
let last = Promise.resolve();
let waiting = 0;

async function send(path, body) {
  const headers = { "X-CSRFToken": csrf, "Content-Type": "application/json" };
  const response = await fetch(`/api/segments/${path}`, body && { method: "POST", headers, body: JSON.stringify(body) });
  const answer = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(answer.detail ?? Object.values(answer.errors).flat().join(" "));
  return answer;
}

export function call(path, body, show) {
  document.body.ariaBusy = Boolean(++waiting);
  said.textContent = "Saving…";
  last = last
    .then(async () => {
      [await send(path, body)].flat().forEach(show);
      return "Saved";
    })
    .catch(({ message }) => message)
    .then((text) => {
      document.body.ariaBusy = Boolean(--waiting);
      if (!waiting || text !== "Saved") said.textContent = text;
    });
}

const OWN = ["status", "licence", "author", "source"];
export const setting = (name, value) => (OWN.includes(name) ? { [name]: value } : { tags: { [name]: value } });

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
