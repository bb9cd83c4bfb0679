"""rustbench. Its test ids are cargo's printed names, with no crate or file."""

import re
from dataclasses import replace

from harness.formats.published import Published
from harness.formats.readers import swebench
from harness.formats.readers.cells import Cells
from harness.formats.row import Row, plain_name

# Its makers also publish rows without the patches.
_CUT_DOWN = {"repo", "instanceid", "problemstatement", "failtopass", "passtopass", "basecommit", "version"}
_CARGO_ID = re.compile(r"""["']\w+(::\w+)+["']|\.rs - """)


def matches(row: Row) -> bool:
    if set(map(plain_name, row.fields)) == _CUT_DOWN:
        return bool(_CARGO_ID.search(str(row.get("FAIL_TO_PASS"))))
    return row.has("source_dir") or (row.has("updated_at") and row.has("environment_setup_commit"))


def read(cells: Cells) -> Published:
    task = swebench.read(cells)
    return replace(task, candidate=replace(task.candidate, language="rust"))
