// Keeps the cards of tasks current. One whose task is replaced becomes the new task's card, with
// what was typed, and takes no answer until the person says that they have seen the change.
//
//   <article data-task>   a card
//   <div data-tasks>      holds those of one case, and gains new ones as its page is refreshed

import { dropDraft, dropErased, onErased } from "./drafts.js";
import { adopt, beforeMorph, update } from "./forms.js";
import { onFreshPage } from "./live.js";

const POLL_MS = 2000;

const list = document.querySelector("[data-tasks]");
const cards = () => [...document.querySelectorAll("[data-task]")];
const answered = new Set();
const earlierFacts = new WeakMap();

async function reconcile(page) {
  // The page is about to be reloaded, which leaves no time to ask about each card.
  if (page.querySelector("main[data-erased]")) return cards().forEach((card) => dropErased(card.dataset.case));
  const isOutdated = (card) => page.getElementById(card.id)?.dataset.standing !== card.dataset.standing;
  // A card that is about to become a new task's must do so before that one is added.
  await Promise.all(cards().filter(isOutdated).map(update));
  for (const card of page.querySelectorAll("[data-task]")) {
    if (document.getElementById(card.id) || answered.has(card.id)) continue;
    list.append(card);
    adopt(card);
  }
}

async function poll() {
  if (!document.hidden) await Promise.all(cards().map(update));
  setTimeout(poll, POLL_MS);
}

function factsOf(card) {
  const plain = [...card.querySelectorAll(".facts dd")].filter((fact) => !fact.querySelector("dd"));
  return new Map(plain.map((fact) => [pathTo(fact), fact]));
}

function pathTo(fact) {
  const holder = fact.parentElement.closest("dd, li");
  const position = [...fact.parentElement.children].indexOf(fact);
  const step = fact.matches("li") ? position : fact.previousElementSibling.textContent;
  return `${holder?.closest(".facts") ? pathTo(holder) : ""}\n${step}`;
}

// Each fact that differs from those that the person last saw says what it was.
function markChanges(card, fresh) {
  if (fresh.id !== card.id && !card.querySelector("[data-news] button")) {
    const texts = [...factsOf(card)].map(([path, fact]) => [path, fact.textContent.trim()]);
    earlierFacts.set(card, new Map(texts));
  }
  if (!earlierFacts.has(card)) return;
  for (const [path, fact] of factsOf(fresh)) {
    const was = earlierFacts.get(card).get(path);
    if (was !== fact.textContent.trim()) fact.dataset.was = was === undefined ? "new" : `was ${was}`;
  }
}

function wipe(id) {
  for (const card of document.querySelectorAll(`article[data-case="${CSS.escape(id)}"]`)) {
    const note = Object.assign(document.createElement("p"), { className: "card faint", role: "status" });
    note.textContent = "This task's case has been erased.";
    dropDraft(card.dataset.form);
    delete card.dataset.form;
    card.replaceWith(note);
  }
}

beforeMorph((card, fresh) => {
  if ("receipt" in fresh.dataset) answered.add(card.id).add(fresh.id);
  else markChanges(card, fresh);
});
onErased(wipe);
if (list) onFreshPage(reconcile);
else setTimeout(poll, POLL_MS);
