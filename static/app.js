"use strict";

const toast = document.getElementById("toast");
let failedElement = null;
let pointerIsDown = false;

function showError(message, element) {
  toast.firstElementChild.textContent = message;
  toast.hidden = false;
  failedElement = element;
}

toast.lastElementChild.addEventListener("click", () => (toast.hidden = true));

// htmx drops an error response unless something shows it.
document.addEventListener("htmx:responseError", ({ detail: { xhr, elt } }) => {
  const inWords = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showError(inWords ? xhr.responseText : `The server answered with error ${xhr.status}.`, elt);
});

document.addEventListener("htmx:sendError", ({ detail }) => {
  showError("The server cannot be reached. Is patchmill still running?", detail.elt);
});

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.elt === failedElement && detail.elt.id !== "live") toast.hidden = true;
});

document.addEventListener("pointerdown", () => (pointerIsDown = true));
for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
  document.addEventListener(name, () => (pointerIsDown = false));
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "live" || detail.isError) return;
  if (failedElement === detail.target) toast.hidden = true;
  // Replacing the region now would swallow a click or a selection. The next poll catches up.
  const selection = getSelection();
  const selecting = !selection.isCollapsed && detail.target.contains(selection.anchorNode);
  if (pointerIsDown || selecting) detail.shouldSwap = false;
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-select] select")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
});

// Text that was typed and not saved is lost neither to a link nor to a button that replaces it.
let unsaved = false;
document.addEventListener("input", ({ target }) => (unsaved ||= target.matches("[data-guarded]")));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

document.addEventListener("submit", (event) => {
  const replacing = unsaved && event.submitter?.matches("[data-replaces]") && "Replace the text that you typed?";
  const question = replacing || event.target.querySelector("[data-confirm]:checked")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  else unsaved = false;
});
