// Each key presses the button that shows it.

import { zoomOnWorst } from "./zoom.js";

const form = document.querySelector("#choices");
let sent = false;

addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) {
    if (event.target.form === form && ["Enter", "Escape"].includes(event.key)) event.target.blur();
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

document.querySelector("#zoom")?.addEventListener("click", () => {
  const view = document.querySelector(".zoom");
  if (view) zoomOnWorst(view);
});
