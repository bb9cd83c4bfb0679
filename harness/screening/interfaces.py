"""The lines of a patch that say what a new Python definition is, and not how it works."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass

from tree_sitter import Node

from harness.languages.parsing import field_text, find, lines_of, text_of

_DEFINITIONS = "[(function_definition) (class_definition)] @node"
# As a parameter is: a name, with a type or a plain default.
_FIELD = re.compile(r"""\w+(: [^=\n]+)?( = (-?[\d.]+|True|False|None|(["'])[\w .-]*\4))?""")
# Arguments are code. The flags of a dataclass are not: they say how it is called and compared.
_PLAIN_DECORATOR = re.compile(r"@([\w.]+(\(\))?|(\w+\.)?dataclass\((\s*\w+=(True|False),?)+\s*\))\s*(#.*)?")


@dataclass(frozen=True)
class Interface:
    lines: frozenset[int] = frozenset()
    """Plain decorators, signatures and docstrings, and the fields of a class."""
    declarations: str = ""
    """Their text, without the docstrings."""


def interface_of(path: str, source: str, new: Set[tuple[str, int]]) -> Interface:
    """`new` has the name of each new definition with its added lines, since an old one may have the same name.

    Other languages document in comments, which are never taken for code.
    """
    if not new or not path.endswith(".py"):
        return Interface()
    nodes = [node for node in find("python", source.encode(errors="replace"), _DEFINITIONS) if _is_new(node, new)]
    parts = [part for node in nodes for part in _parts(node)]
    lines = {line for part in parts for line in _lines(part)} - {line for node in nodes for line in _shared_line(node)}
    return Interface(frozenset(lines), " ".join(text_of(part) for part in parts if not _is_docstring(part)))


def _lines(node: Node) -> range:
    return range(lines_of(node)[0], lines_of(node)[1] + 1)


def _is_new(node: Node, new: Set[tuple[str, int]]) -> bool:
    """What a function defines inside itself is how it works."""
    outer, name = node.parent, field_text(node, "name")
    while outer and outer.type != "function_definition":
        outer = outer.parent
    return outer is None and any((name, line) in new for line in _lines(node))


def _head(node: Node) -> list[Node]:
    return [each for each in node.children if each.type not in ("block", "comment")]


def _shared_line(node: Node) -> set[int]:
    """The last of the signature, if code follows on it."""
    body = node.child_by_field_name("body")
    if body is None or text_of(body) in ("...", "pass"):
        return set()
    return {lines_of(body)[0]} & {lines_of(_head(node)[-1])[1]}


def _parts(node: Node) -> Iterator[Node]:
    if (body := node.child_by_field_name("body")) is None:
        return
    if node.parent and node.parent.type == "decorated_definition":
        decorators = (each for each in node.parent.children if each.type == "decorator")
        yield from (each for each in decorators if _PLAIN_DECORATOR.fullmatch(text_of(each)))
    yield from _head(node)
    for at, statement in enumerate(each for each in body.named_children if each.type != "comment"):
        is_field = node.type == "class_definition" and _FIELD.fullmatch(text_of(statement))
        if is_field or (at == 0 and _is_docstring(statement)):
            yield statement


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [each.type for each in node.children] == ["string"]
