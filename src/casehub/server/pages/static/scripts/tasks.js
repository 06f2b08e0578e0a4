// The tasks on a case's page. A task's card is never swapped, so nobody answers a question that they
// have not seen: one that has closed stays in its place, with what was typed, and new ones come below.
//
//   <div data-tasks>     holds the cards
//   <article data-task>  is one

import { onFreshPage } from "./live.js";
import { tell } from "./pages.js";
import { onAccepted } from "./submissions.js";

const list = document.querySelector("[data-tasks]");
const answered = new Set();

function reconcile(page) {
  for (const task of list.querySelectorAll("[data-task]:not(.closed, [aria-busy])")) {
    if (!page.getElementById(task.id)) close(task);
  }
  for (const task of page.querySelectorAll("[data-task]")) {
    if (!document.getElementById(task.id) && !answered.has(task.id)) list.append(task);
  }
}

function close(task) {
  task.classList.add("closed");
  task.querySelectorAll("button").forEach((button) => (button.disabled = true));
  tell(task.querySelector("[data-error]"), "This task has closed: it was answered or withdrawn.");
}

function removeAnswered(_form, card) {
  if (!("task" in card.dataset)) return;
  answered.add(card.id);
  card.remove();
  document.querySelector("#why").focus({ preventScroll: true });
}

if (list) {
  onFreshPage(reconcile);
  onAccepted(removeAnswered);
}
