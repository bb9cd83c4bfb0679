"""Slips within one expression. Each keeps the expression's type, as far as syntax can tell."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from tree_sitter import Node

from harness.languages.parsing import field_text, text_of
from harness.mutation.declarations import interchangeable
from harness.mutation.grammars import BINARY, CALLS, IFS, MEMBERS, STRINGS, Grammar
from harness.mutation.nodes import Proposal, ancestors, bare, exchange, parts, put, raw, walk

_OPERATORS = {
    "boundary": {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    "condition": {
        "==": "!=",
        "!=": "==",
        "===": "!==",
        "!==": "===",
        "<": ">",
        ">": "<",
        "<=": ">=",
        ">=": "<=",
        "is": "is not",
        "is not": "is",
        "in": "not in",
        "not in": "in",
    },
    "logic": {"&&": "||", "||": "&&", "and": "or", "or": "and"},
    "operator": {
        "+": "-",
        "-": "+",
        "*": "/",
        "/": "*",
        "//": "%",
        "%": "/",
        "<<": ">>",
        ">>": "<<",
        "&": "|",
        "|": "&",
        "+=": "=",
        "-=": "+=",
        "*=": "+=",
        "/=": "*=",
        "|=": "&=",
    },
}
_COMPOUND = ("augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr")
_ASSIGNING = ("assignment_expression", "assignment_statement")
_TRUTHS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_DECIMAL = re.compile(r"(0|[1-9]\d{0,8})([lLn]|_?[iu](?:\d+|size))?")
_SIZING = re.compile(r"make|with_capacity|reserve|Grow")


def slips(node: Node, source: bytes, grammar: Grammar) -> Iterator[Proposal]:
    kind = node.type
    if kind in BINARY or kind in _COMPOUND or kind in _ASSIGNING:
        yield from _binary(node, source, grammar)
    elif kind in grammar.integers:
        yield from _integer(node)
    elif kind in ("true", "false", "boolean_literal"):
        if not (node.parent and _is_condition(node)):
            yield put(node, _TRUTHS[text_of(node)], "constant")
    elif kind in ("not_operator", "unary_expression") and text_of(node.children[0]) in ("!", "not"):
        yield from _without_negation(node, grammar)
    elif kind in IFS:
        yield from _negated(node, grammar)
    elif kind in ("ternary_expression", "conditional_expression") and len(three := parts(node)) == 3:
        yield exchange(source, three[0 if grammar.name == "python" else 1], three[2], "condition")
    elif kind in CALLS or kind in ("new_expression", "object_creation_expression"):
        yield from _call(node, source, grammar)
    elif kind == "range_expression" and len(parts(node)) == 2 and node.parent:
        if node.parent.type in ("for_expression", "index_expression"):
            yield put(node.children[1], ".." if raw(node.children[1]) == b"..=" else "..=", "boundary")
    elif kind == "scoped_identifier" and field_text(node, "path").endswith("Ordering"):
        yield from _opposite(node.child_by_field_name("name"), grammar)


def _binary(node: Node, source: bytes, grammar: Grammar) -> Iterator[Proposal]:
    operands = parts(node)
    signs = [child for child in node.children if not child.is_named]
    if len(operands) < 2 or not signs or b"__name__" in raw(operands[0]):
        return
    left, right = operands[0], operands[-1]
    is_text = node.type in BINARY and _joins_text(node)
    for sign in signs:
        for kind, table in _OPERATORS.items():
            new = table.get(sign.type)
            if not new or (kind == "operator" and is_text) or (sign.type == "in" and grammar.name != "python"):
                continue
            if grammar.typed and kind != "operator" and _narrows(node, grammar):
                continue
            yield put(sign, new, kind)
    sign = signs[0]
    if sign.type in _OPERATORS["logic"] and not _narrows(node, grammar):
        yield from (_reduced(node, kept, source, grammar, "lost_clause") for kept in (left, right))
    elif sign.type in ("+", "-") and raw(right) == b"1":
        yield _reduced(node, left, source, grammar, "off_by_one")
    elif sign.type == "-" and left.type not in BINARY and right.type not in grammar.integers:
        yield exchange(source, left, right, "swapped_arguments")


def _reduced(node: Node, kept: Node, source: bytes, grammar: Grammar, kind: str) -> Proposal:
    """Brackets that are left with nothing to group would show where something has gone."""
    brackets = node.parent
    if not (brackets and brackets.type == "parenthesized_expression" and brackets.parent):
        return put(node, raw(kept), kind)
    kept, holder = bare(kept), brackets.parent.type
    is_syntax = grammar.name != "python" and holder.startswith(("if_", "while_", "do_", "switch_"))
    stands_alone = grammar.name == "python" and holder.endswith(("_statement", "elif_clause", "assignment"))
    is_spare = stands_alone or kept.type in ("identifier", *MEMBERS, *CALLS)
    follows_a_word = source[brackets.start_byte - 1 : brackets.start_byte].isalnum()
    drops = is_spare and not is_syntax and not follows_a_word and b"\n" not in raw(kept) and b":=" not in raw(kept)
    return put(brackets if drops else node, raw(kept), kind)


def _joins_text(node: Node) -> bool:
    while node.parent and node.parent.type in BINARY and field_text(node.parent, "operator") == "+":
        node = node.parent
    return any(each.type in STRINGS for each in walk(node, lambda each: each.type not in CALLS))


def _narrows(node: Node, grammar: Grammar) -> bool:
    """Whether the compiler learns a type from it, without which what follows would not compile."""
    if grammar.name in ("typescript", "tsx"):
        return bool(re.search(rb"\btypeof\b|\binstanceof\b|= (undefined|null)\b", raw(node)))
    return grammar.name == "java" and bool(re.search(rb"\binstanceof \S+ \w", raw(node)))


def _is_condition(node: Node) -> bool:
    holder = next(each for each in ancestors(node) if each.type != "parenthesized_expression")
    return holder.type in ("while_statement", "do_statement", "for_statement", "while_expression", *IFS)


def _integer(node: Node) -> Iterator[Proposal]:
    if not (number := _DECIMAL.fullmatch(text_of(node))):
        return
    around = list(islice(ancestors(node), 2))
    if around[0].type == "field_expression" or around[0].child_by_field_name("length") == node:
        return  # A tuple's member, or a part of an array's type.
    if any(_SIZING.fullmatch(text_of(_callee(each))) for each in around if each.type in CALLS):
        return
    if any(each.type == "expression_case" and each.child_by_field_name("value") == around[0] for each in around):
        return
    value, suffix = int(number[1]), number[2] or ""
    # 127 and 255 are often the most that their type holds.
    other = value - 1 if value == 1 or (value > 100 and value & (value + 1) == 0) else value + 1
    if other or field_text(around[0], "operator") not in ("+", "-", "*", "/", "%", "+=", "-="):
        yield put(node, f"{other}{suffix}", "off_by_one" if value < 2 else "constant")


def _without_negation(node: Node, grammar: Grammar) -> Iterator[Proposal]:
    operand = parts(node)[-1]
    doubled = raw(operand).startswith(b"!") or raw(node.parent).startswith(b"!!")
    if not doubled and not _narrows(node, grammar):
        yield put(node, raw(bare(operand) if _is_condition(node) else operand), "condition")


def _negated(node: Node, grammar: Grammar) -> Iterator[Proposal]:
    condition = node.child_by_field_name("condition")
    test = bare(condition) if condition else None
    if test and test.type in ("identifier", *CALLS, *MEMBERS) and b"TYPE_CHECKING" not in raw(test):
        yield put(test, grammar.negation.encode() + raw(test), "condition")


def _callee(call: Node) -> Node | None:
    """The last name of what is called."""
    function = call.child_by_field_name("function") or call.child_by_field_name("name")
    return parts(function)[-1] if function and function.type in (*MEMBERS, "scoped_identifier") else function


def _opposite(name: Node | None, grammar: Grammar) -> Iterator[Proposal]:
    if name and (other := grammar.opposites.get(text_of(name))):
        yield put(name, other, "wrong_name")


def _call(node: Node, source: bytes, grammar: Grammar) -> Iterator[Proposal]:
    name = _callee(node)
    yield from _opposite(name, grammar)
    function = node.child_by_field_name("function")
    receiver = parts(function)[0] if function and function.type in MEMBERS else node.child_by_field_name("object")
    is_statement = node.parent is not None and node.parent.type == "expression_statement"
    if receiver and text_of(name) in grammar.tidiers and not is_statement:
        yield put(node, raw(receiver), "lost_call")
    listed = node.child_by_field_name("arguments")
    arguments = parts(listed) if listed and listed.type in ("arguments", "argument_list") else []
    for index, (first, second) in enumerate(pairwise(arguments)):
        if raw(first) != raw(second) and interchangeable(first, second, text_of(name), index, grammar):
            yield exchange(source, first, second, "swapped_arguments")
    for before, argument in pairwise(arguments):
        if argument.type == "keyword_argument" and b"#" not in source[before.end_byte : argument.start_byte]:
            yield Proposal(before.end_byte, argument.end_byte, b"", "lost_argument")
