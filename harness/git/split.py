"""The split of one change into a test patch and a fix."""

from dataclasses import dataclass

from harness.errors import PatchError
from harness.git.store import Change, Entry, Store
from harness.languages.base import Role
from harness.languages.layout import Layout


@dataclass(frozen=True)
class Split:
    test_patch: bytes
    gold_patch: bytes
    inseparable: tuple[str, ...] = ()
    """Source files whose changed tests had to stay in the fix."""


def split(store: Store, base: str, changes: list[Change], roles: dict[str, Role], layout: Layout) -> Split:
    """Both patches are against `base` and apply in either order; together they are the whole change.

    A file whose two kinds of hunk touch each other goes to the fix.
    """
    found = _split(store, base, changes, roles, layout, examples=True)
    # Examples in documentation lie closest to the code, and can be left to the fix.
    return _split(store, base, changes, roles, layout, examples=False) if found.inseparable else found


def _split(
    store: Store, base: str, changes: list[Change], roles: dict[str, Role], layout: Layout, *, examples: bool
) -> Split:
    tests = {change.path: change.new for change in changes if roles[change.path].belongs_to_tests}
    fix = {change.path: change.new for change in changes if change.path not in tests}
    shared: dict[str, tuple[Entry, Entry]] = {}
    for change in changes:
        if change.path in fix and (halves := _halves(store, change, layout, examples)):
            if halves[0] == change.new:
                tests[change.path] = fix.pop(change.path)
            else:
                shared[change.path] = halves

    inline = [path for path in shared if layout.inline_tests(path)]

    def patches(halved: list[str], context: int = 3) -> Split:
        sides = (whole | {path: shared[path][side] for path in halved} for side, whole in enumerate((tests, fix)))
        test_patch, gold_patch = (store.diff(base, store.edit(base, entries), context) for entries in sides)
        return Split(test_patch, gold_patch, tuple(path for path in inline if path not in halved))

    # Manifests are given up first: their tests' half is of no use without the tests.
    for halved in (list(shared), inline):
        for context in (3, 1) if halved else ():
            if _commute(store, base, found := patches(halved, context), store.edit(base, tests | fix)):
                return found
    return patches([])


def _halves(store: Store, change: Change, layout: Layout, examples: bool) -> tuple[Entry, Entry] | None:
    """For a file that holds both: the file with only its test hunks, and with only the others."""
    old, new = change.old, change.new
    language, inline = layout.language(change.path), layout.inline_tests(change.path)
    if not (old and new and old.is_file and new.is_file and (inline or language.is_shared(change.path))):
        return None
    content, edited = store.read(old), store.read(new)
    if inline:
        test_half, fix_half = inline.divide(content, edited, examples=examples)
    else:
        test_half, fix_half = language.divide(change.path, content, edited)
    if test_half == content:
        return None
    return store.write(test_half, old.mode), store.write(fix_half, new.mode)


def _commute(store: Store, base: str, patches: Split, whole: str) -> bool:
    """False when hunks of the two sides are so close that one spoils the other's context."""
    orders = ((patches.test_patch, patches.gold_patch), (patches.gold_patch, patches.test_patch))
    try:
        return all(store.apply(store.apply(base, first), second) == whole for first, second in orders)
    except PatchError:
        return False
