"""One bug: a cheap look at what it breaks and then, if that would make a task, the contract."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from harness.errors import SetupError
from harness.injection.bugs import Bug
from harness.injection.kinds import UNDONE_FIX
from harness.injection.suite import Suite
from harness.patience import run_patiently
from harness.records import Reason, Run, Status, Verification, printable
from harness.runners.base import file_of, last_words
from harness.states import States
from harness.verify.judge import some
from harness.verify.trial import Begun, Terms, Trial
from harness.workspace import Workspace

_CAUSES: dict[Reason | None, str] = {Reason.NO_FAIL_TO_PASS: "not_caught", Reason.UNSUPPORTED: "does_not_compile"}
_NEAREST_FILES = 12
_WORTH_A_RUN = 0.4
"""The share of the suite under which a look at some test files, which the contract cannot use, saves time."""


@dataclass(frozen=True)
class Tried:
    failing: frozenset[str] = frozenset()
    """The tests that caught it. Empty if it is of no use even as a part of another bug."""
    cause: str = ""
    """A key of CAUSES, if it was dropped."""
    detail: str = ""
    verification: Verification | None = None
    unsteady: frozenset[str] = frozenset()
    """Tests that passed on the untouched commit at first, and failed on it in this bug's runs."""


def try_bug(suite: Suite, bug: Bug, states: States, terms: Terms, wanted: Callable[[frozenset[str]], bool]) -> Tried:
    """A bug whose failing tests are not `wanted` is spared the contract. Raises SandboxError and CancelledError."""
    try:
        unfixed = Workspace(suite.site, states.store, states.before, suite.recipe, suite.environments)
    except SetupError as error:
        return Tried(cause="does_not_compile", detail=f"It does not build: {last_words(error.log)}")
    reaching = _reaching(suite, bug)
    is_slow = suite.selects_files and suite.baseline.seconds > terms.budget
    targets = (reaching or _nearest(bug, states)) if is_slow else ()
    looks = [reaching] if not targets and _is_worth_a_run(suite, reaching) else []
    for files in (*looks, targets):
        run = run_patiently(partial(unfixed.run, "before", files), suite.baseline, suite.terms.timeout)
        if run.problem and run.problem.reason is Reason.ENVIRONMENT:
            return Tried(verification=Verification(run.problem.reason, run.problem.detail, runs=(run,)))
        tried = _judged(suite, run, files)
        if tried.cause or not wanted(tried.failing):
            return tried
    assert not states.store.changes(states.after, suite.commit), "The fix must lead back to the commit."
    with suite.fixed() as fixed:
        found = Trial(suite.site, states, suite.recipe, terms).hold(Begun(unfixed, fixed, run, targets))
    untouched = [each for each in found.runs if each.side == "after" and not each.problem]
    unsteady = frozenset(test for each in untouched for test in suite.passing if each.status(test).failing)
    return Tried(tried.failing, _CAUSES.get(found.reason, ""), found.detail, found, unsteady)


def _judged(suite: Suite, run: Run, files: Collection[str]) -> Tried:
    if run.timed_out:
        usual = f"Without it they take {suite.baseline.seconds:.1f} s."
        return Tried(cause="hangs", detail=f"With the bug, the tests ran for over {run.seconds:.0f} s. {usual}")
    if run.problem:
        return Tried(cause="crashes", detail=run.problem.detail)
    expected = [test for test in sorted(suite.passing) if not files or file_of(test) in files]
    lost = [test for test in expected if run.status(test) is not Status.PASSED]
    for test in lost:
        if test not in run.results and (error := run.load_error(test)) is not None:
            why = last_words(printable(error).encode())
            return Tried(cause="does_not_compile", detail=f"{file_of(test)} cannot be loaded or compiled: {why}")
    failing = frozenset(test for test in lost if run.status(test).failing)
    if len(lost) > max(1, len(suite.passing) / 2):
        return Tried(cause="breaks_most", detail=f"It breaks {len(lost):,} of {len(suite.passing):,} tests.")
    if failing:
        return Tried(failing)
    if missing := [test for test in lost if run.status(test) is Status.MISSING]:
        return Tried(cause="crashes", detail=f"No test fails, but {some(missing)} gave no result.")
    return Tried(cause="not_caught", detail="No test fails with the bug.")


def _reaching(suite: Suite, bug: Bug) -> tuple[str, ...]:
    """The test files that can run one of its edits; none if that is not known."""
    if bug.kind == UNDONE_FIX:
        return ()  # A hunk can span many blocks.
    each = [suite.reach.test_files(edit.path, edit.line) for edit in bug.edits]
    return tuple(sorted({file for files in each for file in files})) if suite.selects_files and all(each) else ()


def _nearest(bug: Bug, states: States) -> tuple[str, ...]:
    language = states.layout.language(bug.paths[0])
    return tuple(sorted(language.nearest_tests(bug.paths, states.layout.tree)[:_NEAREST_FILES]))


def _is_worth_a_run(suite: Suite, files: tuple[str, ...]) -> bool:
    return 0 < sum(file_of(test) in files for test in suite.passing) <= _WORTH_A_RUN * len(suite.passing)
