// What a person has typed and not sent, kept in their browser under their tenant and id.
//
// A task's draft outlives the tab and the session. It goes when the task is answered, when its case
// ends or is erased, when its author signs out, or after a week. The draft of a new case lasts as long
// as its tab. No erasure can tell whom it is about, so any in the tenant takes it.
//
//   <body data-person="…" data-tenant="…" data-drafts="…">    who is here, and where to ask for news

const PREFIX = "casehub draft ";
const LIFE_MS = 7 * 24 * 3600 * 1000;
const SWEEP_MS = 10_000;
const CASES_AT_ONCE = 50;

const { person, tenant, drafts: address } = document.body.dataset;
const listeners = [];
const markListeners = [];
const unsaved = new Set();
// The tenant's erasure mark, as it was when the server was last asked about each case.
let sweptAt = null;

/** `about` has the `form` that it is for, its `case` or else a `mark`, and a task's `binding`. */
export function keepDraft(about, fields) {
  const draft = { form: about.form, case: about.case, mark: about.mark, binding: about.binding, fields };
  try {
    const storage = about.case ? localStorage : sessionStorage;
    const text = JSON.stringify({ ...draft, address, tenant, person, at: Date.now() });
    storage.setItem(PREFIX + JSON.stringify([address, tenant, person, about.form]), text);
    unsaved.delete(about.form);
  } catch {
    unsaved.add(about.form);
  }
}

export function ownDrafts() {
  return stored().filter((draft) => draft.tenant === tenant && draft.person === person);
}

export function dropDraft(form) {
  unsaved.delete(form);
  for (const draft of ownDrafts()) if (draft.form === form) draft.drop();
}

/** Call `listener` with the id of each case on the page that has been erased. */
export function onErased(listener) {
  listeners.push(listener);
}

/** Call `listener` with the tenant's erasure mark, which changes with each erasure. */
export function onMark(listener) {
  markListeners.push(listener);
}

export function dropErased(id) {
  for (const draft of stored()) if (draft.case === id) draft.drop();
  for (const listener of listeners) listener(id);
}

// Everyone's, of this server. Another may be mounted at the same origin.
function stored() {
  try {
    return [localStorage, sessionStorage]
      .flatMap((storage) => Object.keys(storage).map((key) => [storage, key]))
      .filter(([, key]) => key.startsWith(PREFIX))
      .map(([storage, key]) => read(storage, key))
      .filter((draft) => draft.address === address);
  } catch {
    return []; // The browser allows this site no storage.
  }
}

function read(storage, key) {
  return { ...JSON.parse(storage.getItem(key)), drop: () => storage.removeItem(key) };
}

// Nobody here can learn of an erasure in another tenant, so its drafts cannot stay.
async function sweep() {
  for (const draft of stored()) {
    if (draft.tenant !== tenant || Date.now() - draft.at > LIFE_MS) draft.drop();
  }
  const shown = [...document.querySelectorAll("article:is([data-case], [data-mark])")];
  const held = [...stored(), ...shown.map((card) => card.dataset)];
  const mark = held.length && (await ask("mark"));
  if (!mark) return;
  for (const draft of stored()) if (!draft.case && draft.mark !== mark) draft.drop();
  for (const listener of markListeners) listener(mark);
  const ids = new Set(held.map((each) => each.case).filter(Boolean));
  if (mark !== sweptAt && (await sweepCases([...ids]))) sweptAt = mark;
}

/** Gives whether the server has answered for them all. */
async function sweepCases(ids) {
  while (ids.length) {
    const query = new URLSearchParams(ids.splice(0, CASES_AT_ONCE).map((id) => ["id", id]));
    const standings = await ask(`cases?${query}`);
    if (!standings) return false;
    for (const [id, standing] of Object.entries(standings)) {
      if (standing === "gone") dropErased(id);
      // A case that has ended has no tasks, but can still be commented on and revised.
      if (standing === "ended") stored().forEach((draft) => draft.case === id && draft.binding && draft.drop());
    }
  }
  return true;
}

function ask(what) {
  return fetch(`${address}/${what}`).then((response) => response.ok && response.json()).catch(() => null);
}

document.addEventListener("submit", (event) => {
  const drafts = event.target.matches("[data-sign-out]") ? ownDrafts() : [];
  if (!drafts.length) return;
  const agrees = confirm("Signing out discards what you have typed and not sent.");
  if (agrees) drafts.forEach((draft) => draft.drop());
  else event.preventDefault();
});

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
document.addEventListener("visibilitychange", sweep);
setInterval(sweep, SWEEP_MS);
sweep();
