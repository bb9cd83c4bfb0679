"""The verification contract: see docs/verification.md."""

from collections.abc import Mapping, Sequence

from harness.records import Outcome, Reason, Recipe, Status, Verification
from harness.runners.base import file_of
from harness.states import States
from harness.verify.trial import Terms, Trial
from harness.workspace import Site


def verify(
    site: Site,
    states: States,
    recipes: Sequence[Recipe],
    terms: Terms,
    locks: Mapping[str, str] | None = None,
) -> Verification:
    """Tries the recipes in turn until one lets the tests decide. Only one that adds a service can appeal their verdict.

    Raises SandboxError and CancelledError; all that is about the candidate is in the result.
    """
    failures = []
    worked: set[str] = set()
    for index, recipe in enumerate(recipes):
        names = {component.name for component in recipe.components}
        # A project that ran before the fix may have been broken by it, and dropping it would hide that.
        if not worked <= names:
            continue
        verification = Trial(site, states, recipe, terms, locks).hold()
        if not _recipe_may_be_at_fault(verification):
            served = [later for later in recipes[index + 1 :] if _services(later) > _services(recipe)]
            if served and _may_want_a_service(verification, states):
                again = Trial(site, states, served[0], terms, locks).hold()
                return verification if again.outcome is Outcome.ERROR else again
            return verification
        failures.append(verification)
        if any(run.side == "before" and not run.early and not run.problem for run in verification.runs):
            worked |= names
    # The one that got furthest tells a curator the most.
    return max(failures, key=lambda failure: (_passes(failure) > 0, bool(failure.runs)))


def _services(recipe: Recipe) -> set[str]:
    return {service.name for component in recipe.components for service in component.services}


def _may_want_a_service(verification: Verification, states: States) -> bool:
    """Nothing failed before the fix alone, but some test in the changed files never got to pass."""
    if verification.reason is not Reason.NO_FAIL_TO_PASS:
        return False
    results = verification.runs[-1].results.items()
    return any(file_of(test) in states.changed_tests and r.status is not Status.PASSED for test, r in results)


def _recipe_may_be_at_fault(verification: Verification) -> bool:
    if verification.reason is Reason.NO_RESULTS:
        return not any(run.results for run in verification.runs)
    return verification.reason is Reason.ENVIRONMENT


def _passes(verification: Verification) -> int:
    return sum(result.status is Status.PASSED for run in verification.runs for result in run.results.values())
