// Fetches the page again each second and changes only what differs, so that focus, scrolling and
// loaded pictures stay. Nothing here detects a lost service: page.css turns the page stale unless
// its timers keep being wound back.

const AIM_MS = 1500; // Nothing that can be clicked moves under a hand that is on its way.
const HOLD_MS = 20_000; // A pointer that was left on a list must not stop it for good.

let lastInput = -Infinity;
for (const type of ["pointermove", "pointerdown", "keydown"]) {
  addEventListener(type, () => (lastInput = performance.now()));
}

function isHeld(part) {
  const stillMs = performance.now() - lastInput;
  const hovered = matchMedia("(hover: hover)").matches && part.matches(":hover");
  return stillMs < (hovered || part.querySelector(":focus-visible") ? HOLD_MS : AIM_MS);
}

function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  // A picture is replaced whole, or the old one would show under the next tire's name.
  const alike = node instanceof Element && node.tagName === fresh.tagName;
  if (!alike || node.tagName === "IMG") return node.replaceWith(fresh);
  if ("keep" in node.dataset) return;
  if ("holds" in node.dataset && isHeld(node)) return node.classList.add("held");
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  wanted.forEach((next, index) => {
    const kept = next.id && [...node.children].find((child) => child.id === next.id);
    while (kept && node.childNodes[index] !== kept) node.childNodes[index].remove();
    const here = node.childNodes[index];
    if (here && (kept || !(here.id || next.id))) patch(here, next);
    else node.insertBefore(next, here ?? null);
  });
  while (node.childNodes[wanted.length]) node.lastChild.remove();
}

async function refresh() {
  try {
    // Not a relative address: fetch refuses one if the page's own holds a password.
    const address = location.origin + location.pathname + location.search;
    const reply = await fetch(address, { signal: AbortSignal.timeout(3000) });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!fresh.querySelector(".expired")) return; // A proxy's error page.
    patch(document.querySelector("main"), fresh.querySelector("main"));
    document.title = fresh.title;
    for (const timer of document.getAnimations()) timer.currentTime = 0;
  } catch (error) {
    console.warn("No answer from the service", error);
  } finally {
    setTimeout(refresh, 1000);
  }
}

setTimeout(refresh, 1000);
