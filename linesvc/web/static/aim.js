// A tap or a click opens the tire that the person saw. They chose it about a second before, so a
// list holds still while a hand may be on its way, and for a moment after it has moved on, its
// old rows are still what a tap hits. The new rows fade in meanwhile, too faint to be chosen.

const AIM_MS = 1300; // From seeing a row to touching it.
const HOLD_MS = 15_000; // Nothing stops a list for longer.

const heldSince = new WeakMap();
let lastInput = -Infinity;
let pointerType = "";
let pastViews = [];

for (const type of ["pointermove", "pointerdown", "keydown"]) {
  addEventListener(type, () => (lastInput = performance.now()));
}
addEventListener("pointerdown", (event) => (pointerType = event.pointerType));
addEventListener("scroll", () => (pastViews = []), { capture: true });

function mayBeAimedAt(list) {
  // A finger gives no sign that it is coming.
  if (matchMedia("(any-pointer: coarse)").matches) return true;
  const handMoves = performance.now() - lastInput < AIM_MS;
  return handMoves || list.matches(":hover, :has(:focus-visible)");
}

// Call it for a list that has changed at the station. False means that it may move now.
export function holds(list) {
  if (mayBeAimedAt(list)) {
    if (!heldSince.has(list)) heldSince.set(list, performance.now());
    if (performance.now() - heldSince.get(list) < HOLD_MS) return true;
    pastViews.at(-1).interrupted.add(list);
    (list.querySelector(".rows") ?? list).animate({ opacity: [0, 0.05, 0.1, 1] }, AIM_MS);
  }
  heldSince.delete(list);
  return false;
}

// Call it before each change of the page.
export function rememberView() {
  const links = [...document.querySelectorAll("main section a[href]")].map((link) => ({
    section: link.closest("section"),
    box: link.getBoundingClientRect(),
    href: link.href,
  }));
  pastViews = [...pastViews.slice(-2), { until: performance.now(), links, interrupted: new Set() }];
}

addEventListener("click", (event) => {
  const section = event.target.closest("main section");
  const recent = pastViews.filter((view) => performance.now() - view.until < AIM_MS);
  const surprised = pointerType === "touch" || recent.some((view) => view.interrupted.has(section));
  if (!surprised || !event.detail || event.ctrlKey || event.shiftKey) return; // No detail: a key.
  const { clientX: x, clientY: y } = event;
  const seen = recent[0]?.links.find(
    ({ section: its, box }) =>
      its === section && box.left <= x && x < box.right && box.top <= y && y < box.bottom,
  );
  if (!seen) return;
  event.preventDefault();
  location.assign(seen.href);
});
