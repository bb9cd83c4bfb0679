"""From a run of the tests to a grade."""

import re
from dataclasses import replace

from harness.records import Evidence, Grade, Problem, Reason, Run, Status, TestResult, Verdict
from harness.runners.base import last_words
from harness.verify.judge import some

_LONGEST_MESSAGE = 2000
_ENDED = re.compile(r"(?m)^(It|The file|A test of this file) ended the (test )?process.*")
"""How the runners say that a file's tests were cut off."""


def judge_run(run: Run, evidence: Evidence) -> Grade:
    def not_passing(tests: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(test for test in tests if run.status(test) is not Status.PASSED)

    unfixed, broken = not_passing(evidence.fail_to_pass), not_passing(evidence.pass_to_pass)
    # A dragged-down test that still cannot load was not broken by this patch; one that ran and failed was.
    regressed = [test for test in not_passing(evidence.dragged_down) if test in run.results]
    if run.problem and run.problem.reason is Reason.NO_RESULTS and evidence.fail_to_pass and not unfixed + broken:
        return disbelieved(run, evidence, run.problem.detail)
    if run.problem:
        # What was never reached is not known to be broken.
        broken = tuple(test for test in broken if run.status(test) is not Status.MISSING)
        verdict = Verdict.TIMEOUT if run.problem.reason is Reason.TIMEOUT else Verdict.UNRESOLVED
        detail = run.problem.detail
    elif unfixed or broken:
        verdict, detail = Verdict.UNRESOLVED, f"{some(unfixed + broken)} did not pass."
        if error := run.load_error((unfixed + broken)[0]):
            ended = _ENDED.search(error)
            detail += f" {ended[0]}" if ended else f" It cannot be loaded or compiled: {last_words(error.encode())}"
    else:
        verdict, detail = Verdict.RESOLVED, "All tests of both lists pass."
    failures = {test: _brief(run.result(test)) for test in not_passing(evidence.fail_to_pass + evidence.pass_to_pass)}
    return Grade(verdict, detail, bool(broken or regressed), unfixed, broken, log=run.log, failures=failures)


def disbelieved(run: Run, evidence: Evidence, detail: str) -> Grade:
    """No pass of this run counts, and no test is known to be broken unless the run says so."""
    unknown = TestResult(Status.MISSING, "It was reported as passing, in a run that cannot be trusted.")
    results = {test: unknown if each.status is Status.PASSED else each for test, each in run.results.items()}
    grade = judge_run(replace(run, results=results, problem=Problem(Reason.NO_RESULTS, detail)), evidence)
    regressed = any(run.status(test).failing for test in evidence.dragged_down if test in run.results)
    return replace(grade, introduced_bug=bool(grade.failed_pass_to_pass) or regressed)


def _brief(result: TestResult) -> TestResult:
    return replace(result, message=result.message[-_LONGEST_MESSAGE:])
