"""Small questions about syntax trees, and the proposal that each rule makes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from harness.languages.parsing import field_text
from harness.mutation.grammars import COMMENTS, Grammar


class Proposal(NamedTuple):
    start: int
    end: int
    replacement: bytes
    kind: str


def put(node: Node, text: str | bytes, kind: str) -> Proposal:
    return Proposal(node.start_byte, node.end_byte, text.encode() if isinstance(text, str) else text, kind)


def exchange(source: bytes, first: Node, second: Node, kind: str) -> Proposal:
    between = source[first.end_byte : second.start_byte]
    return Proposal(first.start_byte, second.end_byte, raw(second) + between + raw(first), kind)


def raw(node: Node | None) -> bytes:
    return (node.text or b"") if node else b""


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def walk(root: Node, enters: Callable[[Node], bool] = lambda _: True) -> Iterator[Node]:
    """In order, without recursion: generated expressions can be thousands deep."""
    stack = [root]
    while stack:
        if enters(node := stack.pop()):
            yield node
            stack += reversed(node.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def outermost_function(node: Node, grammar: Grammar) -> Node | None:
    return next((each for each in reversed([*ancestors(node)]) if each.type in grammar.functions), None)


def function_name(node: Node) -> str:
    """Its own or, if it has none, that of what it is assigned to."""
    holders = (field_text(node.parent, field) for field in ("name", "left", "key")) if node.parent else ()
    return field_text(node, "name") or next(filter(None, holders), "")


def bare(node: Node) -> Node:
    """Without the brackets or the statement around an expression."""
    while node.type in ("parenthesized_expression", "expression_statement") and len(parts(node)) == 1:
        node = parts(node)[0]
    return node


def statements_of(block: Node | None) -> list[Node]:
    """Of a block, a case or an `else`. A statement without braces is its own."""
    if block is None:
        return []
    inner = parts(block)
    if block.type == "else_clause" or (inner and inner[-1].type == "statement_list"):
        return statements_of(inner[-1])
    if block.type in ("switch_case", "expression_case", "type_case"):
        labels = [*block.children_by_field_name("value"), *block.children_by_field_name("type")]
        return [each for each in inner if each not in labels]
    if block.type.endswith(("block", "_list", "_body", "_group", "_default", "default_case")):
        return [each for each in inner if each.type != "switch_label"]
    return [block]
