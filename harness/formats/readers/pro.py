"""SWE-bench Pro. Its lists are Python literals, and its prompt has three parts."""

import json
from contextlib import suppress

from harness.formats.published import Published
from harness.formats.readers import swebench
from harness.formats.readers.cells import Cells
from harness.formats.row import Row


def matches(row: Row) -> bool:
    return row.has("selected_test_files_to_run", "before_repo_set_cmd", "dockerhub_tag")


def read(cells: Cells) -> Published:
    task, row = swebench.read(cells), cells.row
    sections = {name: _unquoted(row.text(name)) for name in ("requirements", "interface") if row.has(name)}
    return swebench.with_prompt(task, _unquoted(task.candidate.statement), sections)


def _unquoted(text: str) -> str:
    """Published rows can hold their texts as JSON strings: in quotes, with `\\n` for each line break."""
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(text, strict=False))
    return text
