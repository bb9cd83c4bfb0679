"use strict";

// Turns a selection into offsets. They count code points, as the server does, and not JavaScript's UTF-16 units.
const marking = document.getElementById("marking");
const markForm = marking.querySelector("form");
const markError = marking.querySelector("[data-error]");
const codePoints = (text) => [...text];
const elementOf = (node) => (node.nodeType === Node.ELEMENT_NODE ? node : node.parentElement);

function offsetIn(holder, node, offset) {
  const before = new Range();
  before.setStart(holder, 0);
  before.setEnd(node, offset);
  return codePoints(before.toString()).length;
}

// A selection may run past the holder, as one made by a triple click does.
function partOf(holder, range) {
  const text = codePoints(holder.textContent);
  const start = holder.contains(range.startContainer) ? offsetIn(holder, range.startContainer, range.startOffset) : 0;
  const end = holder.contains(range.endContainer) ? offsetIn(holder, range.endContainer, range.endOffset) : text.length;
  return { start, end, text: text.slice(start, end).join("") };
}

function inPatch(first, range) {
  const side = first.dataset.old ? "old" : "new";
  const line = Number(first.dataset[side]);
  const file = first.closest(".file");
  const { start, text } = partOf(first, range);
  const lines = [text];
  for (let cell; (cell = file.querySelector(`[data-${side}="${line + lines.length}"]`)) && range.intersectsNode(cell); ) {
    lines.push(partOf(cell, range).text);
  }
  const whole = lines.join("\n");
  const place = { target: file.closest("[data-patch]").dataset.patch, path: file.dataset.path, side, line };
  return { ...place, start, end: start + codePoints(whole).length, text: whole };
}

function chosenSpan() {
  const selection = getSelection();
  const statement = document.getElementById("statement-text");
  let range = selection.isCollapsed ? null : selection.getRangeAt(0);
  if (range && statement && range.intersectsNode(statement)) return { target: "statement", ...partOf(statement, range) };
  const cells = "[data-patch=gold] .code, [data-patch=test] .code";
  let first = range && elementOf(range.startContainer).closest(cells);
  if (!first && (first = [...(document.querySelector("tr.cursor")?.querySelectorAll(cells) ?? [])].pop())) {
    range = new Range();
    range.selectNodeContents(first);
  }
  return first ? inPatch(first, range) : { target: "statement" };
}

// Pressing the button must not clear the selection.
document.addEventListener("mousedown", (event) => event.target.closest("[data-marks]") && event.preventDefault());

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-marks]")) return;
  const span = chosenSpan();
  markForm.reset();
  for (const name of ["target", "path", "side", "line", "start", "end", "text"]) markForm.elements[name].value = span[name] ?? "";
  markForm.elements.kind.value = span.target === "statement" ? "solution" : "note";
  marking.querySelector("[data-where]").textContent = span.target === "statement" ? "statement" : `${span.target} patch`;
  markError.hidden = true;
  marking.showModal();
  markForm.elements[span.text ? "kind" : "text"].focus();
});

// Typed text is looked for by the server.
markForm.elements.text.addEventListener("input", () => (markForm.elements.start.value = markForm.elements.end.value = ""));

markForm.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("textarea, select")) return;
  event.preventDefault();
  markForm.requestSubmit();
});

markForm.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && marking.close());
markForm.addEventListener("htmx:responseError", (event) => {
  event.stopPropagation();
  markError.textContent = event.detail.xhr.responseText;
  markError.hidden = false;
});
