"""Any command at all, as one test. There is no per-test evidence, so such a task is exported only on request."""

import re
import shlex
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence, Problem, Reason, Status, TestResult, printable
from harness.runners import base
from harness.runners.base import LONGEST_MESSAGE, Execute, Execution, Report, from_root, last_words

SELECTS_FILES = False

# make and npm turn the status of what they ran into one of their own, so their words count too.
_NOT_FOUND = re.compile(rb"(?m)(: command not found|^[^\s:]+: \d+: .*: not found|\] Error 12[67])\r?$|Missing script:")
_CRASHED = re.compile(
    rb"(?m)Segmentation fault|\(core dumped\)|\] (Error 1(29|[3-5]\d)|Killed|Aborted)$|^(Killed|Aborted)$"
    rb"|line \d+: +\d+ (Killed|Aborted|Bus error|Illegal instruction|Floating point exception)"
)
_NOT_RUNNABLE = (126, 127)
_SIGNALS = range(129, 160)

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    execution = execute(command_of(component), {})
    if problem := execution.cut_short or never_judged(execution):
        return Report({}, {}, problem)
    said = printable(execution.output[-LONGEST_MESSAGE:].decode(errors="replace"))
    result = TestResult(Status.FAILED, said) if execution.exit_code else TestResult(Status.PASSED)
    return Report({from_root(component, "suite"): result}, {})


def never_judged(execution: Execution) -> Problem | None:
    """A command that is not there, or that crashes, has not found a fault in the code."""
    status, ending = execution.exit_code, execution.output[-2000:]
    if status in _NOT_RUNNABLE or (status and _NOT_FOUND.search(ending)):
        return Problem(Reason.ENVIRONMENT, f"The test command could not be run: {last_words(execution.output)}")
    if status < 0 or status in _SIGNALS or (status and _CRASHED.search(ending)):
        return Problem(Reason.NO_RESULTS, f"The test command crashed, with exit status {status}: {last_words(ending)}")
    return None


def command_of(component: Component) -> str:
    return f"{component.command.strip()} {shlex.join(component.arguments)}".strip()


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    return f"bash -c {shlex.quote(command_of(component))}"
