"""Putting a task's own tests back over a candidate's edits."""

from harness.git.store import Change, Entry
from harness.states import States


def with_tests_restored(states: States, patched: str) -> tuple[str, list[str]]:
    """The tree to run, and the paths where an edit of the candidate's was undone."""
    store, language = states.store, states.language
    before, after = store.files(states.before).entries, store.files(states.after).entries
    edits = store.changes(states.start, patched)
    roles = states.roles([change.path for change in edits])
    in_fix = {change.path for change in states.fix_changes}
    restored = {change.path: change.new for change in states.test_changes}
    undone = []
    for change in edits:
        path = change.path
        if change.new == after.get(path):
            restored[path] = change.new
        elif language.is_shared(path) and not roles[path].belongs_to_tests:
            restored[path], tampered = _merge_shared(states, change, before.get(path), after.get(path))
            undone += [path] * tampered
        elif path in in_fix and path not in restored:
            continue
        elif (
            path in restored or roles[path].belongs_to_tests or language.is_runner_hook(path, store.files(states.after))
        ):
            restored[path] = before.get(path)
            undone.append(path)
    return store.edit(patched, restored), undone


def _merge_shared(states: States, edit: Change, before: Entry | None, after: Entry | None) -> tuple[Entry | None, bool]:
    """The candidate's edits to a manifest are kept, with the test patch's, and without new runner settings."""
    store = states.store
    if edit.new and not edit.new.is_file:
        return before, True
    content = store.read(edit.new)
    if before != edit.old:
        content = store.merge(store.read(edit.old), content, store.read(before))
    kept = states.language.without_tampering(edit.path, content, store.read(before), store.read(after))
    if edit.new is None and not kept:
        return None, False
    return store.write(kept, edit.new.mode if edit.new else "100644"), kept != content
