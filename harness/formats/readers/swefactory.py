"""SWE-Factory. It judges by exit code, so its rows have no test lists. Its Dockerfile and script are only kept."""

from harness.formats.readers import swebench
from harness.formats.row import Row

read = swebench.read


def matches(row: Row) -> bool:
    return row.has("eval_script_skeleton") or (row.has("dockerfile") and row.has("eval_script"))
