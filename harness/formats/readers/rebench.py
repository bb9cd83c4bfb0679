"""SWE-rebench. `interface` is part of its prompt; `pr_description` tells the fix, and is not."""

from harness.formats.published import Published
from harness.formats.readers import swebench
from harness.formats.readers.cells import Cells
from harness.formats.row import Row


def matches(row: Row) -> bool:
    return row.has("install_config")


def read(cells: Cells) -> Published:
    task, interface = swebench.read(cells), cells.row.text("interface") if cells.row.has("interface") else ""
    return swebench.with_prompt(task, task.candidate.statement, {"interface": interface})
