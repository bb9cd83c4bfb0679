"""The lines of a patch that say what a new Python definition is, and not how it works."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass

from tree_sitter import Node

from harness.languages.parsing import field_text, find, lines_of, text_of

_DEFINITIONS = "[(function_definition) (class_definition)] @node"
# As a parameter is: a name, with a type or a plain default.
_FIELD = re.compile(r"""\w+(: [^=\n]+)?( = (-?[\d.]+|True|False|None|(["'])[\w .-]*\4))?""")


@dataclass(frozen=True)
class Interface:
    lines: frozenset[int] = frozenset()
    """Decorators, signatures and docstrings, and the fields of a class."""
    declarations: str = ""
    """Their text, without the docstrings."""


def interface_of(path: str, source: str, new_names: Set[str]) -> Interface:
    """Other languages document in comments, which are never taken for code."""
    if not new_names or not path.endswith(".py"):
        return Interface()
    nodes = find("python", source.encode(errors="replace"), _DEFINITIONS)
    parts = [part for node in nodes if field_text(node, "name") in new_names for part in _parts(node)]
    lines = frozenset(line for part in parts for line in range(lines_of(part)[0], lines_of(part)[1] + 1))
    return Interface(lines, " ".join(text_of(part) for part in parts if not _is_docstring(part)))


def _parts(node: Node) -> Iterator[Node]:
    head = [each for each in node.children if each.type not in ("block", "comment")]
    body = node.child_by_field_name("body")
    if body is None or lines_of(body)[0] == lines_of(head[-1])[1]:
        return
    if node.parent and node.parent.type == "decorated_definition":
        yield from (each for each in node.parent.children if each.type == "decorator")
    yield from head
    for at, statement in enumerate(each for each in body.named_children if each.type != "comment"):
        is_field = node.type == "class_definition" and _FIELD.fullmatch(text_of(statement))
        if is_field or (at == 0 and _is_docstring(statement)):
            yield statement


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [each.type for each in node.children] == ["string"]
