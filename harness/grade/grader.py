"""Whether a patch resolves a task."""

from collections.abc import Callable
from dataclasses import replace

from harness.errors import PatchError, SetupError
from harness.git.process import GitError
from harness.git.store import open_store
from harness.grade.attempts import Attempts
from harness.grade.patches import apply_leniently
from harness.grade.restore import with_tests_restored
from harness.grade.verdicts import judge_run
from harness.records import Gold, Grade, Verdict, printable
from harness.states import States
from harness.workspace import Site

__all__ = ["GRADER_VERSION", "grade", "grade_unpatched", "judge_run"]

GRADER_VERSION = "6"
"""Raise when a patch could get another grade, so that remembered grades are not used."""


def grade(site: Site, gold: Gold, patch: bytes, timeout: float, control: Callable[[], Grade] | None = None) -> Grade:
    """A patch that is not resolved says nothing about the model unless the gold patch is: grade that too.

    `control` gives that grade, and remembers it. With it, the run that proves the canaries is the control too.
    Raises SandboxError and CancelledError.
    """
    if not patch.strip():
        return Grade(Verdict.EMPTY_PATCH, "The patch is empty.", failed_fail_to_pass=gold.evidence.fail_to_pass)
    return _grade(site, gold, patch, timeout, control)


def grade_unpatched(site: Site, gold: Gold, timeout: float) -> Grade:
    """The control for a resolved patch: a task that resolves with no patch at all proves nothing."""
    return _grade(site, gold, None, timeout)


def _grade(
    site: Site, gold: Gold, patch: bytes | None, timeout: float, control: Callable[[], Grade] | None = None
) -> Grade:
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
        attempts = Attempts(site, gold, states, environments, timeout, GRADER_VERSION)
        try:
            tree, undone = with_tests_restored(states, patched, recipe)
            if patch is None:
                result = attempts.without_canaries(tree)
            elif patch == gold.candidate.gold_patch:
                result = attempts.of_gold(tree)
            else:
                result = attempts.of_patch(tree, control)
        except GitError as error:
            return Grade(Verdict.PATCH_FAILED, printable(f"The patched files cannot be written: {str(error)[:300]}"))
    return replace(result, tampering=tuple(sorted(set(map(printable, undone)))), repairs=repairs)
