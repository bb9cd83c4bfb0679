"""SWE-Gym: SWE-bench's fields, without a commit to set the environment up at."""

from harness.formats.readers import swebench
from harness.formats.row import Row

read = swebench.read


def matches(row: Row) -> bool:
    has_all = all(map(row.has, ("problem_statement", "hints_text", "version", "created_at", "FAIL_TO_PASS")))
    return has_all and not row.has("environment_setup_commit", "image", "eval_script", "log_parser")
