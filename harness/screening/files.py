"""Screens every row of a dataset file, with no repository at hand."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from harness import diffs
from harness.context.excerpts import with_blank_gaps
from harness.formats.patchbench import GOLD_FILE, TASKS_FILE
from harness.formats.published import Published
from harness.formats.readers import featurebench, multiswebench, swesmith
from harness.formats.readers.cells import test_ids
from harness.formats.row import GOLD_PATCH_FIELDS, STATEMENT_FIELDS, Row, RowError
from harness.formats.rows import LARGEST_ROW, read_rows
from harness.git.tree import Tree
from harness.llm.client import Model
from harness.llm.errors import ModelError
from harness.records import Finding
from harness.screening.judge import judge_changes
from harness.screening.leaks import screen_changes, verdict
from harness.screening.pointers import Pointers

# SWE-bench's ids, and those of its successors, end in the number of the fixing pull request.
_PULL_REQUEST_ID = re.compile(r"[\w.-]{1,100}__[\w.-]{1,100}-(\d{1,9})")
_GOLD_FIELDS = ("gold_patch", "commit", "test_patch", "fail_to_pass")


@dataclass(frozen=True)
class ScreenedRow:
    id: str
    """The row's place in the file, if it has no id."""
    verdict: Literal["clean", "leak", "error"]
    findings: tuple[Finding, ...] = ()
    error: str = ""
    judged: tuple[Finding, ...] = ()
    """A model's findings, which the verdict counts too."""


def screen_file(path: Path, model: Model | None = None) -> Iterator[ScreenedRow]:
    """`path` may be an export's folder. Raises PatchmillError if the file or the model fails as a whole."""
    path = path / TASKS_FILE if path.is_dir() else path
    gold = None
    for row in read_rows(path, LARGEST_ROW):
        if row.has("adapter"):
            row = featurebench.flattened(row)
        if row.has("issue_text") and not row.has(*GOLD_PATCH_FIELDS):
            gold = _fixes(path.parent / GOLD_FILE) if gold is None else gold
            row = replace(row, fields={**row.fields, **gold.get(row.id, {})})
        try:
            statement, fix = _statement(row), _fix(row)
            findings = screen_changes(statement, fix, _start(row), _pointers(row))
            judged = judge_changes(model, statement, fix) if model else ()
        except ModelError as error:
            raise ModelError(f"Stopped at {row.id or row.place}. {error}") from None
        except RowError as error:
            yield ScreenedRow(row.id or row.place, "error", error=f"{row.place}: {error}")
        else:
            yield ScreenedRow(row.id or row.place, verdict(findings + judged), findings, judged=judged)


def _fixes(path: Path) -> dict[str, Mapping[str, object]]:
    rows = read_rows(path) if path.is_file() else ()
    return {row.id: {name: row.get(name) for name in _GOLD_FIELDS} for row in rows if row.id}


def screen_published(task: Published, row: Row) -> tuple[Finding, ...]:
    """As `screen_file` would, for a row that has been read as a task."""
    candidate = task.candidate
    number = pull_request_of(task.earlier_id or task.source_id, task.fields.get("pull_number"))
    pointers = Pointers(candidate.commit, number, diffs.parse(candidate.test_patch), task.claim.fail_to_pass)
    return screen_changes(candidate.statement, diffs.parse(candidate.gold_patch), _start(row), pointers)


def pull_request_of(row_id: str, stated: object) -> int | None:
    in_id = _PULL_REQUEST_ID.fullmatch(row_id)
    number = str(stated or (in_id[1] if in_id else ""))
    return int(number) if re.fullmatch(r"\d{1,9}", number) else None


def _statement(row: Row) -> str:
    if row.has(*STATEMENT_FIELDS) or not multiswebench.matches(row):
        return row.text(*STATEMENT_FIELDS)
    return multiswebench.statement(row)


def _fix(row: Row) -> list[diffs.FileDiff]:
    if row.has("context_files") and not row.has(*GOLD_PATCH_FIELDS):
        raise RowError(f"its fix is not in a {GOLD_FILE} beside this file")
    changes = diffs.parse(row.patch(*GOLD_PATCH_FIELDS))
    if not changes:
        raise RowError("its patch is empty or not a diff, so there is no fix to compare the statement with")
    makes_the_bug = swesmith.matches(row) or featurebench.matches(row)
    return [diffs.reverse(diff) for diff in changes] if makes_the_bug else changes


def _pointers(row: Row) -> Pointers:
    """A field that cannot be read is left out, since the row can be screened without it."""
    test_patch = row.patch("test_patch") if isinstance(row.get("test_patch"), str | bytes) else b""
    return Pointers(
        commit=str(row.get("commit") or "") if row.has("gold_patch") else "",
        pull_request=pull_request_of(row.id, row.get("pull_number")),
        test_changes=diffs.parse(test_patch),
        fail_to_pass=_failing(row),
    )


def _failing(row: Row) -> list[str]:
    names = ("fail_to_pass", "f2p_tests", "s2p_tests", "n2p_tests")
    try:
        return [test for name in names for test in test_ids(row.get(name), name)]
    except RowError:
        return []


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
