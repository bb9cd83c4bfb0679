"""The leak screen: does a statement name a function or line that the fix changes, or hold its code?"""

from collections.abc import Iterable, Sequence
from typing import Literal

from harness import diffs
from harness.git.tree import Tree
from harness.records import Finding
from harness.screening.advice import advice_findings, substitute_findings
from harness.screening.code import code_findings, literal_findings
from harness.screening.fix import changed_files
from harness.screening.names import name_findings
from harness.screening.places import file_findings, line_number_findings
from harness.screening.pointers import Pointers, pointer_findings
from harness.screening.rewording import diff_findings, renamed_findings
from harness.screening.statement import Statement

_FILE_RULES = (
    name_findings,
    code_findings,
    literal_findings,
    renamed_findings,
    diff_findings,
    advice_findings,
    substitute_findings,
)


def screen(
    statement: str,
    gold_patch: bytes,
    start: Tree | None = None,
    *,
    commit: str = "",
    pull_request: int | None = None,
    test_patch: bytes = b"",
    fail_to_pass: Sequence[str] = (),
) -> tuple[Finding, ...]:
    """The findings in the order of the text. Those of different kinds can overlap.

    Without `start`, the starting state, a changed function is known only if the patch shows its name.
    """
    pointers = Pointers(commit, pull_request, diffs.parse(test_patch), fail_to_pass)
    return screen_changes(statement, diffs.parse(gold_patch), start, pointers)


def screen_changes(
    statement: str, changes: Sequence[diffs.FileDiff], start: Tree | None, pointers: Pointers
) -> tuple[Finding, ...]:
    """As `screen`, for a patch that is already parsed."""
    text = Statement(statement)
    files = changed_files(changes, start)
    findings = [
        *pointer_findings(text, pointers),
        *line_number_findings(text, files),
        *file_findings(text, files),
    ]
    for file in files:
        findings += [finding for rule in _FILE_RULES for finding in rule(text, file)]
    return _without_repeats(findings)


def verdict(findings: Iterable[Finding]) -> Literal["clean", "leak"]:
    return "leak" if any(finding.severity == "leak" for finding in findings) else "clean"


def _without_repeats(findings: list[Finding]) -> tuple[Finding, ...]:
    """Drops a finding that lies inside another of its kind, unless it is a leak inside a hint."""
    kept = []
    reached: dict[tuple[str, str], int] = {}
    for finding in sorted(findings, key=lambda each: (each.start, -each.end, each.severity != "leak")):
        if finding.end > max(reached.get((finding.kind, severity), 0) for severity in ("leak", finding.severity)):
            reached[finding.kind, finding.severity] = finding.end
            kept.append(finding)
    return tuple(kept)
