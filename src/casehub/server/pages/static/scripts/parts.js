// Swaps the parts of a page for those of a fresh copy. What a person has opened, typed, scrolled or
// focused stays as it is, if it has an id.
//
//   <div id="…" data-live>     a part that is swapped when the server's copy of it changes

const served = new Map([...liveParts(document)].map((part) => [part.id, part.innerHTML]));

export function swapParts(page) {
  liveParts(page).forEach(swap);
}

function liveParts(page) {
  return page.querySelectorAll("[data-live]");
}

function swap(fresh) {
  const part = document.getElementById(fresh.id);
  if (!part || served.get(fresh.id) === fresh.innerHTML) return;
  served.set(fresh.id, fresh.innerHTML);
  const focused = part.contains(document.activeElement) ? document.activeElement.id : "";
  const before = [...part.querySelectorAll("[id]")].map((old) => [old, old.scrollLeft]);
  part.replaceChildren(...fresh.childNodes);
  for (const [old, scrolled] of before) {
    const element = document.getElementById(old.id);
    if (!element) continue;
    if (old.matches("details")) element.open = old.open;
    if (old.matches("input, textarea")) element.value = old.value;
    element.scrollLeft = scrolled;
  }
  if (part.dataset.current) {
    for (const link of part.querySelectorAll("a")) {
      link.ariaCurrent = link.id === part.dataset.current ? "true" : null;
    }
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
