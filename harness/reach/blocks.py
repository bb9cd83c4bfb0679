"""Where probes go in a source file, and which lines each one speaks for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from harness.languages.parsing import lines_of, text_of

_LISTS = {"block", "statement_block", "constructor_body", "statement_list", "switch_block_statement_group"}
_CASES = {"switch_case", "switch_default"}
_DECLARATIONS = {"function_declaration", "generator_function_declaration", "method_definition", "method_declaration"}
_DECLARATIONS |= {"constructor_declaration", "function_item"}
_GOVERNING = {"if_statement", "else_clause", "while_statement", "for_statement", "for_in_statement"}
_GOVERNING |= {"enhanced_for_statement"}
_CONSTANT = {"const_item", "static_item", "const_block", "enum_item"}
_JUMPS = {"return", "throw", "raise", "break", "continue", "try_expression", "yield"}
_NO_STATEMENTS = {"switch_label", "label", "inner_attribute_item", "case_clause", "empty_statement"}


@dataclass(frozen=True)
class Spot:
    """A probe goes before `node`."""

    node: Node
    shape: str
    """`listed` among statements, `lone` where only one may stand, or a function's `value`."""


@dataclass
class Blocks:
    spots: list[Spot] = field(default_factory=list)
    lines: dict[int, set[int | None]] = field(default_factory=dict)
    """For each line of code, the spots that control passes before its parts run. None for a part that has none."""


def blocks_of(grammar: str, root: Node) -> Blocks:
    found = Blocks()
    numbers: dict[int, int] = {}

    def number(spot: Spot) -> int:
        if spot.node.id not in numbers:
            numbers[spot.node.id] = len(found.spots)
            found.spots.append(spot)
        return numbers[spot.node.id]

    # A stack, as long chains of operators nest deeper than Python may recurse.
    pending: list[tuple[Node, int | None, bool]] = [(root, None, grammar != "python")]
    while pending:
        node, owner, may_probe = pending.pop()
        if node.is_extra:
            continue
        if grammar == "rust" and _is_constant(node):
            owner, may_probe = None, False
        elif node.type == "function_definition":
            may_probe = True
        elif may_probe and node.type in _DECLARATIONS and (entry := _entry(grammar, node)):
            owner = number(entry)
        if not node.children and node.type != ",":
            first, last = lines_of(node)
            for line in range(first, last + 1):
                found.lines.setdefault(line, set()).add(owner)
        spots = {spot.node.id: spot for spot in _spots(grammar, node, owner)} if may_probe else {}
        current = owner
        for child in node.children:
            if spot := spots.get(child.id):
                current = number(spot)
            pending.append((child, current if child.is_named else owner, may_probe))
            if spot and spot.shape != "listed":
                current = owner
    return found


def _entry(grammar: str, function: Node) -> Spot | None:
    """A function's heading counts as run when its body is, unless something runs before the first probe."""
    body = function.child_by_field_name("body")
    if body and grammar == "go":
        body = next((child for child in body.children if child.type == "statement_list"), body)
    statements = _statements(body) if body else []
    return Spot(statements[0], "listed") if statements and not _must_lead(statements[0]) else None


def _spots(grammar: str, node: Node, owner: int | None) -> Iterator[Spot]:
    if node.type in _LISTS or node.type in _CASES:
        yield from _listed(grammar, _statements(node))
    elif node.type == "match_arm":
        if (value := node.child_by_field_name("value")) and value.type != "block":
            yield Spot(value, "lone")
    elif node.type == "arrow_function":
        # Within a function the probe around it will do, and a wrapped value may be given another type.
        if owner is None and (body := node.child_by_field_name("body")) and body.type != "statement_block":
            yield Spot(body, "value")
    elif node.type in _GOVERNING and grammar not in ("python", "go", "rust"):
        governed = [node.child_by_field_name(name) for name in ("consequence", "alternative", "body")]
        for child in _statements(node) if node.type == "else_clause" else governed:
            if child and child.type not in _LISTS and child.type != "else_clause":
                yield Spot(child, "lone")


def _listed(grammar: str, statements: list[Node]) -> Iterator[Spot]:
    """The first statement, and each that an earlier one may keep from running."""
    while statements and _must_lead(statements[0]):
        statements = statements[1:]
    if statements:
        yield Spot(statements[0], "listed")
    # A goto can jump over a probe. Under #[cfg], any statement may be the block's value.
    if any(each.type == "labeled_statement" for each in statements) and grammar == "go":
        return
    for index in range(1, len(statements)):
        conditional = any(each.type == "attribute_item" for each in statements[max(0, index - 2) : index + 1])
        if not conditional and _may_jump(statements[index - 1]):
            yield Spot(statements[index], "listed")


def _statements(node: Node) -> list[Node]:
    children = node.children_by_field_name("body") if node.type in _CASES else node.named_children
    return [each for each in children if not (each.is_extra or each.type in (*_NO_STATEMENTS, "statement_list"))]


def _must_lead(statement: Node) -> bool:
    """Docstrings, 'use strict', and the call of another constructor."""
    if statement.type == "expression_statement" and statement.named_children:
        inner = statement.named_children[0]
        calls_super = inner.type == "call_expression" and inner.children[0].type == "super"
        return calls_super or inner.type in ("string", "concatenated_string")
    return statement.type == "explicit_constructor_invocation"


def _may_jump(statement: Node) -> bool:
    pending = [statement]
    while pending:
        if (node := pending.pop()).type in _JUMPS:
            return True
        pending += node.children
    return False


def _is_constant(node: Node) -> bool:
    """Rust evaluates these while it compiles, when no probe can run."""
    if node.type == "function_item":
        return any(each.type == "function_modifiers" and "const" in text_of(each).split() for each in node.children)
    return node.type in _CONSTANT
