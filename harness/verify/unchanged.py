"""Which tests a test patch leaves as they were."""

from collections.abc import Iterable
from functools import cache

from harness.git.tree import Tree
from harness.languages.syntax import syntax_for


def unchanged_tests(tests: Iterable[str], old: Tree, new: Tree) -> set[str]:
    """A test counts as unchanged when its own definition, decorators included, reads the same."""

    @cache
    def changed_definitions(path: str) -> set[str]:
        before, after = _definitions(old, path), _definitions(new, path)
        return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}

    def is_unchanged(test: str) -> bool:
        path, *names = test.partition("[")[0].split("::")
        return ".".join(names) not in changed_definitions(path)

    return set(filter(is_unchanged, tests))


def _definitions(tree: Tree, path: str) -> dict[str, list[bytes]]:
    syntax, source = syntax_for(path), tree.get(path, b"")
    lines = source.split(b"\n")
    found = syntax.definitions(source) if syntax else []
    return {each.qualified_name: lines[each.start_line - 1 : each.end_line] for each in found}
