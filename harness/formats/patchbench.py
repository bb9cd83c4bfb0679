"""The native dataset: tasks.jsonl for solvers, gold.jsonl for the harness, and a card."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import serialise
from harness.context import ContextFile
from harness.errors import PatchmillError
from harness.formats import patchbench_card
from harness.formats.row import Row, RowError
from harness.formats.rows import read_rows
from harness.records import Candidate, Evidence, Gold, Recipe, Setup

FORMAT_VERSION = 1
TASKS_FILE = "tasks.jsonl"
GOLD_FILE = "gold.jsonl"
CARD_FILE = "README.md"

# The card goes first, since it is what marks the folder as an export.
_FILES = (CARD_FILE, GOLD_FILE, TASKS_FILE)
_PATCHES = ("gold_patch", "test_patch", "bug_patch")
_EVIDENCE = ("fail_to_pass", "pass_to_pass", "dragged_down", "flaky", "broken", "targets", "labels")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class ExportedTask:
    id: str
    source: str
    origin: str
    repo: str
    gold: Gold
    context_files: Sequence[ContextFile]
    buggy_files: Sequence[str]
    test_files: Sequence[ContextFile]
    test_cmds: Sequence[str]
    env_setup_cmds: Sequence[str]
    reviewed: bool
    """Whether a person saw it."""
    accepted_by: str = ""
    statement_origin: str = "commit"


@dataclass(frozen=True)
class GoldRow:
    id: str
    repo: str
    gold: Gold


def write(directory: Path, tasks: Iterable[ExportedTask]) -> int:
    """Returns how many tasks were written. Nothing in `directory` changes until all of them are.

    Raises PatchmillError if that would overwrite files that are not an export's, or a patch is not UTF-8.
    """
    is_new = False
    try:
        _check_replaceable(directory)
        is_new = not directory.exists()
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=directory) as staging:
            written = _write_files(Path(staging), tasks)
            for name in _FILES:
                Path(staging, name).replace(directory / name)
    except OSError as error:
        cause = error.strerror or error
        raise PatchmillError(f"Cannot write to {directory}: {cause}. Choose another folder.") from error
    finally:
        if is_new:
            with suppress(OSError):
                directory.rmdir()  # Succeeds only if the export did not.
    return written


def read_gold(directory: Path) -> Iterator[GoldRow]:
    """Raises PatchmillError if the folder is not an export, is damaged, or is of a later format."""
    path = directory / GOLD_FILE
    if not path.is_file():
        raise PatchmillError(f"{directory} has no {GOLD_FILE}. Give the folder that `patchmill export` wrote.")
    for row in read_rows(path) if path.stat().st_size else ():
        try:
            yield _read_gold_row(row)
        except (RowError, KeyError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:300]
            raise PatchmillError(f"Cannot use {row.place} of {path}: {cause}. Export it again.") from error


def _check_replaceable(directory: Path) -> None:
    card = directory / CARD_FILE
    present = [name for name in _FILES if (directory / name).exists()]
    if present and not (card.is_file() and patchbench_card.MARK.encode() in card.read_bytes()):
        raise PatchmillError(
            f"{directory} is not an earlier export, and its {' and '.join(present)} would be overwritten. "
            "Choose a new or empty folder."
        )


def _write_files(folder: Path, tasks: Iterable[ExportedTask]) -> int:
    written = reviewed = 0
    with (folder / TASKS_FILE).open("wb") as public, (folder / GOLD_FILE).open("wb") as private:
        for task in tasks:
            public.write(json.dumps(_loadable(_task_row(task))).encode() + b"\n")
            private.write(json.dumps(_gold_row(task)).encode() + b"\n")
            written += 1
            reviewed += task.reviewed
    (folder / CARD_FILE).write_bytes(patchbench_card.card(written, reviewed).encode())
    return written


def _task_row(task: ExportedTask) -> dict[str, Any]:
    candidate = task.gold.candidate
    return {
        "id": task.id,
        "language": candidate.language,
        "source": task.source,
        "origin": task.origin,
        "repo": task.repo,
        "base_commit": candidate.base_commit,
        "issue_text": candidate.statement,
        "context_files": [{"path": file.path, "content": file.content} for file in task.context_files],
        "buggy_files": list(task.buggy_files),
        "test_files": [{"path": file.path, "content": file.content} for file in task.test_files],
        "test_cmds": list(task.test_cmds),
    }


def _gold_row(task: ExportedTask) -> dict[str, Any]:
    candidate, setup = task.gold.candidate, task.gold.setup
    exact: dict[str, Any] = {
        "id": task.id,
        **{name: list(getattr(task.gold.evidence, name)) for name in _EVIDENCE},
        **{name: _patch_text(task, name) for name in _PATCHES},
        "env_setup_cmds": list(task.env_setup_cmds),
        "repo": task.repo,
        "language": candidate.language,
        "base_commit": candidate.base_commit,
        "commit": candidate.commit,
        "issue_text": candidate.statement,
        # Arrow takes a date in whole seconds for a timestamp, and would rewrite it.
        "date": candidate.date.isoformat(timespec="microseconds") if candidate.date else "",
        "recipe": json.dumps(serialise.dump(setup.recipe), sort_keys=True),
        "locks": json.dumps(dict(setup.locks), sort_keys=True),
        "reviewed": task.reviewed,
        "accepted_by": task.accepted_by,
        "statement_origin": task.statement_origin,
        "format_version": FORMAT_VERSION,
    }
    row = _loadable(exact)
    row["verbatim"] = json.dumps({name: value for name, value in exact.items() if value != row[name]})
    return {name: row[name] for name in patchbench_card.GOLD_FIELDS}


def _patch_text(task: ExportedTask, name: str) -> str:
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
    if row.fields["format_version"] > FORMAT_VERSION:
        raise PatchmillError("This dataset was written by a later patchmill. Upgrade patchmill to read it.")
    row = replace(row, fields={**row.fields, **json.loads(row.text("verbatim"))})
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
    evidence = serialise.load(Evidence, {name: row.fields[name] for name in _EVIDENCE})
    return GoldRow(row.text("id"), row.text("repo"), Gold(candidate, setup, evidence))
