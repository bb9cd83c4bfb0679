"""Chooses what a window shows.

The fix decides one thing only: which pages of a file that must be cut are sure to be shown. Page breaks, the
other files and the order follow from the buggy files' names and the tests, which a solver has anyway.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness import diffs
from harness.context import relations
from harness.context.excerpts import Excerpt
from harness.context.symbols import Symbol, Symbols
from harness.git.tree import Tree
from harness.languages.conventions import is_named_as_test, looks_generated
from harness.languages.syntax import syntax_for
from harness.records import digest

MIN_LINES = 500
MAX_LINES = 1500
# When buggy files must be cut, they leave some room for what is around them.
_CUT_FILES_LINES = 1150
_PAGE_LENGTHS = (100, 30, 1)
_MAX_FILLER_FILES = 200


@dataclass(frozen=True)
class ContextFile:
    path: str
    content: str


def context_window(
    start: Tree, tests: Tree, gold_patch: bytes, buggy_files: Sequence[str], fail_to_pass: Sequence[str]
) -> tuple[ContextFile, ...] | None:
    """Files and parts of files from `start`, by path, or None if what the fix changes cannot fit.

    `tests` is `start` plus the test patch. It is only followed, never shown.
    """
    changes = diffs.parse(gold_patch)
    focus = list(buggy_files) or [diff.path for diff in changes]
    symbols = Symbols(tests, focus)
    roots, test_names = relations.failing_tests(symbols, fail_to_pass)
    needed = relations.dependencies(symbols, roots, test_names)

    window = _Window(start)
    buggy = [excerpt for path in sorted(set(buggy_files)) if (excerpt := window.excerpt(path))]
    # The patch of a file that is not UTF-8 names no lines, so only the whole file is sure to hold them.
    unplaced = {diff.old_path for diff in changes if diff.binary}
    if sum(len(each.lines) for each in buggy) > MAX_LINES and any(each.path in unplaced for each in buggy):
        return None
    if not _show_buggy_files(window, buggy, _changed_lines(changes), needed, digest(gold_patch)):
        return None

    settled = {*buggy_files, *filter(_holds_only_tests, (test.partition("::")[0] for test in fail_to_pass))}
    nearby = [path for path in relations.neighbours(start, focus) if path not in settled]
    if window.room > 0:
        reached = [symbol.path for symbol in needed if symbol.path in nearby]
        callers = relations.callers(symbols, list(dict.fromkeys(reached + nearby)))
        for symbol in relations.take_turns(
            [each for each in needed if each.path not in settled and each not in roots], callers
        ):
            _show_symbol(window, symbol)
    for excerpt in [*buggy, *window.visible()]:
        window.show_whole(excerpt)
    _fill(window, [*(excerpt.path for excerpt in window.visible()), *nearby[:_MAX_FILLER_FILES]])
    return tuple(ContextFile(excerpt.path, excerpt.text()) for excerpt in window.visible())


class _Window:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.size = 0
        self._excerpts: dict[str, Excerpt | None] = {}

    @property
    def room(self) -> int:
        return MAX_LINES - self.size

    def excerpt(self, path: str) -> Excerpt | None:
        """None for a file that is missing or binary."""
        if path not in self._excerpts:
            source = self.tree.get(path)
            self._excerpts[path] = None if source is None or b"\0" in source else Excerpt(path, source)
        return self._excerpts[path]

    def visible(self) -> list[Excerpt]:
        excerpts = (each for each in self._excerpts.values() if each and (each.whole or each.shown))
        return sorted(excerpts, key=lambda excerpt: excerpt.path)

    def show(self, excerpt: Excerpt, pieces: set[int], limit: int = MAX_LINES) -> bool:
        fits = self._grow(excerpt.size(pieces) - excerpt.size(), limit)
        if fits:
            excerpt.shown |= pieces
        return fits

    def show_whole(self, excerpt: Excerpt, limit: int = MAX_LINES) -> bool:
        fits = self._grow(len(excerpt.lines) - excerpt.size(), limit)
        excerpt.whole |= fits
        return fits

    def _grow(self, lines: int, limit: int) -> bool:
        fits = self.size + lines <= limit
        self.size += lines if fits else 0
        return fits


def _holds_only_tests(path: str) -> bool:
    syntax = syntax_for(path)
    return is_named_as_test(path) or not (syntax and syntax.TESTS_IN_SOURCE_FILES)


def _changed_lines(changes: Sequence[diffs.FileDiff]) -> dict[str, set[int]]:
    changed: dict[str, set[int]] = {}
    for diff in changes:
        for edit in diffs.edits(diff):
            changed.setdefault(diff.old_path or "", set()).update(edit.old_numbers)
    return changed


def _show_buggy_files(
    window: _Window, buggy: list[Excerpt], changed: Mapping[str, set[int]], needed: list[Symbol], seed: str
) -> bool:
    if sum(len(excerpt.lines) for excerpt in buggy) <= MAX_LINES:
        return all(window.show_whole(excerpt) for excerpt in buggy)

    for length in _PAGE_LENGTHS:
        pages = [(excerpt, page) for excerpt in buggy for page in excerpt.pages(length) if page]
        required: dict[Excerpt, set[int]] = {excerpt: set() for excerpt in buggy}
        for excerpt, page in pages:
            # Every file shows its first page, so that a change to the imports looks like any other.
            if page.start == 1 or not changed.get(excerpt.path, set()).isdisjoint(page):
                required[excerpt] |= excerpt.pieces_at(page)
        if sum(excerpt.size(pieces) for excerpt, pieces in required.items()) <= _CUT_FILES_LINES // 2:
            break
    if not all(window.show(excerpt, pieces) for excerpt, pieces in required.items()):
        return False

    # The changed pages hide among at least as many others.
    limit = min(MAX_LINES, max(_CUT_FILES_LINES, 2 * window.size))
    for excerpt in sorted(buggy, key=lambda excerpt: len(excerpt.lines)):
        window.show_whole(excerpt, window.size + (limit - window.size) // 2)

    # By name, since a test patch moves the lines of a file that holds tests too.
    first_lines = {excerpt.path: excerpt.first_lines() for excerpt in buggy}
    places = [(each.path, first_lines.get(each.path, {}).get(each.definition.qualified_name, 0)) for each in needed]

    def priority(entry: tuple[Excerpt, range]) -> tuple[int, str]:
        path, page = entry[0].path, entry[1]
        ranks = (rank for rank, place in enumerate(places) if place[0] == path and place[1] in page)
        return next(ranks, len(needed)), digest(seed, path, str(page.start))

    for excerpt, page in sorted(pages, key=priority):
        window.show(excerpt, excerpt.pieces_at(page), limit)
    return True


def _show_symbol(window: _Window, symbol: Symbol) -> None:
    """One long file must not crowd out the rest, so it is shown whole only if there is room at the end."""
    excerpt = window.excerpt(symbol.path) if window.room > 2 else None
    if excerpt is None or looks_generated(excerpt.source):
        return
    if not window.show_whole(excerpt, window.size + window.room // 3):
        window.show(excerpt, excerpt.pieces_of(symbol.definition.qualified_name))


def _fill(window: _Window, paths: Sequence[str]) -> None:
    for path in paths:
        if window.size >= MIN_LINES:
            return
        excerpt = window.excerpt(path)
        if excerpt and excerpt.lines and not looks_generated(excerpt.source) and not window.show_whole(excerpt):
            for page in excerpt.pages(_PAGE_LENGTHS[0]):
                if window.size < MIN_LINES:
                    window.show(excerpt, excerpt.pieces_at(page))
