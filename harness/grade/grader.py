"""Whether a patch resolves a task."""

from dataclasses import replace

from harness.errors import PatchError, SetupError
from harness.git.process import GitError
from harness.git.store import open_store
from harness.grade.patches import apply_leniently
from harness.grade.restore import with_tests_restored
from harness.records import Evidence, Gold, Grade, Reason, Run, Status, TestResult, Verdict, printable
from harness.runners.base import last_words
from harness.states import States
from harness.verify.judge import some
from harness.workspace import Site, Workspace

GRADER_VERSION = "4"
"""Raise when a patch could get another grade, so that remembered grades are not used."""
_LONGEST_MESSAGE = 2000


def grade(site: Site, gold: Gold, patch: bytes, timeout: float) -> Grade:
    """A patch that is not resolved says nothing about the model unless the gold patch is: grade that too.

    Raises SandboxError and CancelledError.
    """
    if not patch.strip():
        return Grade(Verdict.EMPTY_PATCH, "The patch is empty.", failed_fail_to_pass=gold.evidence.fail_to_pass)
    return _grade(site, gold, patch, timeout)


def grade_unpatched(site: Site, gold: Gold, timeout: float) -> Grade:
    """The control for a resolved patch: a task that resolves with no patch at all proves nothing."""
    return _grade(site, gold, None, timeout)


def _grade(site: Site, gold: Gold, patch: bytes | None, timeout: float) -> Grade:
    if not gold.evidence.fail_to_pass:
        return Grade(Verdict.ERROR, "The task has no fail_to_pass test, so nothing could show a fix. Verify it again.")
    recipe = gold.setup.recipe
    with open_store(site.mirror, site.scratch) as store:
        try:
            states = States(store, gold.candidate)
        except PatchError as error:
            return Grade(Verdict.ERROR, f"The task's own patches do not apply ({error}). Check the repository.")
        try:
            patched, repairs = apply_leniently(store, states.start, patch) if patch else (states.start, ())
        except PatchError as error:
            return Grade(Verdict.PATCH_FAILED, printable(f"The patch does not apply: {error}."))
        try:
            environments = {
                component.name: site.environments.get(
                    component, store, states.to_install(component), gold.setup.locks[component.name]
                )
                for component in recipe.components
            }
        except SetupError as error:
            return Grade(Verdict.ERROR, f"The task's environment could not be built. {error}", log=error.log)
        try:
            tree, undone = with_tests_restored(states, patched, recipe)
            workspace = Workspace(site, store, tree, recipe, environments)
        except GitError as error:
            return Grade(Verdict.PATCH_FAILED, printable(f"The patched files cannot be written: {str(error)[:300]}"))
        except SetupError as error:
            result = judge_run(Run("candidate", load_errors={"": str(error)}, log=error.log), gold.evidence)
            result = replace(result, detail="The project does not build with the patch.")
        else:
            run = workspace.run("candidate", gold.evidence.targets, timeout)
            # A server may miss its start on a busy machine. Twice is the patch's doing, if the gold control passes.
            if run.problem and run.problem.reason is Reason.ENVIRONMENT:
                run = workspace.run("candidate", gold.evidence.targets, timeout)
            result = judge_run(run, gold.evidence)
    return replace(result, tampering=tuple(sorted(set(map(printable, undone)))), repairs=repairs)


def judge_run(run: Run, evidence: Evidence) -> Grade:
    def not_passing(tests: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(test for test in tests if run.status(test) is not Status.PASSED)

    unfixed, broken = not_passing(evidence.fail_to_pass), not_passing(evidence.pass_to_pass)
    # A dragged-down test that still cannot load was not broken by this patch; one that ran and failed was.
    regressed = [test for test in not_passing(evidence.dragged_down) if test in run.results]
    if run.problem:
        # What was never reached is not known to be broken.
        broken = tuple(test for test in broken if run.status(test) is not Status.MISSING)
        verdict = Verdict.TIMEOUT if run.problem.reason is Reason.TIMEOUT else Verdict.UNRESOLVED
        detail = run.problem.detail
    elif unfixed or broken:
        verdict, detail = Verdict.UNRESOLVED, f"{some(unfixed + broken)} did not pass."
        if error := run.load_error((unfixed + broken)[0]):
            detail += f" It cannot be loaded or compiled: {last_words(error.encode())}"
    else:
        verdict, detail = Verdict.RESOLVED, "All tests of both lists pass."
    failures = {test: _brief(run.result(test)) for test in not_passing(evidence.fail_to_pass + evidence.pass_to_pass)}
    return Grade(verdict, detail, bool(broken or regressed), unfixed, broken, log=run.log, failures=failures)


def _brief(result: TestResult) -> TestResult:
    return replace(result, message=result.message[-_LONGEST_MESSAGE:])
