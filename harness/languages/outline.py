"""The part of `Syntax` that languages with braces share. A subclass gives tables, and says what a node declares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from tree_sitter import Node

from harness.languages.indexed import IndexedTree
from harness.languages.parsing import find, lines_of, parse
from harness.languages.syntax import Definition, FoundTest, Import, Kind, Reference

MAX_NESTING = 40
_LINK = re.compile(rb"\s*(?:[?!]?\.|::)\s*")
_ENDS_IN_LINK = re.compile(rb"(?:(?<!\.)\.|::)\s*\Z")


@dataclass(frozen=True)
class Declared:
    name: str
    kind: Kind
    body: Node | None = None
    """The node whose children are its members."""
    owner: str | None = None
    """What its members' names start with, if not with its own. May be empty."""


class OutlinedSyntax(ABC):
    OPEN_SCOPES: ClassVar[tuple[Kind, ...]] = ()
    COMMON_METHODS: ClassVar[frozenset[str]] = frozenset()
    METHODS_IN_OTHER_FILES = False
    TESTS_IN_SOURCE_FILES = False

    TRANSPARENT: ClassVar[frozenset[str]] = frozenset({"ERROR"})
    """Nodes whose children count as their parent's."""
    ATTACHED: ClassVar[frozenset[str]] = frozenset()
    """Nodes that belong to the declaration after them, as comments right above it do."""
    MEMBER_NAMES: ClassVar[frozenset[str]] = frozenset()
    """Nodes that use a name only after a dot. Elsewhere they are keys."""
    DECLARING_LINES: ClassVar[Mapping[Kind, re.Pattern[str]]]
    """The last group that takes part in a match is the name."""

    def __init__(self, grammar: str, names: str) -> None:
        """`names` lists the types of the nodes that are names."""
        self.grammar = grammar
        self._names_query = f"[{' '.join(f'({name})' for name in names.split())}] @node"

    @abstractmethod
    def declared(self, node: Node) -> Iterator[Declared]:
        """What a statement at the top of a file or in a class declares."""

    @abstractmethod
    def imports(self, source: bytes, path: str, tree: IndexedTree) -> list[Import]: ...

    @abstractmethod
    def find_test(self, source: bytes, name: str) -> FoundTest: ...

    @abstractmethod
    def may_provide(self, source: bytes, name: str) -> bool: ...

    def implicit_imports(self, path: str, tree: IndexedTree) -> list[Import]:
        return []

    def definitions(self, source: bytes) -> list[Definition]:
        return [each for each in _outline(self, source) if each.kind != "variable"]

    def variables(self, source: bytes) -> list[Definition]:
        return [each for each in _outline(self, source) if each.kind == "variable"]

    def references(self, source: bytes, first_line: int, last_line: int) -> list[Reference]:
        """Chains are read from the text between names, which also works inside Rust's macro calls."""
        chains: list[tuple[list[str], int]] = []
        position, in_chain = 0, False
        for node in find(self.grammar, source, self._names_query, (first_line, last_line)):
            name, line = source[node.start_byte : node.end_byte].decode(errors="replace"), lines_of(node)[0]
            between = source[max(position, node.start_byte - 200) : node.start_byte]
            if in_chain and _LINK.fullmatch(between):
                chains[-1][0].append(name)
            elif _ENDS_IN_LINK.search(between):
                chains.append((["", name], line))
                in_chain = True
            elif in_chain := node.type not in self.MEMBER_NAMES:
                if "class" in self.OPEN_SCOPES and (name.isupper() or source.startswith(b"(", node.end_byte)):
                    chains.append((["", name], line))  # It may be inherited.
                chains.append(([name], line))
            position = node.end_byte
        return [Reference(tuple(parts), line) for parts, line in chains]

    def runs_unasked(self, method: Definition) -> bool:
        return method.name in self.COMMON_METHODS

    def declared_name(self, line: str) -> tuple[str, Kind] | None:
        for kind, pattern in self.DECLARING_LINES.items():
            if match := pattern.match(line.lstrip()[:300]):
                return match[match.lastindex or 0], kind
        return None

    def is_comment_on_next(self, node: Node) -> bool:
        return node.type.endswith("comment")

    def statements(self, scope: Node, depth: int = 0) -> Iterator[tuple[Node, int]]:
        """Each with its first line, counting the comments and attributes above it."""
        first = last_comment = last_code = 0
        attached = False
        for node in scope.named_children:
            start, end = lines_of(node)
            if not attached and (not first or start > last_comment + 1):
                first = start
            if self.is_comment_on_next(node) and start > last_code:
                last_comment = end
            elif node.type in self.ATTACHED:
                attached = True
            elif not (attached and node.type.endswith("comment")):
                if node.type not in self.TRANSPARENT:
                    yield node, first
                elif depth < MAX_NESTING:
                    yield from self.statements(node, depth + 1)
                first, last_code, attached = 0, end, False


def named_test(definitions: list[Definition], parts: list[str]) -> FoundTest:
    """For a test that is a definition, given the parts of its qualified name."""
    scopes = {".".join(parts[:depth]) for depth in range(1, len(parts))}
    own = tuple(each for each in definitions if each.qualified_name == ".".join(parts))
    return FoundTest(own, tuple(each for each in definitions if each.qualified_name in scopes), parts[-1])


@lru_cache(maxsize=64)
def _outline(syntax: OutlinedSyntax, source: bytes) -> tuple[Definition, ...]:
    return tuple(_definitions(syntax, parse(syntax.grammar, source), "", 0))


def _definitions(syntax: OutlinedSyntax, scope: Node, prefix: str, depth: int) -> Iterator[Definition]:
    for node, first in syntax.statements(scope):
        last = lines_of(node)[1]
        for each in syntax.declared(node):
            if not each.name.rpartition(".")[2]:
                continue
            head_end = lines_of(each.body)[0] if each.body else last
            yield Definition(prefix + each.name, each.kind, first, last, head_end)
            if each.body and depth < MAX_NESTING:
                owner = each.name if each.owner is None else each.owner
                yield from _definitions(syntax, each.body, f"{prefix}{owner}." if owner else prefix, depth + 1)
