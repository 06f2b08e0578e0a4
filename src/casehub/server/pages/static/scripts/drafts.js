// What a person has typed and not sent, kept in their browser under their tenant and id.
//
// A task's draft outlives the tab and the session. It goes when the task is answered, when its case
// ends or is erased, when its author signs out, or after a week. The draft of a new case belongs to
// no case yet, so no erasure could find it, and it lasts only as long as its tab.
//
//   <body data-person="…" data-tenant="…" data-drafts="…">    who is here, and where to ask of cases

const PREFIX = "casehub draft ";
const LIFE_MS = 7 * 24 * 3600 * 1000;
const SWEEP_MS = 10_000;
const CASES_AT_ONCE = 50;

const { person, tenant, drafts: address } = document.body.dataset;
const listeners = [];
const unsaved = new Set();

/** `about` has the `form` that it is for, its `case` if it has one, and a task's `binding`. */
export function keepDraft(about, fields) {
  const draft = { form: about.form, case: about.case, binding: about.binding, fields };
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
  const shown = [...document.querySelectorAll("article[data-case]")].map((card) => card.dataset);
  const ids = [...new Set([...stored(), ...shown].map((each) => each.case).filter(Boolean))];
  while (ids.length) {
    const query = new URLSearchParams(ids.splice(0, CASES_AT_ONCE).map((id) => ["id", id]));
    const response = await fetch(`${address}?${query}`).catch(() => null);
    if (!response?.ok) return;
    for (const [id, standing] of Object.entries(await response.json())) {
      if (standing === "gone") dropErased(id);
      // A case that has ended has no tasks, but can still be commented on and revised.
      if (standing === "ended") stored().forEach((draft) => draft.case === id && draft.binding && draft.drop());
    }
  }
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
