// Keeps what is typed into a case's own forms, such as a comment, as a draft until it is accepted.
//
//   <form id="…" data-about="…">    such a form, and the id of its case

import { dropDraft, keepDraft, ownDrafts } from "./drafts.js";

const nameOf = (form) => `${form.dataset.about} ${form.id}`;

function save(form) {
  const changed = [...form.querySelectorAll("input, textarea")].filter((each) => each.value !== each.defaultValue);
  const fields = Object.fromEntries(changed.map(({ name, value }) => [name, value]));
  if (changed.length) keepDraft({ form: nameOf(form), case: form.dataset.about }, fields);
  else dropDraft(nameOf(form));
}

function restore(form) {
  const draft = ownDrafts().find((each) => each.form === nameOf(form));
  if (!draft) return;
  for (const control of form.querySelectorAll("input, textarea")) {
    const isUntouched = control.value === control.defaultValue;
    if (isUntouched && Object.hasOwn(draft.fields, control.name)) control.value = draft.fields[control.name];
  }
  form.closest("details")?.setAttribute("open", "");
}

document.addEventListener("input", ({ target }) => target.form?.dataset.about && save(target.form));
document.addEventListener("reset", ({ target }) => target.dataset.about && dropDraft(nameOf(target)));
document.querySelectorAll("form[data-about]").forEach(restore);
