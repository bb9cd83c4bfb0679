"""What context windows and the leak screen need to know about source code, whatever its language."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Literal, Protocol, cast

from harness.languages.indexed import IndexedTree

# By name, so that a language's code is loaded only when a file needs it.
_SYNTAXES = {
    **dict.fromkeys([".py", ".pyi"], "harness.languages.python.syntax:"),
    **dict.fromkeys([".js", ".jsx", ".mjs", ".cjs"], "harness.languages.javascript.syntax:JAVASCRIPT"),
    **dict.fromkeys([".ts", ".mts", ".cts"], "harness.languages.javascript.syntax:TYPESCRIPT"),
    ".tsx": "harness.languages.javascript.syntax:TSX",
    ".go": "harness.languages.go.syntax:GO",
    ".rs": "harness.languages.rust.syntax:RUST",
    ".java": "harness.languages.java.syntax:JAVA",
}

Kind = Literal["function", "class", "type", "module", "block", "variable"]
"""A block only groups others, as Rust's `impl` does. Its name is in brackets, so that no code can refer to it."""


@dataclass(frozen=True)
class Definition:
    """A named thing at the top of a file or in a class. Local functions are part of the one around them."""

    qualified_name: str
    """Dotted in every language. Not unique: overloads share one."""
    kind: Kind
    start_line: int
    """1-based and inclusive like `end_line`. Decorators, attributes and doc comments count."""
    end_line: int
    head_end: int = field(default=0, compare=False)
    """The line on which its members start or, if it can have none, its last. 0 if not known."""

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        """The name of the class or module that it is a member of, if any."""
        return self.qualified_name.rpartition(".")[0].rpartition(".")[2]

    @property
    def is_scope(self) -> bool:
        return self.kind not in ("function", "variable")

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
    """May be dotted. Empty for the file itself."""


@dataclass(frozen=True)
class FoundTest:
    own: tuple[Definition, ...]
    """The test's lines. Several if its name does not tell them apart, and none if they are not in the file."""
    around: tuple[Definition, ...] = ()
    """What else of the file runs for it: its class, or its suite's hooks."""
    member: str = ""
    """The name that it has as a method, by which it can be found if it is inherited."""


class Syntax(Protocol):
    """No member raises on source that does not parse: each returns what could be made out."""

    OPEN_SCOPES: tuple[Kind, ...]
    """The kinds of definition inside which their members go by their bare names."""
    COMMON_METHODS: frozenset[str]
    """Names that so many types have a method of that they say little without the type's."""
    METHODS_IN_OTHER_FILES: bool
    TESTS_IN_SOURCE_FILES: bool

    def definitions(self, source: bytes) -> list[Definition]:
        """Functions, classes and their methods, in order of their first line."""

    def variables(self, source: bytes) -> list[Definition]:
        """Constants and other names that are assigned at the top of the file, and fields where they are declared."""

    def references(self, source: bytes, first_line: int, last_line: int) -> list[Reference]:
        """The names that these lines use."""

    def may_provide(self, source: bytes, name: str) -> bool:
        """A quick look that saves parsing: False if importing `name` from this file cannot work."""

    def runs_unasked(self, method: Definition) -> bool:
        """Whether using a class can run this method without naming it, as with a constructor."""

    def imports(self, source: bytes, path: str, tree: IndexedTree) -> list[Import]:
        """The imports that lead to a file of the tree. May read manifests, such as go.mod."""

    def implicit_imports(self, path: str, tree: IndexedTree) -> list[Import]:
        """Files whose names this one can use without importing them."""

    def declared_name(self, line: str) -> tuple[str, Kind] | None:
        """What a single line starts to define, for when there is a diff and no file."""

    def find_test(self, source: bytes, name: str) -> FoundTest:
        """`name` is what follows the file and `::` in the test's id."""


def syntax_for(path: str) -> Syntax | None:
    name = _SYNTAXES.get(posixpath.splitext(path)[1])
    return _load(name) if name else None


def family_of(path: str) -> str | None:
    """The same for files that can import each other, as those of JavaScript and TypeScript can."""
    return _SYNTAXES.get(posixpath.splitext(path)[1], "").partition(":")[0] or None


@cache
def _load(name: str) -> Syntax:
    return cast(Syntax, resolve_name(name))


def innermost(definitions: Iterable[Definition], line: int) -> Definition | None:
    around = (definition for definition in definitions if definition.holds(line))
    return min(around, key=lambda definition: definition.end_line - definition.start_line, default=None)
