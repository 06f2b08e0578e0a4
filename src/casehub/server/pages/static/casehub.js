// Keeps a page live: fetches it again when something may have changed, and swaps the parts marked
// `data-live`. A task's form is never swapped, so nobody answers a question that they have not seen.

const main = document.querySelector("main");
const connection = document.querySelector("#connection");
const served = new Map([...liveParts(document)].map((part) => [part.id, part.innerHTML]));
const answered = new Set();
let stream = null;
let refreshing = false;
let outdated = false;

function liveParts(page) {
  return page.querySelectorAll("[data-live]");
}

function tell(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

async function parsed(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function refresh() {
  outdated = true;
  if (refreshing || document.hidden) return;
  refreshing = true;
  while (outdated) {
    outdated = false;
    await load();
    // A busy case costs a few pages a second, however many events it has.
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
  refreshing = false;
}

async function load() {
  try {
    const response = await fetch(main.dataset.source ?? location.href);
    if (response.status === 401) return location.assign(location.pathname + location.search);
    const page = await parsed(response);
    if (!response.ok) return tell(connection, page.querySelector("[data-error]").textContent);
    tell(connection, "");
    liveParts(page).forEach(swap);
    reconcileTasks(page);
  } catch {
    tell(connection, "The server does not answer. What you see may be out of date.");
  }
}

// What a person has opened, typed, scrolled or focused stays as it is.
function swap(fresh) {
  const part = document.getElementById(fresh.id);
  if (!part || served.get(fresh.id) === fresh.innerHTML) return;
  served.set(fresh.id, fresh.innerHTML);
  const focused = part.contains(document.activeElement) ? document.activeElement.id : "";
  const before = [...part.querySelectorAll("[id]")].map((old) => [old, old.scrollLeft]);
  part.replaceChildren(...fresh.childNodes);
  for (const [old, scrolled] of before) {
    const element = document.getElementById(old.id);
    if (!element) continue;
    if (old.matches("details")) element.open = old.open;
    if (old.matches("input, textarea")) element.value = old.value;
    element.scrollLeft = scrolled;
  }
  if (part.dataset.current) {
    for (const link of part.querySelectorAll("a")) {
      link.ariaCurrent = link.id === part.dataset.current ? "true" : null;
    }
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// A task that has closed stays in its place, with what was typed. New ones come below it.
function reconcileTasks(page) {
  const list = document.querySelector("[data-tasks]");
  if (!list) return;
  for (const task of list.querySelectorAll("[data-task]:not(.closed, [aria-busy])")) {
    if (page.getElementById(task.id)) continue;
    task.classList.add("closed");
    task.querySelectorAll("button").forEach((button) => (button.disabled = true));
    tell(task.querySelector("[data-error]"), "This task has closed: it was answered or withdrawn.");
  }
  for (const task of page.querySelectorAll("[data-task]")) {
    if (!document.getElementById(task.id) && !answered.has(task.id)) list.append(task);
  }
}

async function submitInPlace(form, submitter) {
  const card = form.closest(".card");
  const alert = card.querySelector("[data-error]");
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const response = await fetch(form.action, { method: "POST", body });
    if (response.redirected) {
      tell(alert, "");
      if (form.dataset.inPlace === "errors") return location.assign(response.url);
      accept(form, card);
    } else {
      const cause = (await parsed(response)).querySelector("[data-error]").textContent;
      tell(alert, cause || "You are signed out. Sign in again in another tab, then reload.");
    }
  } catch {
    tell(alert, "The server did not answer. Look at the case before you try again.");
  } finally {
    card.ariaBusy = null;
  }
}

function accept(form, card) {
  if ("task" in card.dataset) {
    answered.add(card.id);
    card.remove();
    document.querySelector("#why").focus({ preventScroll: true });
  } else {
    // The form may have been swapped for its like meanwhile.
    const shown = document.querySelector(`form[action="${form.getAttribute("action")}"]`);
    shown?.reset();
    shown?.closest("details")?.removeAttribute("open");
  }
  refresh();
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

// By the second click of a double click, the next task may lie under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-task] button")) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.inPlace) return;
  event.preventDefault();
  submitInPlace(event.target, event.submitter);
});

if (main.dataset.poll) {
  setInterval(refresh, 1000 * main.dataset.poll);
  document.addEventListener("visibilitychange", () => {
    listen();
    refresh();
  });
  listen();
}
