"""Candidates from a repository's own commits."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby

from harness import diffs
from harness.git.mirror import Commit
from harness.git.split import split
from harness.git.store import SUBMODULE, Change, Store
from harness.languages.base import Role
from harness.languages.layout import Layout, language_by_name_of
from harness.languages.registry import language_named, task_languages
from harness.records import Candidate, Reason, digest, printable
from harness.sources.statements import statement
from harness.states import States

MOST_FILES = 100
MOST_LINES = 3000
MOST_BYTES = 10 << 20
_FOREIGN_CODE = (".kt", ".scala", ".rb", ".cs", ".php", ".swift", ".ex", ".dart", ".hs")


class Unsuitable(Exception):
    """The commit cannot make a task, as its diff alone shows."""

    def __init__(self, reason: Reason, detail: str, language: str = "") -> None:
        super().__init__(detail)
        self.reason, self.detail, self.language = reason, detail, language


def candidate_from(store: Store, commit: Commit) -> Candidate:
    """The commit against its first parent. Raises Unsuitable."""
    if not commit.parents:
        shallow = "The clone is shallow and lacks its parent; run `git fetch --unshallow` there and mine again."
        raise Unsuitable(Reason.NO_PARENT, shallow if store.mirror.shallow else "It is the first commit.")
    base = commit.parents[0]
    changes = store.changes(base, commit.sha)
    paths = [change.path for change in changes]
    tree = store.files(commit.sha)
    foreign = any(path.endswith(_FOREIGN_CODE) for path in paths)
    main = main_language(paths) or (None if foreign else main_language(tree))
    if main is None:
        if not any("test" in path.lower() or "spec" in path.lower() for path in paths):
            raise Unsuitable(Reason.NO_TEST_CHANGE, "It changes no test.")
        supported = ", ".join(task_languages())
        raise Unsuitable(Reason.UNSUPPORTED, f"It changes no code in a supported language ({supported}).")
    layout = Layout(tree, language_named(main))
    roles = layout.roles(paths)
    inline = [change.path for change in changes if _changes_inline_tests(store, change, layout)]
    tests = [path for path, role in roles.items() if role in (Role.TEST, Role.TEST_SUPPORT)] + inline
    language = _task_language(tests, roles, layout) or main
    _check_changes(changes, roles, tests, language)
    layout = Layout(tree, language_named(language))
    roles = layout.roles(paths)
    patches = split(store, base, changes, roles, layout)
    if patches.inseparable:
        detail = (
            f"In {patches.inseparable[0]} the changed tests touch the lines of the fix, so the two cannot be parted."
        )
        raise Unsuitable(Reason.UNSUPPORTED, detail, language)
    if not patches.test_patch:
        raise Unsuitable(Reason.NO_TEST_CHANGE, "It changes no test that can be parted from the fix.", language)
    fix = [file for file in diffs.parse(patches.gold_patch) if roles.get(file.path) is Role.SOURCE]
    lines = sum(file.added + file.removed for file in fix)
    size = len(patches.gold_patch) + len(patches.test_patch)
    if not fix:
        detail = "It changes tests, test dependencies or runner settings, and no other source."
        raise Unsuitable(Reason.NO_SOURCE_CHANGE, detail, language)
    if len(fix) > MOST_FILES or lines > MOST_LINES or size > MOST_BYTES:
        raise Unsuitable(
            Reason.TOO_LARGE,
            f"The fix changes {lines:,} lines in {len(fix):,} source files, and the diff is {size / 2**20:.1f} MiB; "
            f"the limits are {MOST_LINES:,} lines, {MOST_FILES} files and {MOST_BYTES >> 20} MiB.",
            language,
        )
    merged = [each.message for each in store.mirror.merged_by(commit)] if len(commit.parents) > 1 else []
    return Candidate(
        base_commit=base,
        test_patch=patches.test_patch,
        gold_patch=patches.gold_patch,
        language=language,
        statement=statement(commit.message, merged),
        commit=commit.sha,
        date=commit.date,
    )


def main_language(paths: Iterable[str]) -> str | None:
    """The language that most of these files are written in. Declaration files only describe others."""
    counts = Counter[str]()
    for path in paths:
        if (language := language_by_name_of(path)) and (name := language.SUFFIXES.get(posixpath.splitext(path)[1])):
            counts[name] += 1 if path.endswith((".d.ts", ".d.mts", ".d.cts")) else 1000
    return max(counts, key=counts.__getitem__, default=None)


def _task_language(tests: list[str], roles: dict[str, Role], layout: Layout) -> str | None:
    """That of the source which the changed tests can be about."""
    tested = layout.by_language(tests)
    own = [path for path in roles if layout.language(path) is language_by_name_of(path) in tested]
    found = main_language(path for path in own if roles[path] is Role.SOURCE) or main_language(own)
    return found or next((language.NAME for language in tested), None)


def _changes_inline_tests(store: Store, change: Change, layout: Layout) -> bool:
    """Tests in a new source file do not count: without the fix, there is no file for them to be in."""
    old, new, inline = change.old, change.new, layout.inline_tests(change.path)
    if not (inline and old and new and old.is_file and new.is_file):
        return False
    content = store.read(old)
    return inline.divide(content, store.read(new))[0] != content


def _check_changes(changes: list[Change], roles: dict[str, Role], tests: list[str], language: str) -> None:
    def refuse(reason: Reason, detail: str) -> Unsuitable:
        return Unsuitable(reason, detail, language)

    if not tests:
        raise refuse(Reason.NO_TEST_CHANGE, "It changes no test.")
    if all(change.new is None for change in changes if change.path in tests):
        raise refuse(Reason.NO_TEST_CHANGE, "It only deletes tests.")
    if Role.SOURCE not in roles.values():
        raise refuse(Reason.NO_SOURCE_CHANGE, "It changes tests, but no source.")
    check_carriable(changes, language)


def check_carriable(changes: list[Change], language: str) -> None:
    """Raises Unsuitable for a change that a task's patches cannot hold."""
    for change in changes:
        if printable(change.path) != change.path:
            raise Unsuitable(Reason.UNSUPPORTED, f"The file name {printable(change.path)} is not UTF-8.", language)
        if any(entry and entry.mode == SUBMODULE for entry in (change.old, change.new)):
            detail = f"It changes the submodule {change.path}, which a patch cannot carry."
            raise Unsuitable(Reason.UNSUPPORTED, detail, language)


def change_hash(states: States) -> str:
    """Like git's patch id: the same for a cherry-pick, whatever its line numbers and changelog entry."""
    return hash_of_change(states.candidate, states.roles([change.path for change in states.fix_changes]))


def hash_of_change(candidate: Candidate, roles: Mapping[str, Role]) -> str:
    """`roles` are those of the files that the fix changes."""
    parts: list[str | bytes] = []
    for patch in (candidate.test_patch, candidate.gold_patch):
        # Some datasets repeat a file's header for each of its hunks.
        for path, group in groupby(diffs.parse(patch), key=lambda file: file.path):
            if roles.get(path) is not Role.OTHER:
                sections = list(group)
                lines = (line for file in sections for hunk in file.hunks for line in hunk.lines)
                changed = "\n".join(line.kind + line.text for line in lines if line.kind != "context")
                parts += [path, patch if sections[0].binary else changed]
    return digest(*parts)


def on_commit(change: str, base_commit: str) -> str:
    """The hash that an imported task is stored under. A row may give only the start of its commit's hash."""
    return digest(change, base_commit[:7])
