"""Answers one request of FeatureBench's runner protocol."""

import argparse
import json
import os
import subprocess
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from harness.records import Component, Problem, Reason, Run, Status, printable
from harness.runners.base import Report, Runner
from harness.stages.portable.checkout import Files, Shell
from harness.stages.portable.suites import PytestSuite, Suite

_OUTCOMES = {Status.PASSED: "passed", Status.FAILED: "failed", Status.SKIPPED: "skipped", Status.XFAIL: "skipped"}
_ALL_MESSAGES = 3_000_000
"""Characters. With JSON's escapes, they stay well under the 50 MB that a response may have."""


def main(settings: dict[str, Any]) -> None:
    parser = argparse.ArgumentParser("runner")
    parser.add_argument("--request", type=Path, required=True)
    parser.add_argument("--response", type=Path, required=True)
    arguments = parser.parse_args()
    action, ids, fault = _request(arguments.request)
    response: dict[str, Any] = {"action": action, "exit_code": 2, "collected": [], "results": [], "errors": [fault]}
    shell = Shell(settings["prelude"])
    if not fault:
        response |= _answer(settings, shell, ids)
    output = printable(shell.output.decode(errors="replace"))
    why = "\n".join(response["errors"]) or "Some of the requested tests were not found."
    response["output"] = output if output.strip() or not response["exit_code"] else why
    arguments.response.write_text(json.dumps(response), encoding="ascii")


def _request(path: Path) -> tuple[str, list[str], str]:
    """The action, the ids, and what is wrong with the request."""
    try:
        request = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        return "collect", [], f"The request cannot be read: {error}"
    match request:
        case {"action": "collect"} if not request.get("test_ids"):
            return "collect", [], ""
        case {"action": "run", "test_ids": [*ids]} if ids and all(isinstance(each, str) for each in ids):
            return "run", list(dict.fromkeys(ids)), ""
        case {"action": "run"}:
            return "run", [], "`run` needs `test_ids`, a list of strings."
    return "collect", [], "The action must be `run` with `test_ids`, or `collect` without."


def _answer(settings: dict[str, Any], shell: Shell, ids: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in settings["component"].items()}
    component = Component(**fields)
    kind = PytestSuite if component.runner == "pytest" else Suite
    runner = cast(Runner, import_module(settings["runner"]))
    try:
        suite = kind(component, runner, Files(Path(os.environ["PATCHMILL_WORKSPACE"])), shell.execute)
        if settings["build"] and (status := shell.execute(settings["build"], {}).exit_code):
            return _unanswered(ids, f"The build failed, with exit status {status}.")
        if ids:
            return _results(suite.run(ids), ids)
        report = suite.collect()
    except (OSError, subprocess.SubprocessError) as error:
        return _unanswered(ids, f"The runner could not work: {error}")
    errors = _errors(report)
    collected = [{"id": point, "path": suite.path_of(point)} for point in sorted(report.results)]
    return {"exit_code": int(bool(errors)), "collected": collected, "errors": errors}


def _unanswered(ids: list[str], why: str) -> dict[str, Any]:
    return _results(Report({}, {}, Problem(Reason.ENVIRONMENT, printable(why))), ids)


def _results(report: Report, ids: list[str]) -> dict[str, Any]:
    """When a run has a problem, none of its passes is believed."""
    run = Run("candidate", report.results, report.load_errors)
    results, room = [], _ALL_MESSAGES
    for point in ids:
        result = run.result(point)
        outcome, message = _OUTCOMES.get(result.status, "error"), result.message
        if report.problem and not result.status.failing:
            outcome, message = "error", report.problem.detail
        elif result.status is Status.MISSING:
            message = "There is no such test."
        results.append({"id": point, "outcome": outcome, "message": message[: max(room, 0)]})
        room -= len(message)
    failed = report.problem or any(each["outcome"] in ("failed", "error") for each in results)
    return {"exit_code": int(bool(failed)), "results": results, "errors": _errors(report) if failed else []}


def _errors(report: Report) -> list[str]:
    errors = [f"{scope or 'The suite'} cannot be loaded: {why}" for scope, why in report.load_errors.items()]
    return [report.problem.detail, *errors[:100]] if report.problem else errors[:100]
