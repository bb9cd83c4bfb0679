"""Tests that are kept out of both lists, whatever their results."""

from collections import defaultdict
from collections.abc import Iterable

from harness.records import Run, Status
from harness.runners.base import file_of
from harness.states import States
from harness.verify import judge
from harness.workspace import Workspace


def unfit_for_scoring(states: States, fixed: Workspace, after: Run, timeout: float) -> dict[str, str]:
    """Tests that a patch could rewrite, and those that another day would not have."""
    inside = editable_tests(after.results, states)
    dated = fixed.dated_tests(list(after.results), timeout)
    unfit = dict.fromkeys(inside, "It is written in source or documentation, which a patch may edit.")
    components = fixed.recipe.components
    # A row's task that is judged by an exit code is labelled so, and exported only on request.
    if any(each.by_model or (each.anonymous and each.runner != "exit-code") for each in components):
        whose = "a model's" if any(each.by_model for each in components) else "the row's"
        generated = (test for test in after.results if file_of(test) not in fixed.files)
        unfit |= dict.fromkeys(generated, f"It is not in the repository, and {whose} recipe may have written it.")
    return unfit | dict.fromkeys(dated, judge.UNSTABLE)


def quarantined(quarantine: frozenset[str], before: list[Run], after: list[Run]) -> set[str]:
    """Quarantine cannot excuse a test that the fix is meant to repair."""
    listed = quarantine & {test for run in before + after for test in run.results}
    meant = {
        test
        for test in listed
        if all(run.status(test).failing for run in before) and any(run.status(test) is Status.PASSED for run in after)
    }
    return set(listed - meant)


def editable_tests(tests: Iterable[str], states: States) -> set[str]:
    """Those in source or documentation, unless scoring can put them back by syntax."""
    before, after = states.store.files(states.before), states.store.files(states.after)
    by_file = defaultdict(list)
    for test in tests:
        by_file[file_of(test)].append(test.partition("::")[2])
    editable: set[str] = set()
    # An id that names no file of the repository comes from a report that does not say where tests are.
    for path, role in states.roles([path for path in by_file if path in after]).items():
        if not role.belongs_to_tests:
            inline = states.layout.inline_tests(path)
            safe = inline.restorable(by_file[path], before[path], after[path]) if inline and path in before else set()
            editable.update(f"{path}::{name}".removesuffix("::") for name in by_file[path] if name not in safe)
    return editable
