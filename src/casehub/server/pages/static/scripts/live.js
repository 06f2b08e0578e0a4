// Keeps a page current: fetches it again when something may have changed, and updates its parts.
//
//   <main data-poll="5">       fetch it every five seconds
//   <main data-stream="…">     and at each event of this stream
//   <main data-source="…">     from this address, and not the page's own
//   <main data-erased>         what it is about has been erased: a page that lacked this is reloaded

import { causeIn, fetchPage, tell } from "./pages.js";
import { updateParts } from "./parts.js";

// A busy case costs a few pages a second, however many events it has.
const PAUSE_MS = 250;
// The person may no longer see the page, or what it shows is no more.
const GONE = [401, 403, 404];

const main = document.querySelector("main");
const connection = document.querySelector("#connection");
const listeners = [];
let stream = null;
let refreshing = false;
let outdated = false;

/** Call `listener` with each fresh copy of the page, once the live parts have been updated. */
export function onFreshPage(listener) {
  listeners.push(listener);
}

export async function refresh() {
  outdated = true;
  if (refreshing || document.hidden) return;
  refreshing = true;
  while (outdated) {
    outdated = false;
    await load();
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  refreshing = false;
}

async function load() {
  const answer = await fetchPage(main.dataset.source ?? location.href).catch(() => null);
  if (GONE.includes(answer?.response.status)) return startOver();
  if (!answer?.response.ok) {
    const cause = answer && causeIn(answer.page);
    return tell(connection, cause || "The server does not answer. What you see may be out of date.");
  }
  tell(connection, "");
  updateParts(answer.page);
  for (const listener of listeners) listener(answer.page);
  if (isErased(answer.page) && !isErased(document)) startOver();
}

function isErased(page) {
  return page.querySelector("main").hasAttribute("data-erased");
}

// Only a new page is sure to hold nothing of the old. A reload could send a form again.
function startOver() {
  history.replaceState(null, "", location.pathname + location.search);
  location.replace(location.href);
}

// Browsers allow a host six connections, so a hidden tab gives its stream back.
function listen() {
  stream?.close();
  if (document.hidden || !main.dataset.stream) return;
  stream = new EventSource(main.dataset.stream);
  stream.onmessage = stream.onerror = refresh;
  stream.addEventListener("end", () => {
    delete main.dataset.stream;
    stream.close();
  });
}

if (main.dataset.poll) {
  setInterval(refresh, 1000 * main.dataset.poll);
  document.addEventListener("visibilitychange", () => {
    listen();
    refresh();
  });
  listen();
}
