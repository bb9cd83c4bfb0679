"use strict";

// An element with `data-key` is pressed or focused by that key. Other scripts add actions to `keyActions`.
const keyActions = {};

function isTyping(element) {
  // The focus can linger for a moment in a dialog that has closed.
  return element.matches("textarea, select, input:not([type=radio], [type=checkbox])") && !element.closest("dialog");
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // AltGr, which some layouts need for brackets, is reported as Control with Alt.
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  if (event.isComposing || (event.altKey && !event.ctrlKey) || document.querySelector("dialog[open]")) return;
  if (isTyping(target) && !control) {
    if (key === "Escape") target.blur();
    return;
  }
  if (key === "Enter" && !control && target.matches("a, button, summary, input")) return;
  const name = control ? `Control+${key}` : key;
  const element = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === name);
  if (!element && !keyActions[name]) return;
  event.preventDefault();
  if (keyActions[name]) keyActions[name]();
  else if (isTyping(element)) element.focus();
  else if (!event.repeat) element.click(); // A key that is held down must not decide on one task after another.
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
  if (target.matches("[data-tick-all]")) {
    for (const box of target.form.querySelectorAll("[name=tasks]")) box.checked = target.checked;
  }
});
