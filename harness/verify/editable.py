"""Tests that cannot judge a patch, because the patch could rewrite them."""

from collections import defaultdict
from collections.abc import Iterable

from harness.runners.base import file_of
from harness.states import States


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
