// Brings the parts of a page into line with a fresh copy. What a person has opened, typed,
// selected, scrolled or focused stays as it is.
//
//   <div id="…" data-live>     a part that follows the server's copy of it
//
// An element with an id is only ever matched to the one with that id. Give one to each row of a
// list, and to each form, so that no button turns into another.

import { morphChildren } from "./morph.js";

const RULES = {
  keyOf: (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`,
  isNewer: (control) => control.value !== control.defaultValue,
  carry(element, fresh) {
    if (element.matches("details")) fresh.open = element.open;
    if (element.ariaBusy) fresh.ariaBusy = element.ariaBusy;
    if (element.matches("[data-error]") && fresh.matches("[data-error]")) {
      Object.assign(fresh, { textContent: element.textContent, hidden: element.hidden });
    }
  },
};

const served = new Map([...liveParts(document)].map((part) => [part.id, part.innerHTML]));

export function updateParts(page) {
  document.title = page.title;
  for (const fresh of liveParts(page)) {
    const part = document.getElementById(fresh.id);
    if (!part || served.get(fresh.id) === fresh.innerHTML) continue;
    served.set(fresh.id, fresh.innerHTML);
    keepingFocus(part, () => morphChildren(part, fresh, RULES));
  }
}

function liveParts(page) {
  return page.querySelectorAll("[data-live]");
}

// An element loses the focus when it is moved. If it is gone, the keyboard goes on from its part.
function keepingFocus(part, change) {
  const focused = document.activeElement;
  const wasInside = part.contains(focused);
  change();
  if (!wasInside || document.activeElement === focused) return;
  if (!focused.isConnected) part.tabIndex = -1;
  (focused.isConnected ? focused : part).focus({ preventScroll: true });
}
