// Makes an element like a fresh copy of it, and keeps those of its descendants that are still there,
// so that the focus, the caret and a half-typed date stay. `data-key` says which one is which.

/** `isNewer` tells the controls that were changed since the copy was asked for. They keep their value. */
export function morph(element, fresh, isNewer = () => false) {
  const isControl = element.matches("input, select, textarea");
  const value = isControl && isNewer(element) ? element.value : fresh.value;
  copyAttributes(element, fresh);
  if (!element.matches("textarea")) morphChildren(element, fresh, isNewer);
  if (isControl && element.value !== value) element.value = value;
}

function copyAttributes(element, fresh) {
  for (const { name } of [...element.attributes]) {
    // A person opens a `details` and drags a textarea to size.
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "style") element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

function morphChildren(element, fresh, isNewer) {
  const present = Map.groupBy(element.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [present.get(keyOf(node))?.shift(), node]);
  for (const left of present.values()) left.forEach((node) => node.remove());
  let next = element.firstChild;
  for (const [kept, node] of pairs) {
    if (kept instanceof Element) morph(kept, node, isNewer);
    else if (kept && kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
    // Moving an element would take the focus from it, so text gives way to it.
    while (kept instanceof Element && next instanceof Text) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else element.insertBefore(kept ?? node, next);
  }
}

function keyOf(node) {
  return `${node.nodeName} ${node.dataset?.key ?? node.name ?? ""}`;
}
