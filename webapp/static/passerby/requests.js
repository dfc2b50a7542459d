// Requests to the API, and what to tell the user when one fails.
export const UNREACHABLE = "The server cannot be reached.";

// For the statuses whose answer has no text, or only the status's name.
const STATUS_MESSAGES = {
  401: "You are no longer logged in. Log in, and reload this page.",
  404: "This was deleted, or belongs to another account.",
};

// A sentence for an error status. `answer` is its JSON body, if it has one; a proxy's or a crash's has none.
export function errorMessage(status, answer) {
  if (status in STATUS_MESSAGES) return STATUS_MESSAGES[status];
  if (answer?.detail) return answer.detail;
  if (answer?.errors) return Object.entries(answer.errors).map(fieldMessage).join(" ");
  if (status === 413) return "That file is too large for the server.";
  if (status === 429) return "The server has had too many requests. Try again in a moment.";
  if (status > 500) return "The server is not answering.";
  if (status === 500) return "Something went wrong on the server.";
  return "The server refused the request. Reload this page.";
}

// `path` is a field's name, or a dotted path that ends in one, such as "edits.0.reference.metres".
function fieldMessage([path, messages]) {
  const name = path.split(".").findLast((part) => Number.isNaN(Number(part)));
  const label = name ? `${name[0].toUpperCase()}${name.slice(1)}: ` : "";
  return label + messages.join(" ");
}

class RequestError extends Error {
  // `status` is 0 if no answer came.
  constructor(message, status) {
    super(message);
    this.status = status;
    // The fault is the server's or the network's: it may pass, and a change may or may not have been saved.
    this.temporary = status === 0 || status >= 500;
  }
}

// GETs a URL, or POSTs `body` (FormData, or else as JSON), and gives the JSON answer. Throws a RequestError.
export async function request(url, body, csrfToken) {
  // After Back or Forward, a browser would answer from its cache without asking the server.
  const options = { cache: "no-store" };
  if (body) {
    Object.assign(options, { method: "POST", headers: { "X-CSRFToken": csrfToken }, body });
    if (!(body instanceof FormData)) {
      options.headers["Content-Type"] = "application/json";
      options.body = JSON.stringify(body);
    }
  }
  const response = await fetch(url, options).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (!response || response.ok) throw new RequestError(UNREACHABLE, 0);
  throw new RequestError(errorMessage(response.status, answer), response.status);
}
