"""A model's opinion of what a statement gives away. Nothing that it says of the text or the fix is taken on trust."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from harness import diffs
from harness.llm.client import Model, quoted
from harness.records import Finding, printable

_LONGEST_STATEMENT = 24_000
_LONGEST_FIX = 30_000
_LONGEST_LINE = 300
_LONGEST_REASON = 300

_INSTRUCTIONS = """\
You check coding tasks. A solver is shown the STATEMENT and the repository, and must find and mend the fault. \
The solver is never shown the FIX. List the passages of the STATEMENT that give the FIX away.

Kinds:
- function: it names, or describes beyond doubt, a function that the fix changes.
- line: it quotes or locates a line that the fix changes, as a stack frame or a line number does.
- solution: it gives the fix's code, or the steps of the fix in words.
- pointer: it refers to the commit or pull request that holds the fix, or names a hidden test.
- file: it names a file that the fix changes.

Severity is "leak" if the passage spares the solver the search for the fault or the design of the fix. It is "hint" \
if it only narrows the search, as a public function does that an example merely calls, or a new name that the solver \
must use. Symptoms, inputs and the wanted behaviour are not findings. If there are none, give an empty list.

"quote" is the shortest passage that shows it, copied exactly from the STATEMENT. "reason" is one sentence. If it \
gives away one line, set "path", "side" and "line" from that line's label in the FIX, such as "old 12". Otherwise \
use "", "" and 0."""


class Claim(BaseModel):
    quote: str
    kind: Literal["function", "line", "solution", "pointer", "file"]
    severity: Literal["leak", "hint"]
    reason: str
    path: str | None = None
    side: str | None = None
    line: int | None = None


class Opinion(BaseModel):
    findings: list[Claim]


def judge(model: Model, statement: str, gold_patch: bytes) -> tuple[Finding, ...]:
    """The findings whose quotes are in the statement, in the order of the text. Raises ModelError."""
    return judge_changes(model, statement, diffs.parse(gold_patch))


def judge_changes(model: Model, statement: str, changes: Sequence[diffs.FileDiff]) -> tuple[Finding, ...]:
    """As `judge`, for a patch that is already parsed."""
    if not (statement.strip() and changes):
        return ()
    prompt = quoted("STATEMENT", statement, _LONGEST_STATEMENT) + quoted("FIX", _labelled(changes), _LONGEST_FIX)
    found: dict[tuple[int, int, str], Finding] = {}
    claims = model.ask(_INSTRUCTIONS, prompt, Opinion).findings
    for claim in sorted(claims, key=lambda each: each.severity != "leak"):
        # Every occurrence, or redacting the first would leave the leak in place.
        for match in _occurrences(claim.quote, statement):
            reason = printable(" ".join(claim.reason.split())[:_LONGEST_REASON]) or "the model gave no reason"
            severity = "hint" if claim.kind == "file" else claim.severity
            finding = Finding(claim.kind, match.start(), match.end(), match[0], reason, severity)
            found.setdefault((*match.span(), claim.kind), _with_line(finding, claim, changes))
    return tuple(found[key] for key in sorted(found))


def _labelled(changes: Sequence[diffs.FileDiff]) -> str:
    """Models miscount from a hunk's header, so each changed line has its number beside it."""
    shown = []
    # Smallest first, so that a lock file does not crowd out the fix.
    for diff in sorted(changes, key=lambda each: each.added + each.removed):
        shown.append(f"path: {diff.path}")
        for hunk in diff.hunks:
            shown.append(f"@@ {hunk.heading}")
            for line in hunk.lines:
                label = {"added": f"new {line.new_number} +", "removed": f"old {line.old_number} -"}.get(line.kind, "")
                shown.append(f"{label:>11} {line.text[:_LONGEST_LINE]}")
    return "\n".join(shown)


def _occurrences(quote: str, statement: str) -> list[re.Match[str]]:
    if not re.search(r"\w", quote) or len(quote) > 2 * len(statement):
        return []
    # A quote of `get` is not found in "target". Only ASCII counts, since some scripts put no space between words.
    pattern = r"\s*".join(map(re.escape, "".join(quote.split())))
    before = r"(?<![A-Za-z0-9])" if re.match(r"\s*[A-Za-z0-9]", quote) else ""
    after = r"(?![A-Za-z0-9])" if re.search(r"[A-Za-z0-9]\Z", quote.rstrip()) else ""
    return list(re.finditer(before + pattern + after, statement))


def _with_line(finding: Finding, claim: Claim, changes: Sequence[diffs.FileDiff]) -> Finding:
    """Fills in the line that the model names, if the fix does change it."""
    for diff in changes:
        if claim.path and claim.path in (diff.old_path, diff.new_path):
            for line in (line for hunk in diff.hunks for line in hunk.lines if line.kind != "context"):
                side: Literal["old", "new"] = "new" if line.kind == "added" else "old"
                number = line.new_number or line.old_number or 0
                if (side, number) == (claim.side, claim.line):
                    return replace(finding, path=printable(diff.path), side=side, line=number, code=line.text.strip())
    return finding
