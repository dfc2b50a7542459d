// Helpers for the panel's controls.
export const $ = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];
export const on = (selector, type, handler) => all(selector).forEach((e) => e.addEventListener(type, ({ target }) => handler(target)));

// A colour input's value, and red, green and blue from 0 to 1.
export const toHex = (rgb) => `#${rgb.map((share) => Math.round(255 * share).toString(16).padStart(2, "0")).join("")}`;
export const fromHex = (value) => value.match(/\w\w/g).map((hex) => parseInt(hex, 16) / 255);

// Sets a field to a saved value only when that has changed, so that what the user is typing stays.
export function follow(field, value) {
  const text = String(value ?? "");
  if (field.dataset.saved !== text) field.value = field.dataset.saved = text;
}
