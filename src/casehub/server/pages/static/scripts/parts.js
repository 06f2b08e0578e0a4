// Brings the parts of a page into line with a fresh copy, touching only what differs. So what a
// person has opened, typed, selected, scrolled or focused stays as it is.
//
//   <div id="…" data-live>     a part that follows the server's copy of it
//
// An element with an id is only ever matched to the one with that id. Give one to each row of a
// list, and to each form, so that no button turns into another.

const OUR_ATTRIBUTES = ["open", "aria-busy"];

const served = new Map([...liveParts(document)].map((part) => [part.id, part.innerHTML]));

export function updateParts(page) {
  document.title = page.title;
  for (const fresh of liveParts(page)) {
    const part = document.getElementById(fresh.id);
    if (!part || served.get(fresh.id) === fresh.innerHTML) continue;
    served.set(fresh.id, fresh.innerHTML);
    keepingFocus(part, () => updateChildren(part, fresh));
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

function updateChildren(parent, fresh) {
  const spare = Map.groupBy(parent.childNodes, kindOf);
  const wanted = [...fresh.childNodes].map((model) => {
    const node = spare.get(kindOf(model))?.shift();
    if (node) update(node, model);
    return node ?? document.importNode(model, true);
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const node of wanted) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function kindOf(node) {
  return `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
}

function update(node, model) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
  } else if (!(node.hasAttribute("data-error") && model.hasAttribute("data-error"))) {
    updateAttributes(node, model);
    updateChildren(node, model);
  }
}

function updateAttributes(element, model) {
  for (const name of new Set([...element.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (OUR_ATTRIBUTES.includes(name) || value === element.getAttribute(name)) continue;
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}
