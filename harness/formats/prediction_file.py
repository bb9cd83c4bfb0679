"""The file that `solve` adds predictions to, and the folder of transcripts beside it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import PatchmillError
from harness.formats.predictions import Method
from harness.locking import if_unused
from harness.records import digest
from harness.solve.records import Solution

_START = b'{"instance_id": '


@dataclass
class PredictionFile:
    path: Path
    solver: dict[str, object]
    """The fields that all of its rows share."""
    done: dict[tuple[str, int], str]
    """A hash of the patch, by task and attempt."""

    def add(self, task_id: str, attempt: int, solution: Solution) -> dict[str, Any]:
        """Returns its row. One that the file has is not written again."""
        name = re.sub(r"[^\w.-]+", "-", task_id, flags=re.ASCII).lstrip(".")[:150]
        transcript = self.path.with_name(f"{self.path.stem}-transcripts") / f"{name}.{attempt}.txt"
        row = {
            "instance_id": task_id,
            "model_patch": solution.patch.decode(errors="surrogateescape"),
            **self.solver,
            "attempt": attempt,
            "ending": solution.ending,
            "detail": solution.detail,
            "seconds": round(solution.seconds, 2),
            "tokens_in": solution.usage.tokens_in,
            "tokens_out": solution.usage.tokens_out,
            "cost": solution.usage.dollars,
            "transcript": str(transcript.relative_to(self.path.parent)),
        }
        if (task_id, attempt) in self.done:
            if self.done[task_id, attempt] != _hash(row):
                raise PatchmillError(f"{self.path} has another patch for {task_id}. Give another file with --out.")
            return row
        with _writing(self.path):
            transcript.parent.mkdir(exist_ok=True)
            transcript.write_bytes(solution.transcript)
            with self.path.open("ab") as file:
                file.write(json.dumps(row).encode() + b"\n")
        self.done[task_id, attempt] = _hash(row)
        return row


@contextmanager
def prediction_file(path: Path, model: str, method: Method, agent: str, seconds: float) -> Iterator[PredictionFile]:
    """Goes on with one that the same solver began. Raises PatchmillError, having changed nothing, for any other."""
    solver: dict[str, object] = {"model_name_or_path": model, "method": method, "agent": agent, "time_limit": seconds}
    with ExitStack() as stack:
        with _writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            is_new = not path.exists()
            if not (is_new or path.is_file()):
                raise PatchmillError(f"{path} is not a plain file. Give one with --out.")
            if not stack.enter_context(if_unused(path)):
                raise PatchmillError(f"Another `solve` is writing to {path}. Wait for it, or give another with --out.")
            opened = PredictionFile(path, solver, dict(_rows_so_far(path, solver)))
        try:
            yield opened
        finally:
            if is_new and not opened.done:
                path.unlink(missing_ok=True)


def _rows_so_far(path: Path, solver: dict[str, object]) -> Iterator[tuple[tuple[str, int], str]]:
    with path.open("rb+") as file:
        while line := file.readline():
            try:
                row = json.loads(line) if line.strip() else None
                is_ours = row is None or (row.keys() >= solver.keys() and isinstance(row["model_patch"], str))
                if row and is_ours:
                    _require_same(path, row, solver)
                    yield (str(row["instance_id"]), int(row["attempt"])), _hash(row)
            except (ValueError, KeyError, TypeError, AttributeError):
                is_ours = False
                # A kill can leave half a row.
                if not line.endswith(b"\n") and file.tell() > len(line) and line[: len(_START)] == _START[: len(line)]:
                    file.truncate(file.seek(-len(line), os.SEEK_CUR))
                    return
            if not is_ours:
                raise PatchmillError(f"{path} holds something other than this solver's patches. Give another --out.")
            if not line.endswith(b"\n"):
                file.write(b"\n")


def _require_same(path: Path, row: dict[str, Any], solver: dict[str, object]) -> None:
    for name, value in solver.items():
        if row[name] != value:
            raise PatchmillError(
                f"{path} was made with the {name} {row[name]!r}, not {value!r}. Give another --out, or delete it."
            )


def _hash(row: dict[str, Any]) -> str:
    return digest(row["model_patch"])


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PatchmillError(f"Cannot write to {path}: {error.strerror}. Give another file with --out.") from error
