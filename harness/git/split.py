"""The split of one change into a test patch and a fix."""

from dataclasses import dataclass

from harness.errors import PatchError
from harness.git.store import Change, Entry, Store
from harness.languages.base import Language, Role


@dataclass(frozen=True)
class Split:
    test_patch: bytes
    gold_patch: bytes


def split(store: Store, base: str, changes: list[Change], roles: dict[str, Role], language: Language) -> Split:
    """Both patches are against `base` and apply in either order; together they are the whole change."""
    tests = {change.path: change.new for change in changes if roles[change.path].belongs_to_tests}
    fix = {change.path: change.new for change in changes if change.path not in tests}
    shared: dict[str, tuple[Entry, Entry]] = {}
    for change in changes:
        if change.path in fix and (halves := _halves(store, change, language)):
            if halves[0] == change.new:
                tests[change.path] = fix.pop(change.path)
            else:
                shared[change.path] = halves

    def patches(test_side: dict[str, Entry | None], fix_side: dict[str, Entry | None]) -> Split:
        return Split(store.diff(base, store.edit(base, test_side)), store.diff(base, store.edit(base, fix_side)))

    if shared:
        by_hunk = patches(
            tests | {path: halves[0] for path, halves in shared.items()},
            fix | {path: halves[1] for path, halves in shared.items()},
        )
        if _commute(store, base, by_hunk, store.edit(base, tests | fix)):
            return by_hunk
    return patches(tests, fix)


def _halves(store: Store, change: Change, language: Language) -> tuple[Entry, Entry] | None:
    """For a file that holds both: the file with only its test hunks, and with only the others."""
    old, new = change.old, change.new
    if not (old and new and old.is_file and new.is_file and language.is_shared(change.path)):
        return None
    content = store.read(old)
    test_half, fix_half = language.divide(change.path, content, store.read(new))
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
