"""Syntax trees from tree-sitter, which makes one of any bytes: what does not parse becomes an ERROR node."""

from functools import cache, lru_cache
from importlib import import_module

from tree_sitter import Language, Node, Parser, Query, QueryCursor

# By name, so that a grammar is loaded only when a file needs it.
_GRAMMARS = {
    "python": ("tree_sitter_python", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "go": ("tree_sitter_go", "language"),
    "rust": ("tree_sitter_rust", "language"),
    "java": ("tree_sitter_java", "language"),
}
GRAMMAR_MODULES = sorted({module for module, _ in _GRAMMARS.values()})


@lru_cache(maxsize=48)
def parse(grammar: str, source: bytes) -> Node:
    """The root of the file's tree. Safe to call from any thread."""
    return Parser(_language(grammar)).parse(source).root_node


def find(grammar: str, source: bytes, pattern: str, lines: tuple[int, int] | None = None) -> list[Node]:
    """What a query captures as `@node`, in order. `lines` is 1-based and inclusive."""
    cursor = QueryCursor(_query(grammar, pattern))
    if lines:
        cursor.set_point_range((lines[0] - 1, 0), (lines[1], 0))
    return sorted(cursor.captures(parse(grammar, source)).get("node", []), key=lambda node: node.start_byte)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def lines_of(node: Node) -> tuple[int, int]:
    """The first and the last line, 1-based. A closing line break does not start another."""
    (first, _), (last, column) = node.start_point, node.end_point
    return first + 1, max(first + 1, last + 1 if column else last)


@cache
def _language(grammar: str) -> Language:
    module, function = _GRAMMARS[grammar]
    return Language(getattr(import_module(module), function)())


@cache
def _query(grammar: str, pattern: str) -> Query:
    return Query(_language(grammar), pattern)
