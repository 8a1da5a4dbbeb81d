// A click zooms in on that spot, in two steps, and then out again. A key zooms in on the worst
// finding. Zoomed in, the overlay gives way to the whole frame, if it was kept, so that no drawing
// hides the rubber.

const LEVELS = [1, 3, 7];
const DRAG_PX = 5;

let draggedPx = 0;

function levelOf(view) {
  return Number(view.dataset.level ?? 1);
}

function zoom(view, x, y, level = LEVELS[(LEVELS.indexOf(levelOf(view)) + 1) % LEVELS.length]) {
  const picture = view.querySelector("img");
  const before = picture.getBoundingClientRect();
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

export function zoomOnWorst(view) {
  const { left, top, width, height } = view.querySelector("img").getBoundingClientRect();
  zoom(view, left + view.dataset.x * width, top + view.dataset.y * height);
  view.focus(); // So that the arrow keys move the picture.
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
  if (!["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  zoomOnWorst(view);
});
addEventListener("keydown", (event) => {
  const view = document.querySelector(".zoom");
  if (view && event.key === "Escape") zoom(view, 0, 0, 1);
});
