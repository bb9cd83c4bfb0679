"""Screens every row of a dataset file, with no repository at hand."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from harness import diffs
from harness.context.excerpts import with_blank_gaps
from harness.formats.patchbench import GOLD_FILE, TASKS_FILE
from harness.formats.row import GOLD_PATCH_FIELDS, STATEMENT_FIELDS, Row, RowError
from harness.formats.rows import read_rows
from harness.git.tree import Tree
from harness.records import Finding
from harness.screening.leaks import screen_changes, verdict

# SWE-smith's `patch` makes the bug. Its ids read owner__repo.commit.strategy.
_BUG_PATCH_ID = re.compile(r".+__.+\.[0-9a-f]{8}\..+")


@dataclass(frozen=True)
class ScreenedRow:
    id: str
    """The row's place in the file, if it has no id."""
    verdict: Literal["clean", "leak", "error"]
    findings: tuple[Finding, ...] = ()
    error: str = ""


def screen_file(path: Path) -> Iterator[ScreenedRow]:
    """`path` may be an export's folder. Raises PatchmillError if the file as a whole cannot be read."""
    path = path / TASKS_FILE if path.is_dir() else path
    gold = None
    for row in read_rows(path):
        if row.has("issue_text") and not row.has(*GOLD_PATCH_FIELDS):
            gold = _fixes(path.parent / GOLD_FILE) if gold is None else gold
            row = replace(row, fields={**row.fields, **gold.get(row.id, {})})
        try:
            commit = str(row.get("commit") or "") if row.has("gold_patch") else ""
            findings = screen_changes(_statement(row), _fix(row), _start(row), commit=commit)
        except RowError as error:
            yield ScreenedRow(row.id or row.place, "error", error=f"{row.place}: {error}")
        else:
            yield ScreenedRow(row.id or row.place, verdict(findings), findings)


def _fixes(path: Path) -> dict[str, Mapping[str, object]]:
    rows = read_rows(path) if path.is_file() else ()
    return {row.id: {name: row.get(name) for name in ("gold_patch", "commit")} for row in rows if row.id}


def _statement(row: Row) -> str:
    issues = row.get("resolved_issues")
    if row.has(*STATEMENT_FIELDS) or not isinstance(issues, list):
        return row.text(*STATEMENT_FIELDS)
    # Multi-SWE-bench's own title and body are the pull request's, which a solver is not shown.
    parts = (issue.get(name) for issue in issues if isinstance(issue, dict) for name in ("title", "body"))
    return "\n".join(str(part) for part in parts if part)


def _fix(row: Row) -> list[diffs.FileDiff]:
    if row.has("context_files") and not row.has(*GOLD_PATCH_FIELDS):
        raise RowError(f"its fix is not in a {GOLD_FILE} beside this file")
    changes = diffs.parse(row.patch(*GOLD_PATCH_FIELDS))
    if not changes:
        raise RowError("its patch is empty or not a diff, so there is no fix to compare the statement with")
    makes_the_bug = _BUG_PATCH_ID.fullmatch(row.id) and not row.get("test_patch")
    return [diffs.reverse(diff) for diff in changes] if makes_the_bug else changes


def _start(row: Row) -> Tree | None:
    """A context window holds every function that the fix changes, so it can stand in for the repository."""
    files = row.get("context_files")
    if not isinstance(files, list):
        return None
    return {
        str(file.get("path")): with_blank_gaps(file["content"]).encode(errors="replace")
        for file in files
        if isinstance(file, dict) and isinstance(file.get("content"), str)
    }
