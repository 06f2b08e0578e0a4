// Asking the server for a page, and showing what it says.

/** The response, and its body as a document. Rejects if the server does not answer. */
export async function fetchPage(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { response, page };
}

/** Why the server refused, as the page that it sent puts it. */
export function causeIn(page) {
  return page.querySelector("[data-error]:not([hidden])")?.textContent ?? "";
}

/** Show `text` in `element`, or hide the element if there is none. */
export function tell(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

const NOTICE_MS = 6000;
let noticeEnds = null;

/** Say for a few seconds that something has been done. */
export function announce(text) {
  const notice = document.querySelector("#notice");
  notice.textContent = text;
  clearTimeout(noticeEnds);
  noticeEnds = setTimeout(() => (notice.textContent = ""), NOTICE_MS);
}
