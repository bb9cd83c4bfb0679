"""The verification contract: see docs/verification.md."""

from collections.abc import Mapping, Sequence

from harness.records import Reason, Recipe, Status, Verification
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
    """Tries the recipes in turn until one lets the tests decide. Their verdict is never appealed.

    Raises SandboxError and CancelledError; all that is about the candidate is in the result.
    """
    failures = []
    for recipe in recipes:
        verification = Trial(site, states, recipe, terms, locks).hold()
        if not _recipe_may_be_at_fault(verification):
            return verification
        failures.append(verification)
    # The one that got furthest tells a curator the most.
    return max(failures, key=lambda failure: (_passes(failure) > 0, bool(failure.runs)))


def _recipe_may_be_at_fault(verification: Verification) -> bool:
    if verification.reason is Reason.NO_RESULTS:
        return not any(run.results for run in verification.runs)
    return verification.reason is Reason.ENVIRONMENT


def _passes(verification: Verification) -> int:
    return sum(result.status is Status.PASSED for run in verification.runs for result in run.results.values())
