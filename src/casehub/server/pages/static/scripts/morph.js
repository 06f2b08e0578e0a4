// Makes an element like a fresh copy of it, and keeps those of its descendants that are still there,
// so that the focus, the caret and a half-typed date stay.

const USUAL_RULES = {
  /** Says which node is which. */
  keyOf: (node) => `${node.nodeName} ${node.dataset?.key ?? node.name ?? ""}`,
  /** Tells a control that was changed since the copy was asked for, and so keeps its value. */
  isNewer: () => false,
  /** Gives a fresh element whatever else of the present one is to stay. */
  carry() {},
};

export function morph(element, fresh, given = {}) {
  const rules = { ...USUAL_RULES, ...given };
  rules.carry(element, fresh);
  const isControl = element.matches("input, select, textarea");
  const value = isControl && rules.isNewer(element) ? element.value : fresh.value;
  copyAttributes(element, fresh);
  morphChildren(element, fresh, rules);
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

export function morphChildren(element, fresh, rules) {
  const { keyOf } = { ...USUAL_RULES, ...rules };
  const present = Map.groupBy(element.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [present.get(keyOf(node))?.shift(), node]);
  for (const left of present.values()) left.forEach((node) => node.remove());
  let next = element.firstChild;
  for (const [kept, node] of pairs) {
    if (kept instanceof Element) morph(kept, node, rules);
    else if (kept && kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
    // Moving an element would take the focus from it, so text gives way to it.
    while (kept instanceof Element && next instanceof Text) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else element.insertBefore(kept ?? node, next);
  }
}
