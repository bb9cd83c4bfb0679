"""The statement of an injected bug: what a user would see, and never what was edited."""

from collections.abc import Callable, Sequence

from harness.records import Finding, Verification
from harness.runners.base import file_of
from harness.statements.drafts import Material, draft_from_tests
from harness.states import States


def describe(states: States, verification: Verification, screen: Callable[[str], Sequence[Finding]]) -> str:
    """A bug report for a verified candidate, or "" if its failures show nothing that a solver could go by."""
    candidate, store = states.candidate, states.store
    before = next(run for run in verification.runs if run.side == "before" and not run.early)
    failures = {test: before.result(test).message for test in verification.evidence.fail_to_pass}
    without = store.edit(states.before, dict.fromkeys(map(file_of, failures)))
    tests = store.diff(without, states.before)
    return draft_from_tests(Material("", candidate.language, candidate.gold_patch, tests, failures, screen))
