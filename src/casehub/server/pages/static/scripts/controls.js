// What single controls of a form need a script for.
//
//   <input list="time-zones">   a time zone. The server's guess, UTC, gives way to the browser's
//   <button data-sign>          flips the sign of the number beside it: a phone's keypad has no minus
//   <input data-enter>          Enter presses the button beside it

const met = new WeakSet();

export function enterZones(card) {
  for (const zone of card.querySelectorAll("[list=time-zones]")) {
    const when = zone.closest("fieldset").querySelector("input");
    if (!met.has(zone) && !when.value) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
    met.add(zone);
    if (!zone.list) listZones();
  }
}

function listZones() {
  const list = Object.assign(document.createElement("datalist"), { id: "time-zones" });
  list.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => new Option(name)));
  document.body.append(list);
}

document.addEventListener("click", ({ target }) => {
  const number = target.closest("[data-sign]")?.parentElement.querySelector("input");
  if (!number) return;
  number.value = number.value.startsWith("-") ? number.value.slice(1) : `-${number.value}`;
  number.dispatchEvent(new Event("input", { bubbles: true }));
  number.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("[data-enter]")) return;
  event.preventDefault();
  event.target.parentElement.querySelector("button").click();
});
