"""SWE-bench Pro. Its lists are Python literals, and its prompt has three parts."""

from harness.formats.published import Published
from harness.formats.readers import swebench
from harness.formats.readers.cells import Cells
from harness.formats.row import Row


def matches(row: Row) -> bool:
    return row.has("selected_test_files_to_run", "before_repo_set_cmd", "dockerhub_tag")


def read(cells: Cells) -> Published:
    return swebench.with_sections(swebench.read(cells), cells, "requirements", "interface")
