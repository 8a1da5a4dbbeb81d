// A click zooms in on that spot, in two steps, and then out again. Zoomed in, the overlay gives
// way to the whole frame, if it was kept, so that no drawing hides the rubber.

const LEVELS = [1, 3, 7];
const DRAG_PX = 5;

let draggedPx = 0;

export function zoom(view, x, y) {
  const picture = view.querySelector("img");
  const before = picture.getBoundingClientRect();
  const level = LEVELS[(LEVELS.indexOf(Number(view.dataset.level ?? 1)) + 1) % LEVELS.length];
  view.dataset.overlay ??= picture.getAttribute("src");
  view.dataset.level = level;
  view.style.height = level > 1 ? `${view.offsetHeight}px` : "";
  picture.style.width = level > 1 ? `${100 * level}%` : "";
  picture.src = (level > 1 && view.dataset.frame) || view.dataset.overlay;
  const after = picture.getBoundingClientRect();
  view.scrollTo(
    ((x - before.left) / before.width) * after.width - view.clientWidth / 2,
    ((y - before.top) / before.height) * after.height - view.clientHeight / 2,
  );
}

function onView(type, handle) {
  addEventListener(type, (event) => {
    const view = event.target.closest?.(".zoom");
    if (view) handle(view, event);
  });
}

onView("dragstart", (_, event) => event.preventDefault());
onView("pointerdown", () => (draggedPx = 0));
onView("pointermove", (view, event) => {
  if (event.pointerType !== "mouse" || !event.buttons) return;
  draggedPx += Math.hypot(event.movementX, event.movementY);
  view.scrollBy(-event.movementX, -event.movementY);
});
onView("click", (view, event) => draggedPx < DRAG_PX && zoom(view, event.clientX, event.clientY));
onView("keydown", (view, event) => {
  const { left, top, width, height } = view.getBoundingClientRect();
  if (event.key === "Enter") zoom(view, left + width / 2, top + height / 2);
});
