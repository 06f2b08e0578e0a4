// A form that a schema describes. Only the server interprets one: this sends it what has been typed,
// and makes the form's card like the one that comes back. Each change is kept as a draft.
//
//   <article data-form="…">     a card with such a form, and the name of its draft
//   <article data-source="…">   where to post for the card as it now stands
//   <article data-mark="…">     it has no case, and is emptied once the erasure mark is another
//   <div data-news>             where the card says what has become of its task

import { enterZones } from "./controls.js";
import { dropDraft, dropErased, keepDraft, onMark, ownDrafts } from "./drafts.js";
import { refresh } from "./live.js";
import { morph } from "./morph.js";
import { causeIn, fetchPage, tell } from "./pages.js";

const TYPING_PAUSE_MS = 300;
const FOCUSABLE = "input:not([type=hidden]), select, textarea, button.edit:not(.remove)";
const NOT_IN_DRAFTS = /^(form_key|from|back|tried|restored)$|:secret$/;

const queues = new WeakMap();
const pauses = new WeakMap();
const touched = new WeakSet();
const listeners = [];

/** Call `listener` with a card and its fresh copy, before the one is made like the other. */
export function beforeMorph(listener) {
  listeners.push(listener);
}

/** Take charge of a card that has come onto the page, and bring its draft back. */
export function adopt(card) {
  const early = typedBeforeTheScript(card);
  enterZones(card);
  return inTurn(card, async () => {
    await restore(card, early);
    if (!early.length) return;
    touched.add(card);
    save(card);
  });
}

/** Bring a card up to date with what is typed in it, and with its task. */
export function update(card) {
  return inTurn(card, () => send(card, card.dataset.source, { edit: "" }));
}

// One request at a time, so that an older card never replaces a newer one.
function inTurn(card, job) {
  const isLive = () => card.isConnected && "form" in card.dataset;
  const turn = (queues.get(card) ?? Promise.resolve()).then(() => isLive() && job()).catch(reportError);
  queues.set(card, turn);
  return turn;
}

function fieldsOf(card) {
  return Object.fromEntries(new FormData(card.querySelector("form")));
}

function typedBeforeTheScript(card) {
  const served = (control) => control.defaultValue ?? control.querySelector("[selected]")?.value ?? "";
  const controls = [...card.querySelectorAll("input, select, textarea")];
  return controls.filter((each) => each.value !== served(each)).map(({ name, value }) => [name, value]);
}

function save(card) {
  const fields = Object.entries(fieldsOf(card)).filter(([name]) => !NOT_IN_DRAFTS.test(name));
  keepDraft(card.dataset, Object.fromEntries(fields));
}

async function post(address, fields) {
  const body = new URLSearchParams({ ...fields, in_place: "yes" });
  const answer = await fetchPage(address, { method: "POST", body }).catch(() => null);
  return answer && { ...answer, card: answer.page.querySelector("main[data-person] article") };
}

// The draft may be of an earlier task, and the server knows whether this one has replaced it.
async function restore(card, early) {
  const { form, source, binding } = card.dataset;
  const isAlike = (draft) => binding && draft.case === card.dataset.case && draft.binding === binding;
  const drafts = ownDrafts().filter((draft) => draft.form === form || isAlike(draft));
  for (const draft of drafts.sort((one, other) => other.at - one.at)) {
    const sent = fieldsOf(card);
    const fields = { ...sent, ...draft.fields, ...Object.fromEntries(early), restored: "yes", edit: "" };
    const answer = await post(source.replace(form, draft.form), fields);
    if (answer?.card?.dataset.form !== form) continue;
    touched.add(card);
    show(card, answer.card, sent);
    if (draft.form !== form) dropDraft(draft.form);
    return;
  }
}

/** Gives whether the card is still there, and is like the server's. */
async function send(card, address, extra, { quietly = true } = {}) {
  const sent = fieldsOf(card);
  const answer = await post(address, { ...sent, ...extra });
  if (!("form" in card.dataset)) return false;
  if (answer?.response.redirected) return leave(card, answer.response.url);
  if (isSomeoneElses(answer)) return location.reload();
  if (answer?.response.status === 404 && card.dataset.case) return dropErased(card.dataset.case);
  if (!answer?.card) return quietly ? false : complain(card, answer);
  if ("closed" in answer.card.dataset) return close(card, answer.card);
  if (quietly && !isEmptied(card, answer.card)) keepError(card, answer.card);
  show(card, answer.card, sent);
  return true;
}

