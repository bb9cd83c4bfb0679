"""What the formats of other harnesses share: a task as an image, a grading script and patches in text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

from harness.errors import PatchError, PatchmillError
from harness.formats import carried
from harness.formats.exported import Exported, WriterOptions
from harness.git.store import Store
from harness.records import printable
from harness.stages.task_image import task_image
from harness.stages.task_script import grading_script, labels

ABOUT_IMAGES = """
A build needs the network. It fetches the starting state from the task's repository, unless a `start.pack` beside the
Dockerfile holds all of it. The image has it at `/testbed` as one commit, with no history.

The test script holds the tests and the fix. Give a solver only the statement and a container without the network: the
repository's other commits hold the answer.
"""


@dataclass(frozen=True)
class Packed:
    image: dict[str, bytes]
    """The Dockerfile and its build context, by file name."""
    script: str
    """As `grading_script` gives it."""
    row: dict[str, Any]
    """SWE-bench's classic columns, and what tells where the task came from."""


def pack(task: Exported, options: WriterOptions) -> Packed:
    """Raises PatchmillError."""
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", task.id):
        raise PatchmillError(f"{task.id!r} cannot name a folder and an image.")
    image = task_image(task.gold.setup, task.states, task.repo, bundled=options.bundle)
    files = {"Dockerfile": image.dockerfile.encode(), **image.context}
    return Packed(files, grading_script(task.gold, task.states), _row(task))


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.suffix == ".sh":
            path.chmod(0o755)


def _row(task: Exported) -> dict[str, Any]:
    candidate, states, store = task.gold.candidate, task.states, task.states.store
    try:
        fix = _as_text(store, states.start, candidate.gold_patch)
    except PatchError as error:
        raise PatchmillError(f"Its fix applies only on top of its tests ({error}). Reject the task.") from None
    return {
        "instance_id": task.id,
        "repo": printable(task.repo),
        "base_commit": candidate.base_commit,
        "environment_setup_commit": candidate.base_commit,
        "bug_patch": _as_text(store, candidate.base_commit, candidate.bug_patch),
        "patch": fix,
        "test_patch": _as_text(store, states.start, candidate.test_patch),
        "problem_statement": printable(candidate.statement),
        "hints_text": "",
        "created_at": f"{candidate.date.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if candidate.date else "",
        "version": printable(str(task.fields.get("version") or candidate.base_commit[:12])),
        "FAIL_TO_PASS": labels(task.gold.evidence.fail_to_pass),
        "PASS_TO_PASS": labels(task.gold.evidence.pass_to_pass),
        "language": candidate.language,
        "source": task.source,
        "origin": printable(task.origin),
        carried.FIELD: carried.note(task),
    }


def _as_text(store: Store, tree: str, patch: bytes) -> str:
    """The patch as it is if JSON and git's own form can hold it, else one with the same effect."""
    patched = store.apply(tree, patch)
    text = patch.decode(errors="replace")
    if text.encode() == patch and "\0" not in text and "diff --git " in text:
        return text
    return store.diff(tree, patched).decode()
