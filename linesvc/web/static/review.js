// Each key presses the button that shows it.

import { zoom } from "./zoom.js";

const form = document.querySelector("#choices");
let sent = false;

addEventListener("keydown", (event) => {
  if (event.target.matches("input")) {
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  // A key that is held down must not judge tires that nobody has seen.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const button = /^[a-z]$/.test(key) && document.querySelector(`[data-keys*="${key}"]`);
  if (!button) return;
  event.preventDefault();
  button.click();
});

form?.addEventListener("submit", (event) => {
  if (sent) event.preventDefault();
  sent = true;
});
addEventListener("pageshow", () => (sent = false));

document.querySelector("#zoom")?.addEventListener("click", ({ currentTarget: { dataset } }) => {
  const view = document.querySelector(".zoom");
  if (!view) return;
  const { left, top, width, height } = view.querySelector("img").getBoundingClientRect();
  zoom(view, left + dataset.x * width, top + dataset.y * height);
  view.focus(); // So that the arrow keys move the picture.
});
