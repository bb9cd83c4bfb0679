"""A native export, parted into what solvers may see and what they may not."""

import re
from pathlib import Path
from typing import Literal

from harness.formats import patchbench_card, seal

Side = Literal["tasks", "gold"]

CARD = "README.md"
_FOR_SOLVERS = ("tasks.jsonl", "tasks.parquet")
"""Named one by one: a file that a later export adds goes with the answers until someone decides otherwise."""
_GOLD = re.compile(r"gold\.(jsonl|parquet)|states/[^/]+")
_SEAL = (seal.MANIFEST_FILE, seal.CARD_FILE, seal.CONTENTS_FILE)
_ABOUT = {
    "tasks": """Each row has a statement, a window of code, the tests and their commands. The fixes, the lists of tests
that judge a patch and `manifest.json` are kept in another repository.

**Give a solver one row at a time, and never the task's repository.** The repository holds the fix: in its later
history or, for a synthetic task, at `base_commit`. The files of one row can hold the fix of another.""",
    "gold": """**These are the answers. Keep them from solvers.** Each row has a task's fix, the tests that judge it and
its environment. To score patches, download this repository and run
`patchmill score predictions.jsonl --dataset FOLDER`.""",
}


def part(export: Path, tasks: Path, release: str, card: str, names: dict[Side, str]) -> None:
    """Moves the solvers' files to the new folder `tasks`, so `export` is left as the gold side. Each gets a card."""
    tasks.mkdir()
    for name in _FOR_SOLVERS:
        (export / name).rename(tasks / name)
    for name in _SEAL:
        (export / name).unlink(missing_ok=True)
    folders: dict[Side, Path] = {"tasks": tasks, "gold": export}
    for side, folder in folders.items():
        usage = (
            f'```python\nfrom datasets import load_dataset\n\n{side} = load_dataset("{names[side]}", split="test")\n```'
        )
        body = "\n\n".join([f"# `{release}`: {side}", _ABOUT[side], usage, card])
        (folder / CARD).write_bytes(f"{patchbench_card.header([side])}\n{body}".encode())


def belongs(path: str, side: Side) -> bool:
    """Whether a push of that side writes such a file."""
    return path == CARD or (path in _FOR_SOLVERS if side == "tasks" else path in _SEAL or bool(_GOLD.fullmatch(path)))
