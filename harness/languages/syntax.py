"""What context windows and the leak screen need to know about source code, whatever its language."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath
from typing import Literal, Protocol, cast

from harness.git.tree import Tree

# By name, so that a grammar is loaded only when a file needs it.
_MODULES = {
    ".py": "harness.languages.python.syntax",
    ".pyi": "harness.languages.python.syntax",
}


@dataclass(frozen=True)
class Definition:
    """A named thing at the top of a file or in a class. Local functions are part of the one around them."""

    qualified_name: str
    kind: Literal["function", "class", "variable"]
    start_line: int
    """1-based and inclusive like `end_line`. Decorators count."""
    end_line: int

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition(".")[2]

    def holds(self, line: int) -> bool:
        return self.start_line <= line <= self.end_line


@dataclass(frozen=True)
class Reference:
    """A use of a name. `parts` is ("a", "b") for `a.b`, and ("", "b") for a member of a computed value."""

    parts: tuple[str, ...]
    line: int


@dataclass(frozen=True)
class Import:
    """Within the importing file, `alias` stands for `member` of the file at `path`."""

    alias: str
    """May be dotted. "*" brings in all of the file's names."""
    path: str
    member: str = ""
    """Empty for the file itself."""


class Syntax(Protocol):
    """No member raises on source that does not parse: each returns what could be made out."""

    def definitions(self, source: bytes) -> list[Definition]:
        """Functions, classes and their methods, in order of their first line."""

    def variables(self, source: bytes) -> list[Definition]:
        """Constants and other names that are assigned at the top of the file."""

    def references(self, source: bytes, first_line: int, last_line: int) -> list[Reference]:
        """The names that these lines use."""

    def may_provide(self, source: bytes, name: str) -> bool:
        """A quick look that saves parsing: False if importing `name` from this file cannot work."""

    def runs_unasked(self, method: str) -> bool:
        """Whether using a class can run this method without naming it, as with a constructor."""

    def imports(self, source: bytes, path: str, tree: Tree) -> list[Import]:
        """The imports that lead to a file of the tree. Looks at the tree's paths, never its contents."""

    def implicit_imports(self, path: str, tree: Tree) -> list[Import]:
        """Files whose names this one can use without importing them."""

    def declared_name(self, line: str) -> tuple[str, Literal["function", "class"]] | None:
        """What a single line starts to define, for when there is a diff and no file."""


def syntax_for(path: str) -> Syntax | None:
    module = _MODULES.get(PurePosixPath(path).suffix)
    return cast(Syntax, import_module(module)) if module else None


def innermost(definitions: Iterable[Definition], line: int) -> Definition | None:
    around = (definition for definition in definitions if definition.holds(line))
    return min(around, key=lambda definition: definition.end_line - definition.start_line, default=None)
