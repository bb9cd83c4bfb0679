"""The rows of the native dataset: tasks.jsonl for solvers, and gold.jsonl for the harness."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import serialise
from harness.context import ContextFile
from harness.errors import PatchmillError
from harness.formats import patchbench_card
from harness.formats.published import Claim
from harness.formats.row import Row, RowError
from harness.formats.rows import read_rows
from harness.records import Candidate, Evidence, Gold, Recipe, Setup

FORMAT_VERSION = 1
TASKS_FILE = "tasks.jsonl"
GOLD_FILE = "gold.jsonl"
CARD_FILE = "README.md"
DATA_FILES = (GOLD_FILE, "gold.parquet", TASKS_FILE, "tasks.parquet")

_PATCHES = ("gold_patch", "test_patch", "bug_patch")
_EVIDENCE = ("fail_to_pass", "pass_to_pass", "dragged_down", "flaky", "broken", "targets", "labels", "still_failing")
_LABELS = ("source", "origin", "start_tree", "statement_origin", "source_id")
_SURROGATE = re.compile("[\ud800-\udfff]")
# What the first exports lack.
_ADDED_LATER = {
    **dict.fromkeys(["origin", "start_tree", "source_id"], ""),
    **dict.fromkeys(["set_aside", "source_tests", "source_fields"], "{}"),
    "still_failing": (),
    "statement_origin": "commit",
}


@dataclass(frozen=True)
class GoldRow:
    id: str
    repo: str
    gold: Gold
    source: str = "real"
    origin: str = ""
    start_tree: str = ""
    """git's hash of the starting state."""
    statement_origin: str = "commit"
    source_id: str = ""
    """With `claim` and `fields`: what an imported task's row held."""
    claim: Claim = field(default_factory=Claim)
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Extras:
    """What is written beside a GoldRow, and never read back."""

    context_files: Sequence[ContextFile] = ()
    buggy_files: Sequence[str] = ()
    test_files: Sequence[ContextFile] = ()
    test_cmds: Sequence[str] = ()
    env_setup_cmds: Sequence[str] = ()
    reviewed: bool = False
    accepted_by: str = ""


def lines(task: GoldRow, extras: Extras) -> tuple[bytes, bytes]:
    """Its line of each file, the public one first. Raises PatchmillError if a patch is not UTF-8."""
    public, private = _loadable(_task_fields(task, extras)), _gold_fields(task, extras)
    return json.dumps(public).encode() + b"\n", json.dumps(private).encode() + b"\n"


def read_gold(directory: Path) -> Iterator[GoldRow]:
    """Raises PatchmillError if the folder is not an export, is damaged, or is of a later format."""
    path = directory / GOLD_FILE
    if not path.is_file():
        raise PatchmillError(
            f"{directory} has no {GOLD_FILE}. Give a folder that `patchmill export` wrote in the format patchbench."
        )
    for row in read_rows(path) if path.stat().st_size else ():
        try:
            yield gold_row(row)
        except RowError as error:
            raise PatchmillError(f"Cannot use {row.place} of {path}: {error}. Export it again.") from error


def gold_row(row: Row) -> GoldRow:
    """Raises RowError, or PatchmillError for a row of a later format."""
    try:
        return _read_gold_row(row)
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:300]
        raise RowError(cause) from error


def _task_fields(task: GoldRow, extras: Extras) -> dict[str, Any]:
    candidate = task.gold.candidate
    return {
        "id": task.id,
        "language": candidate.language,
        "source": task.source,
        "origin": task.origin,
        "repo": task.repo,
        "base_commit": candidate.base_commit,
        "issue_text": candidate.statement,
        "context_files": [{"path": file.path, "content": file.content} for file in extras.context_files],
        "buggy_files": list(extras.buggy_files),
        "test_files": [{"path": file.path, "content": file.content} for file in extras.test_files],
        "test_cmds": list(extras.test_cmds),
    }


def _gold_fields(task: GoldRow, extras: Extras) -> dict[str, Any]:
    candidate, setup, evidence = task.gold.candidate, task.gold.setup, task.gold.evidence
    objects = {
        "recipe": serialise.dump(setup.recipe),
        "locks": dict(setup.locks),
        "set_aside": dict(evidence.set_aside),
        "source_tests": asdict(task.claim) if task.claim != Claim() else {},
        "source_fields": dict(task.fields),
    }
    exact: dict[str, Any] = {
        **{name: getattr(task, name) for name in ("id", "repo", *_LABELS)},
        **{name: list(getattr(evidence, name)) for name in _EVIDENCE},
        **{name: _patch_text(task, name) for name in _PATCHES},
        **{name: json.dumps(value, sort_keys=True) for name, value in objects.items()},
        "env_setup_cmds": list(extras.env_setup_cmds),
        "language": candidate.language,
        "base_commit": candidate.base_commit,
        "commit": candidate.commit,
        "issue_text": candidate.statement,
        # Arrow takes a date in whole seconds for a timestamp, and would rewrite it.
        "date": candidate.date.isoformat(timespec="microseconds") if candidate.date else "",
        "reviewed": extras.reviewed,
        "accepted_by": extras.accepted_by,
        "format_version": FORMAT_VERSION,
    }
    row = _loadable(exact)
    row["verbatim"] = json.dumps({name: value for name, value in exact.items() if value != row[name]})
    return {name: row[name] for name in patchbench_card.GOLD_FIELDS}


def _patch_text(task: GoldRow, name: str) -> str:
    patch: bytes = getattr(task.gold.candidate, name)
    try:
        return patch.decode()
    except UnicodeDecodeError as error:
        raise PatchmillError(
            f"The {name} of {task.id} is not UTF-8 at byte {error.start}, so a dataset cannot hold it. "
            "Reject the task, or make the patch again in git's binary form."
        ) from error


def _loadable(value: Any) -> Any:
    """Arrow refuses a whole file for one lone surrogate, which is how we hold a byte that is not UTF-8."""
    if isinstance(value, dict):
        return {name: _loadable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_loadable(inner) for inner in value]
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _read_gold_row(row: Row) -> GoldRow:
    if row.error:
        raise RowError(row.error)
    if int(row.fields["format_version"]) > FORMAT_VERSION:
        raise PatchmillError("This dataset was written by a later patchmill. Upgrade patchmill to read it.")
    source = "synthetic" if "-synthetic-" in row.text("id") else "real"
    row = replace(row, fields={**_ADDED_LATER, "source": source, **row.fields, **json.loads(row.text("verbatim"))})
    candidate = Candidate(
        base_commit=row.text("base_commit"),
        test_patch=row.patch("test_patch"),
        gold_patch=row.patch("gold_patch"),
        language=row.text("language"),
        statement=row.text("issue_text"),
        bug_patch=row.patch("bug_patch"),
        commit=row.text("commit"),
        date=datetime.fromisoformat(row.text("date")) if row.text("date") else None,
    )
    recipe = serialise.load(Recipe, json.loads(row.text("recipe")))
    setup = Setup(recipe, serialise.load(dict[str, str], json.loads(row.text("locks"))))
    lists = {name: row.fields[name] for name in _EVIDENCE}
    evidence = serialise.load(Evidence, {**lists, "set_aside": json.loads(row.text("set_aside"))})
    return GoldRow(
        row.text("id"),
        row.text("repo"),
        Gold(candidate, setup, evidence),
        claim=serialise.load(Claim, json.loads(row.text("source_tests"))),
        fields={**json.loads(row.text("source_fields"))},
        **{name: row.text(name) for name in _LABELS},
    )
