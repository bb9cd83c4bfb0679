"""SWE-bench-Live. Its `log_parser` can be Python source, and its hints and commit links tell the fix: all are kept."""

from harness.formats.readers import swebench
from harness.formats.row import Row

read = swebench.read


def matches(row: Row) -> bool:
    return row.has("all_hints_text", "commit_urls", "print_cmds", "rebuild_cmds")
