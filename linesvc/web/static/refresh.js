// Fetches the page again and swaps in the parts that changed, leaving the search box alone.
// Nothing here detects a lost service: page.css turns the page stale unless #pulse keeps coming.

async function refresh() {
  try {
    // Not a relative address: fetch refuses one if the page's own holds a password.
    const address = location.origin + location.pathname;
    const reply = await fetch(address, { signal: AbortSignal.timeout(3000) });
    if (!reply.ok) return;
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (!part.isEqualNode(next)) part.replaceWith(next);
    }
    document.getElementById("pulse").replaceWith(fresh.getElementById("pulse"));
  } catch (error) {
    console.warn("No answer from the service", error);
  } finally {
    setTimeout(refresh, 1000);
  }
}

setTimeout(refresh, 1000);
