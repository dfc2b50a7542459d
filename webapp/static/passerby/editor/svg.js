// Builds the stage's elements from lists of [key, tag, attributes, children].
import { store } from "./store.js";

const hashes = new WeakMap(); // Masks are long, and are asked for on each frame of a drag.

// Makes a parent's children match a list. Elements are kept, and with them their focus and their loaded pictures.
export function sync(parent, wanted) {
  const items = wanted.filter(Boolean);
  const tags = new Map(items.map(([key, tag]) => [key, tag]));
  [...parent.children].forEach((element) => tags.get(element.dataset.key) === element.localName || element.remove());
  const old = new Map([...parent.children].map((element) => [element.dataset.key, element]));
  items.forEach(([key, tag, attributes, children = []], index) => {
    const element = old.get(key) ?? document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries({ "data-key": key, ...attributes })) {
      if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
    }
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index]);
    sync(element, children);
  });
}

// The URL of a picture. It holds a hash of `content`, so that the browser fetches it again when that changes.
export function address(path, content) {
  const hash = hashes.get(content) ?? [...JSON.stringify(content)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) | 0, 0);
  if (typeof content === "object") hashes.set(content, hash);
  return `${store.url}/${path}.png?v=${hash}`;
}

export const image = (key, href, box, more) => [key, "image", { href, ...box, preserveAspectRatio: "none", ...more }];
