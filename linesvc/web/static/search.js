// A hand scanner types a whole barcode, wherever the focus is. Each one replaces the one before.

const SCAN_KEY_MS = 50; // No person types as fast,
const SCAN_KEYS = 6; // for as many keys.
const SCAN_OVER_MS = 300;

const box = document.querySelector("[role=search] input");
let lastKey = -Infinity;
let fastKeys = 0;

box.addEventListener("focus", () => box.select());
box.form.addEventListener("submit", () => box.select());

addEventListener("keydown", (event) => {
  if (!/^\S$/u.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  const pauseMs = event.timeStamp - lastKey;
  const followsScan = fastKeys >= SCAN_KEYS && pauseMs > SCAN_OVER_MS; // One that sent no Enter.
  fastKeys = pauseMs < SCAN_KEY_MS ? fastKeys + 1 : 1;
  lastKey = event.timeStamp;
  const isLastSearch = box.value === box.defaultValue;
  if (event.target !== box || followsScan || (isLastSearch && fastKeys === 1)) {
    box.focus();
    box.select();
  }
});
