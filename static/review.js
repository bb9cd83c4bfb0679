"use strict";

// The review page: the rubric, the lease, and moving through findings and diffs by key.
const review = document.getElementById("review");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// The rubric. Digits rate the first scale that has no rating, or the one that has the focus.
const scales = all(".scale");
let scaleAt = Math.max(0, scales.findIndex((scale) => !scale.querySelector(":checked")));

function showScales() {
  for (const [index, scale] of scales.entries()) {
    const [best, worst] = [0, 3].map((level) => all("label", scale)[level].title);
    const chosen = scale.querySelector(":checked")?.parentElement.title;
    scale.querySelector("[data-level]").textContent = chosen ?? `${best} … ${worst.toLowerCase()}`;
    scale.classList.toggle("current", index === scaleAt);
  }
}

function rate(level, step) {
  if (step < 0 && !scales[scaleAt].querySelector(":checked")) scaleAt = Math.max(0, scaleAt - 1);
  for (const [each, input] of all("input", scales[scaleAt]).entries()) input.checked = each === level;
  if (step > 0) scaleAt = Math.min(scales.length - 1, scaleAt + 1);
  review.dispatchEvent(new Event("input"));
}

for (const level of [0, 1, 2, 3]) keyActions[level] = () => rate(level, 1);
keyActions.Backspace = () => rate(null, -1);
review.addEventListener("input", showScales);
review.addEventListener("focusin", ({ target }) => {
  if (target.closest(".scale")) scaleAt = scales.indexOf(target.closest(".scale"));
  showScales();
});
showScales();

// A verdict that lacks its reason opens the box, and Enter there sends it.
let wantedVerdict = null;
review.addEventListener("click", (event) => {
  const button = event.target.closest("[name=verdict]");
  const faulty = all(".scale :checked").some((input) => input.value >= 2);
  if (!button || review.reason.value.trim() || (button.value === "accept" && !faulty)) return;
  event.preventDefault();
  wantedVerdict = button;
  review.reason.placeholder = `Give a reason, and press Enter to ${button.value}`;
  review.reason.focus();
});
review.reason.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !wantedVerdict) return;
  event.preventDefault();
  wantedVerdict.click();
});
const usualPlaceholder = review.reason.placeholder;
review.reason.addEventListener("blur", () => {
  wantedVerdict = null;
  review.reason.placeholder = usualPlaceholder;
});

// A tab that is left open must not hold its task for ever.
const IDLE_MS = 10 * 60_000;
let lastActive = Date.now();
for (const name of ["keydown", "pointerdown", "wheel"]) addEventListener(name, () => (lastActive = Date.now()), { passive: true });
setInterval(() => {
  if (!document.hidden && Date.now() - lastActive < IDLE_MS) htmx.trigger("#lease", "renew");
}, 60_000);

// One cursor, on a finding or in a diff. It is kept by id where the element gets replaced.
let cursor = null;
let findingId = null;

function moveTo(element, block = "nearest") {
  if (!element) return;
  cursor?.classList.remove("cursor");
  cursor = element;
  cursor.classList.add("cursor");
  findingId = element.matches(".finding") ? element.id : findingId;
  if (element.matches(".finding, summary")) element.focus({ preventScroll: true });
  else document.activeElement.blur();
  element.scrollIntoView({ block });
}

function step(selector, forwards, block) {
  const shown = all(selector).filter((each) => each.matches("summary") || !each.closest("details:not([open])"));
  const from = cursor?.isConnected ? cursor : null;
  const side = forwards ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = (each) => from?.compareDocumentPosition(each) & side;
  const next = (forwards ? shown : shown.reverse()).find(beyond);
  const elsewhere = !from || from.matches(".finding") !== selector.includes("finding");
  moveTo(next ?? (elsewhere ? shown[0] : null), block);
}

const FILES = "#patches .file > summary";
const FOLDED = "#patches .file:not([open]) > summary";
const currentFinding = () => document.getElementById(findingId) ?? document.querySelector("#statement .finding");

function rule(key) {
  moveTo(currentFinding());
  currentFinding()?.querySelector(`[data-ruling=${key}]`)?.click();
}

function goToLine(link) {
  const { path, side, line } = link.dataset;
  const file = all(`${link.hash} .file`).find((each) => each.dataset.path === path);
  if (!file) return;
  const show = () => moveTo(file.querySelector(`[data-${side}="${line}"]`)?.parentElement ?? file.firstElementChild, "center");
  if (!file.querySelector(".diff")) file.addEventListener("htmx:afterSettle", show, { once: true });
  file.open = true;
  show();
}

function visit(element, focused = element) {
  element?.scrollIntoView({ block: "start" });
  focused?.focus({ preventScroll: true });
}

Object.assign(keyActions, {
  j: () => step(`#patches tr:has(.code), ${FOLDED}`, true),
  k: () => step(`#patches tr:has(.code), ${FOLDED}`, false),
  n: () => step(`#patches .hunk, ${FOLDED}`, true, "start"),
  p: () => step(`#patches .hunk, ${FOLDED}`, false, "start"),
  "]": () => step(FILES, true, "start"),
  "[": () => step(FILES, false, "start"),
  o: () => {
    const summary = cursor?.closest(".file")?.firstElementChild;
    moveTo(summary);
    summary?.click();
  },
  f: () => step("#statement .finding", true),
  F: () => step("#statement .finding", false),
  y: () => rule("y"),
  d: () => rule("d"),
  g: () => currentFinding()?.querySelector(".given")?.click(),
  h: () => document.getElementById("statement").focus(),
  t: () => visit(document.getElementById("tests"), document.querySelector("#tests a.result")),
  w: () => {
    const context = document.getElementById("context");
    context.open = !context.open;
    visit(context, context.firstElementChild);
  },
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("#statement .given");
  if (!link) return;
  event.preventDefault();
  goToLine(link);
});

document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id === "context" || target.parentElement?.id === "context") visit(document.getElementById("context"), null);
  if (cursor?.matches(".finding") && !cursor.isConnected) moveTo(document.getElementById(findingId));
});

// After a ruling or a mark here, `u` would seem to take that back, and not the verdict on the task before.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.pathInfo.requestPath.includes("/findings/")) document.querySelector(".undo")?.remove();
});
