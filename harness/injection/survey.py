"""From the projects whose tests run to the order in which their bugs are tried."""

from collections.abc import Callable, Collection, Mapping

from harness.git.mirror import Commit
from harness.git.store import Store
from harness.injection.bugs import Bug
from harness.injection.copies import Copies
from harness.injection.kinds import COMBINED, REWRITE, UNDONE_FIX
from harness.injection.rewriting import functions_in
from harness.injection.schedule import Schedule
from harness.injection.suite import Suite
from harness.injection.undoing import undone_fixes
from harness.mutation.edits import Edit, edits_in


def schedule_for(
    store: Store,
    head: Commit,
    suites: Mapping[str, Suite],
    kinds: Collection[str],
    seed: int,
    reading: Callable[[str], None] = lambda path: None,
) -> Schedule:
    """`suites` has the suite of each file that may be edited."""
    tree, copies = store.files(head.sha), Copies(store.files(head.sha))

    def may_be_reached(edit: Edit) -> bool:
        return suites[edit.path].reach.reaches(edit.path, edit.line) is not False

    def allowed(bug: Bug) -> bool:
        if bug.kind == COMBINED:
            return True
        in_one_project = len({id(suites[path]) for path in bug.paths}) == 1
        return in_one_project and any(map(may_be_reached, bug.edits)) and not any(map(copies.give_away, bug.edits))

    edits: list[Edit] = []
    for path in sorted(suites):
        reading(path)
        if not set(kinds) <= {REWRITE, UNDONE_FIX}:
            edits += edits_in(path, tree[path])
        if REWRITE in kinds:
            edits += functions_in(path, tree[path])
    undone = undone_fixes(store, head, suites.keys(), seed)
    projects = {path: id(suite) for path, suite in suites.items()}
    return Schedule(filter(may_be_reached, edits), undone, kinds, seed, projects, allowed)
