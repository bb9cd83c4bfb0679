"""Which tests a test patch leaves as they were."""

from collections.abc import Callable, Iterable
from functools import cache

from harness.git.tree import Tree
from harness.languages.syntax import syntax_for
from harness.runners.base import file_of


def unchanged_tests(tests: Iterable[str], old: Tree, new: Tree) -> set[str]:
    """A test counts as unchanged when its own lines, decorators included, read the same.

    So does one whose lines are in neither tree: it is inherited, or its id names no source file.
    """
    before, after = _reader(old), _reader(new)
    same_file = cache(lambda path: old.get(path) == new.get(path))
    return {test for test in tests if same_file(file_of(test)) or before(test) == after(test)}


def _reader(tree: Tree) -> Callable[[str], list[list[bytes]]]:
    @cache
    def read(path: str) -> tuple[bytes, list[bytes]]:
        source = tree.get(path, b"")
        return source, source.split(b"\n")

    def own_lines(test: str) -> list[list[bytes]]:
        path, _, name = test.partition("::")
        if not (syntax := syntax_for(path)):
            return []
        source, lines = read(path)
        return [lines[each.start_line - 1 : each.end_line] for each in syntax.find_test(source, name).own]

    return own_lines
