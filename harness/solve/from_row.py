"""A model's patch, from a task's public row and nothing else."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from harness import diffs, serialise
from harness.context import ContextFile
from harness.errors import PatchmillError
from harness.formats.patchbench import TASKS_FILE
from harness.formats.rows import read_rows
from harness.grade.patches import without_fences
from harness.llm.client import Model, Reply, quoted
from harness.llm.errors import BeyondModelError, LateError
from harness.records import printable
from harness.solve.edits import Edit, patch_of
from harness.solve.records import Ending, Solution, Usage

_LONGEST = {"statement": 30_000, "code": 200_000, "tests": 100_000}
_INSTRUCTIONS = """You resolve an issue in a software project. You get the issue, part of the project's source, and the
tests that must pass afterwards. A line such as [... lines 3-9 omitted ...] stands for source that you are not shown.
Answer with edits to the source. Leave the tests alone: changes to them are undone. Make the smallest change that
resolves the issue in general, and not only for the tests' own cases."""


@dataclass(frozen=True)
class PublicRow:
    """The fields of a line of tasks.jsonl that a model is shown."""

    id: str
    language: str
    issue_text: str
    context_files: tuple[ContextFile, ...]
    buggy_files: tuple[str, ...] = ()
    test_files: tuple[ContextFile, ...] = ()
    test_cmds: tuple[str, ...] = ()


def read_public_rows(directory: Path) -> Iterator[PublicRow]:
    """Raises PatchmillError if the folder has no sound tasks.jsonl."""
    if not (path := directory / TASKS_FILE).is_file():
        raise PatchmillError(f"{directory} has no {TASKS_FILE}. Give a folder that `patchmill export` wrote.")
    for row in read_rows(path):
        try:
            yield serialise.load(PublicRow, row.fields)
        except ValidationError as error:
            cause = row.error or f"its field {error.errors()[0]['loc'][0]} is missing or wrong"
            raise PatchmillError(f"Cannot use {row.place} of {path}: {cause}. Export it again.") from error


def solve_from_row(row: PublicRow, model: Model, seconds: float) -> Solution:
    """Raises ModelError if the server, and not the model, is at fault."""
    files = {file.path: file.content for file in row.context_files}
    prompt, replies, started = _prompt(row), list[Reply](), time.monotonic()
    model = replace(model, seconds=seconds, longest_prompt=len(prompt))
    ending: Ending = "finished"
    patch, detail = b"", ""
    try:
        patch = _ask(model, prompt, files, replies)
    except LateError as error:
        ending, detail = "timeout", str(error)
    except BeyondModelError as error:
        ending, detail = "failed", str(error)
    parts = [("instructions", _INSTRUCTIONS), ("prompt", prompt), *(("answer", each.text) for each in replies)]
    transcript = printable("".join(f"=== {title}\n{text}\n\n" for title, text in parts)).encode()
    return Solution(patch, ending, detail, transcript, _usage(replies), time.monotonic() - started)


def _ask(model: Model, prompt: str, files: Mapping[str, str], replies: list[Reply]) -> bytes:
    class Answer(BaseModel):
        edits: list[Edit]
        _diff: bytes = b""

        @field_validator("edits")
        @classmethod
        def _fit(cls, edits: list[Edit]) -> list[Edit]:
            """An edit that does not fit makes the answer unusable, and the model is told why."""
            patch_of(files, edits)
            return edits

        @classmethod
        def from_diff(cls, text: str) -> "Answer | None":
            """Many models write one, whatever they are asked for."""
            whole, answer = text.encode(errors="replace"), cls(edits=[])
            answer._diff = without_fences(whole) or whole
            return answer if any(file.hunks for file in diffs.parse(answer._diff)) else None

    answer = model.ask(_INSTRUCTIONS, prompt, Answer, replies.append, Answer.from_diff)
    return answer._diff or patch_of(files, answer.edits)


def _prompt(row: PublicRow) -> str:
    facts = f"Language: {row.language}\nFiles to change: {', '.join(row.buggy_files)}\nTests are run by:\n"
    return "".join(
        [
            quoted("ISSUE", row.issue_text, _LONGEST["statement"]),
            quoted("FACTS", facts + "\n".join(row.test_cmds), 4000),
            _files("SOURCE", row.context_files, _LONGEST["code"]),
            _files("TESTS", row.test_files, _LONGEST["tests"]),
        ]
    )


def _files(label: str, files: Iterable[ContextFile], room: int) -> str:
    """Small files go first, so that only the largest are cut."""
    blocks = []
    for file in sorted(files, key=lambda each: (len(each.content), each.path)):
        if room > 0:
            blocks.append(quoted(label, f"File: {file.path}\n{file.content}", room))
            room -= len(blocks[-1])
    return "".join(blocks)


def _usage(replies: list[Reply]) -> Usage:
    def total(name: str) -> Any:
        figures = [getattr(each, name) for each in replies]
        return sum(figures) if figures and None not in figures else None

    return Usage(total("tokens_in"), total("tokens_out"), total("dollars"))
