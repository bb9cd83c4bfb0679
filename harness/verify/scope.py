"""Which test files a trial runs."""

import posixpath
from collections.abc import Sequence
from itertools import accumulate

from harness.languages.base import Role
from harness.records import Run
from harness.runners.base import file_of
from harness.states import States

_NEAREST_FILES = 12
_LARGE_TEST_BYTES = 8000


def changes_most_of_the_suite(states: States) -> bool:
    """Then a run of the changed files would take nearly as long as one of all."""
    tree, layout = states.layout.tree, states.layout
    changed = sum(len(tree.get(path, b"")) for path in states.changed_tests)
    if changed < _LARGE_TEST_BYTES:
        return False
    suffixes = tuple({posixpath.splitext(path)[1] for path in states.changed_tests})
    others = (path for path in tree if path.endswith(suffixes) and path not in states.changed_tests)
    sizes = accumulate(len(tree[path]) for path in others if layout.roles([path])[path] is Role.TEST)
    return all(size < changed for size in sizes)


def nearest_unchanged(states: States) -> list[str]:
    paths = [change.path for change in states.test_changes + states.fix_changes]
    return [
        path
        for language, own in states.layout.by_language(paths).items()
        for path in language.nearest_tests(own, states.store.files(states.before))
        if path not in states.changed_tests
    ][:_NEAREST_FILES]


def covers(whole: Run, early: Run | None, needed: Sequence[str]) -> bool:
    """False when the runner's settings leave the changed files' failing tests, or a needed file, out of the suite."""
    seen = set(map(file_of, whole.results))

    def ran(path: str) -> bool:
        return path in seen or whole.load_error(path) is not None

    failing = early and {*early.load_errors, *(file_of(test) for test, r in early.results.items() if r.status.failing)}
    return all(map(ran, needed)) and (not failing or any(map(ran, failing)))
