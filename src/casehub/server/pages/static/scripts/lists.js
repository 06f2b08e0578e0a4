// A list that scrolls opens with its current entry in view.
//
//   <a aria-current>    in the inbox's queue, or in a row of tabs

for (const current of document.querySelectorAll(".queue [aria-current], .tabs [aria-current]")) {
  const list = current.closest(".queue, .tabs");
  const [entry, frame] = [current, list].map((each) => each.getBoundingClientRect());
  // `scrollIntoView` would move the page as well.
  list.scrollBy(entry.x - frame.x - frame.width / 3, entry.y - frame.y - frame.height / 2);
}
