"""FeatureBench's records for the generate stage, and the replay of a task from its record."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from harness.errors import PatchError, SetupError
from harness.git.store import Store
from harness.runners.base import file_of
from harness.stages.bench import Bench
from harness.stages.scripts import Scripts
from harness.stages.shapes import Disposition, Failure, Response, environment_id, error_fields

TASKS = "tasks.jsonl"
ADAPTER = "featurebench"
_ERROR_TYPES = {"failed": "GenerateFailed", "rejected": "CandidateRejected", "interrupted": "Interrupted"}


def added_lines(patch: str) -> int:
    return sum(line.startswith("+") and not line.startswith("+++") for line in patch.split("\n"))


def payload(
    prompt: str,
    gold_patch: str,
    hidden_tests_patch: str,
    fail_to_pass: Iterable[str],
    pass_to_pass: Iterable[str],
    top_objects: int,
    top_lines: int,
    timeout: float,
    paths: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Without `paths`, which gives each test's file, the ids must be pytest's."""
    failing, passing = point_records(fail_to_pass, paths), point_records(pass_to_pass, paths)
    lines = added_lines(gold_patch)
    files = sum(line.startswith("diff --git ") for line in gold_patch.split("\n"))
    return {
        "type": ADAPTER,
        "prompt": prompt,
        "test_timeout_seconds": max(600, round(timeout)),
        "gold_patch": gold_patch,
        "hidden_tests_patch": hidden_tests_patch,
        "fail_to_pass": failing,
        "pass_to_pass": passing,
        "metrics": {
            "gold_patch": {"lines": lines, "files": files},
            "tests": {"f2p": len(failing), "p2p": len(passing)},
            "top": {"objects": top_objects, "gold_patch_lines": top_lines, "gold_patch_ratio": top_lines / lines},
        },
    }


def point_records(ids: Iterable[str], paths: Mapping[str, str] | None) -> list[dict[str, str]]:
    return [{"id": each, "path": paths[each] if paths else file_of(each.rpartition("#")[0])} for each in sorted(ids)]


def task_record(environment: Mapping[str, Any], seed: str, adapter: Mapping[str, Any]) -> dict[str, Any]:
    parts = (environment["environment_id"], seed, adapter["gold_patch"], adapter["hidden_tests_patch"])
    return {
        "task_id": f"{ADAPTER}-" + hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24],
        **{name: environment[name] for name in ("environment_id", "image", "runtime")},
        "adapter": dict(adapter),
    }


def failure_record(
    run_id: str, url: str, environment: Mapping[str, Any], disposition: Disposition, error: str, task_ids: Iterable[str]
) -> dict[str, Any]:
    """`environment` is as much of its record as is known. The shape needs an id and an image even with none."""
    return {
        "run_id": run_id,
        "adapter": ADAPTER,
        "environment_id": environment.get("environment_id") or environment_id(url, environment.get("commit", "")),
        "repository": url,
        "image": environment.get("image", "none"),
        "disposition": disposition,
        "task_ids": list(task_ids),
        "error_type": _ERROR_TYPES[disposition],
        **error_fields(error),
    }


def replay(record: Mapping[str, Any], store: Store, commit: str, bench_at: Callable[[str, Scripts], Bench]) -> str:
    """What is wrong with the task, if anything. The commit and its environment stand for the record's image."""
    task, scripts = record["adapter"], Scripts(record["runtime"]["activation"], record["runtime"]["runner"])
    gold, hidden = task["gold_patch"].encode(), task["hidden_tests_patch"].encode()
    failing, passing = ([point["id"] for point in task[name]] for name in ("fail_to_pass", "pass_to_pass"))
    try:
        start = store.apply(store.apply(commit, gold, "--reverse"), hidden, "--reverse")
        unsolved, solved = store.apply(start, hidden), store.apply(store.apply(start, gold), hidden)
        after = bench_at(solved, scripts).ask("replay", failing + passing)
        before = bench_at(unsolved, scripts).ask("replay", failing + passing)
    except (PatchError, SetupError) as error:
        return str(error)
    except Failure as failure:
        return failure.error
    if wrong := sorted({*failing, *passing} - _passed(after)):
        return f"{wrong[0]} does not pass with the gold patch."
    if after.exit_code:
        return f"With the gold patch, the tests end with status {after.exit_code}."
    if wrong := sorted(_passed(before) ^ set(passing)):
        return f"{wrong[0]} {'does not pass' if wrong[0] in passing else 'passes'} without the gold patch."
    return ""


def _passed(response: Response) -> set[str]:
    return {result.id for result in response.results if result.outcome == "passed"}
