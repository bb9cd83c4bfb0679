"""Putting a task's own tests back over a candidate's edits."""

from harness.git.store import Change, Entry
from harness.grade.starters import starts_tests
from harness.languages.base import InlineTests
from harness.records import Recipe
from harness.states import States


def with_tests_restored(states: States, patched: str, recipe: Recipe) -> tuple[str, list[str]]:
    """The tree to run, and the paths where an edit of the candidate's was undone."""
    store, layout = states.store, states.layout
    before, after = store.files(states.before).entries, store.files(states.after).entries
    edits = store.changes(states.start, patched)
    roles = states.roles([change.path for change in edits])
    in_fix = {change.path for change in states.fix_changes}
    restored = {change.path: change.new for change in states.test_changes}
    undone = []
    for change in edits:
        path, language = change.path, layout.language(change.path)
        is_hook = language.is_runner_hook(path, store.files(states.after))
        if change.new == after.get(path):
            restored[path] = change.new
        elif path not in in_fix and starts_tests(recipe, path, store.files(states.after)):
            restored[path] = before.get(path)
            undone.append(path)
        elif (inline := layout.inline_tests(path)) and change.new and (path in in_fix or not is_hook):
            restored[path], tampered = _merge_inline(states, inline, change, before.get(path), after.get(path))
            undone += [path] * tampered
        elif language.is_shared(path) and not roles[path].belongs_to_tests:
            restored[path], tampered = _merge_shared(states, change, before.get(path), after.get(path))
            undone += [path] * tampered
        elif path in in_fix and path not in restored:
            continue
        elif path in restored or roles[path].belongs_to_tests or is_hook:
            restored[path] = before.get(path)
            undone.append(path)
    return store.edit(patched, restored), undone


def _merge_inline(
    states: States, inline: InlineTests, edit: Change, before: Entry | None, after: Entry | None
) -> tuple[Entry | None, bool]:
    """The candidate's source, with the task's tests in place of its own."""
    store = states.store
    original = store.read(before)
    if not (edit.new and edit.new.is_file):
        # A link in its place could lead to other tests.
        return (before, True) if inline.are_in(original) else (edit.new, False)
    content = store.read(edit.new)
    tampered = all(inline.differ(content, store.read(entry)) for entry in (edit.old, after))
    return store.write(inline.restore(content, original), edit.new.mode), tampered


def _merge_shared(states: States, edit: Change, before: Entry | None, after: Entry | None) -> tuple[Entry | None, bool]:
    """The candidate's edits to a manifest are kept, with the test patch's, and without new runner settings."""
    store, language = states.store, states.layout.language(edit.path)
    if edit.new and not edit.new.is_file:
        return before, True
    content = store.read(edit.new)
    if before != edit.old:
        content = store.merge(store.read(edit.old), content, store.read(before))
    kept = language.without_tampering(edit.path, content, store.read(before), store.read(after))
    if edit.new is None and not kept:
        return None, False
    return store.write(kept, edit.new.mode if edit.new else "100644"), kept != content
