// A double click acts once. By its second click, another button may lie under the pointer: Resume
// where Suspend was, or the next task's Approve.

// Longer than any system's default for a double click, which a slow hand may miss.
const DOUBLE_CLICK_MS = 900;
const TREMOR_PIXELS = 8;

let last = null;

function repeats(click) {
  if (click.detail > 1) return true;
  if (!last || Date.now() - last.at > DOUBLE_CLICK_MS) return false;
  const distance = Math.hypot(click.clientX - last.x, click.clientY - last.y);
  return distance <= TREMOR_PIXELS;
}

function actsOnTheServer(click) {
  const button = click.target.closest("button");
  // A key that presses a button makes a click with no count.
  return click.detail > 0 && button?.type === "submit" && button.form?.method === "post";
}

document.addEventListener("click", (click) => {
  if (!actsOnTheServer(click)) return;
  if (repeats(click)) click.preventDefault();
  else last = { x: click.clientX, y: click.clientY, at: Date.now() };
});

// Whoever has typed since means the next click.
document.addEventListener("input", () => (last = null));
