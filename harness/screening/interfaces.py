"""The lines of a patch that say what a new Python definition is, and not how it works."""

import re
from collections.abc import Iterator, Set

from tree_sitter import Node

from harness.languages.parsing import field_text, find, lines_of, text_of

_DEFINITIONS = "[(function_definition) (class_definition)] @node"
# As a parameter is: a name, with a type or a plain default.
_FIELD = re.compile(r"""\w+(: [^=\n]+)?( = (-?[\d.]+|True|False|None|(["'])[\w .-]*\4))?""")


def interface_lines(path: str, source: str, new_names: Set[str]) -> frozenset[int]:
    """Decorators, signatures and docstrings, and the fields of a class. Other languages document in comments."""
    if not new_names or not path.endswith(".py"):
        return frozenset()
    nodes = find("python", source.encode(errors="replace"), _DEFINITIONS)
    return frozenset(line for node in nodes if field_text(node, "name") in new_names for line in _lines(node))


def _lines(node: Node) -> Iterator[int]:
    colon, body = next((each for each in node.children if each.type == ":"), None), node.child_by_field_name("body")
    if colon is None or body is None or lines_of(body)[0] == lines_of(colon)[0]:
        return
    whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
    yield from range(lines_of(whole)[0], lines_of(colon)[0] + 1)
    statements = (each for each in body.named_children if each.type != "comment")
    for at, statement in enumerate(statements):
        is_docstring = at == 0 and [each.type for each in statement.children] == ["string"]
        is_docstring &= statement.type == "expression_statement"
        if is_docstring or (node.type == "class_definition" and _FIELD.fullmatch(text_of(statement))):
            first, last = lines_of(statement)
            yield from range(first, last + 1)
