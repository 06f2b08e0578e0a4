// Sends a form without leaving the page. A refusal is shown in the `data-error` of the form's card.
//
//   <form data-in-place>        such a form
//   <form data-done="Sent.">    announce this once it is accepted

import { refresh } from "./live.js";
import { announce, causeIn, fetchPage, tell } from "./pages.js";

const SIGNED_OUT = "You are signed out. Sign in again in another tab, then reload.";

async function submitInPlace(form, submitter) {
  const card = form.closest(".card");
  const alert = card.querySelector("[data-error]");
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(form, submitter));
  const answer = await fetchPage(form.action, { method: "POST", body }).catch(() => null);
  card.ariaBusy = null;
  if (!answer) {
    tell(alert, "The server did not answer. Look at the case before you try again.");
  } else if (answer.response.redirected) {
    tell(alert, "");
    accept(form);
  } else {
    tell(alert, causeIn(answer.page) || SIGNED_OUT);
    alert.scrollIntoView({ block: "nearest" });
  }
}

function accept(form) {
  if (form.dataset.done) announce(form.dataset.done);
  form.reset();
  form.closest("details")?.removeAttribute("open");
  refresh();
}

document.addEventListener("submit", (event) => {
  if (!("inPlace" in event.target.dataset) || event.defaultPrevented) return;
  event.preventDefault();
  submitInPlace(event.target, event.submitter);
});