// The session has ended, or another has begun. The draft waits for its author to sign in again.
function isSomeoneElses(answer) {
  if (!answer) return false;
  const whose = (page) => {
    const { person, tenant } = page.querySelector("[data-person]")?.dataset ?? {};
    return person && JSON.stringify([person, tenant, page.querySelector("[name=form_key]").value]);
  };
  return answer.response.status === 401 || whose(document) !== (whose(answer.page) ?? whose(document));
}

function leave(card, next) {
  dropDraft(card.dataset.form);
  delete card.dataset.form;
  location.assign(next);
}

function errorOf(card) {
  return [...card.querySelectorAll("[data-error]")].at(-1);
}

function complain(card, answer) {
  const silence = "The server did not answer. What you typed is kept: try again.";
  const error = errorOf(card);
  tell(error, (answer && causeIn(answer.page)) || silence);
  error.autofocus = true;
  error.focus();
}

// A refusal stays until the person does something about it.
function keepError(card, fresh) {
  if (errorOf(card).autofocus) errorOf(fresh).replaceWith(errorOf(card).cloneNode(true));
}

// The fields stay, since the task that replaces this one may be a moment away.
function close(card, fresh) {
  card.classList.add("closed");
  morph(card.querySelector("[data-news]"), fresh.querySelector("[data-news]"));
  card.querySelectorAll("button").forEach((button) => (button.disabled = true));
}

function isEmptied(card, fresh) {
  return card.dataset.mark !== fresh.dataset.mark;
}

function show(card, fresh, sent) {
  const earlier = card.dataset.form;
  for (const listener of listeners) listener(card, fresh);
  const isNewer = ({ name, type, value }) => type !== "hidden" && name in sent && value !== sent[name];
  const emptied = isEmptied(card, fresh);
  morph(card, fresh, emptied ? {} : { isNewer });
  if (emptied) touched.delete(card);
  if (emptied || card.dataset.form !== earlier) dropDraft(earlier);
  if (!("form" in card.dataset)) return;
  enterZones(card);
  const hasChanged = JSON.stringify(fieldsOf(card)) !== JSON.stringify(sent);
  // A name in the Assign box is a draft only until the task has been assigned.
  if (!touched.has(card) && !fieldsOf(card).assignee) return sent.assignee && dropDraft(card.dataset.form);
  if (hasChanged || card.dataset.form !== earlier) save(card);
}

async function press(card, button) {
  const before = new Set(card.querySelectorAll(FOCUSABLE));
  const near = button.closest(".field")?.querySelector(FOCUSABLE);
  const address = button.hasAttribute("formaction") ? button.formAction : button.form.action;
  const [name, value] = [button.name, button.value];
  // A button is aimed at the task that was on the screen when it was pressed.
  const extra = { seen: fieldsOf(card).seen ?? "", ...(name && { [name]: value }) };
  if (name !== "edit") card.ariaBusy = "true";
  await inTurn(card, async () => {
    if (name === "edit") touched[value === "discard" ? "delete" : "add"](card);
    if (!(await send(card, address, extra, { quietly: false }))) return;
    if (value === "discard") dropDraft(card.dataset.form);
    const added = [...card.querySelectorAll(FOCUSABLE)].find((each) => !before.has(each));
    const asked = card.querySelector("[autofocus]:not([hidden])");
    const next = name === "edit" ? (added ?? near ?? card.querySelector("h2")) : asked;
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: name === "edit" || !card.dataset.form ? "nearest" : "center" });
  });
  card.ariaBusy = null;
  if (name !== "edit" && document.querySelector("main[data-poll]")) refresh();
}

document.addEventListener("submit", (event) => {
  const card = event.target.closest("[data-form]");
  if (!card) return;
  event.preventDefault();
  // A date that is half typed has no value, and would pass for a blank.
  const halfTyped = [...event.target.elements].find((each) => each.validity.badInput);
  if (halfTyped && event.submitter.closest(".answers")) halfTyped.reportValidity();
  else if (!card.ariaBusy) press(card, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  const card = target.closest("[data-form]");
  if (!card) return;
  if (target.name !== "assignee") touched.add(card);
  save(card);
  if (errorOf(card).autofocus) tell(errorOf(card), "");
  errorOf(card).autofocus = false;
  clearTimeout(pauses.get(card));
  pauses.set(card, setTimeout(update, target.matches("select") ? 0 : TYPING_PAUSE_MS, card));
});

onMark((mark) => {
  for (const card of document.querySelectorAll("[data-mark]")) if (card.dataset.mark !== mark) update(card);
});

document.querySelectorAll("[data-form]").forEach(adopt);
