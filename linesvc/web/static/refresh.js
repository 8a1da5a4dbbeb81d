// Fetches the page again each second and changes only what differs, so that focus, scrolling and
// loaded pictures stay. page.css turns the page stale unless its timers keep being wound back,
// so that works even if this script fails.

import { holds, rememberView } from "./aim.js";

const STALE_MS = 4000; // As in page.css.

let staleTitle;

// A style cannot reach the tab's title.
function windTitle() {
  clearTimeout(staleTitle);
  const { title } = document.querySelector(".expired").dataset;
  staleTitle = setTimeout(() => (document.title = title), STALE_MS);
}

function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  // A picture is replaced whole, or the old one would show under the next tire's name.
  const alike = node instanceof Element && node.tagName === fresh.tagName;
  if (!alike || node.tagName === "IMG") return node.replaceWith(fresh);
  if ("keep" in node.dataset) return;
  if ("holds" in node.dataset && holds(node)) return node.classList.add("held");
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
    rememberView();
    patch(document.querySelector("main"), fresh.querySelector("main"));
    document.title = fresh.title;
    for (const timer of document.getAnimations()) if (timer.animationName) timer.currentTime = 0;
    windTitle();
  } catch (error) {
    console.warn("No answer from the service", error);
  } finally {
    setTimeout(refresh, 1000);
  }
}

windTitle();
setTimeout(refresh, 1000);
