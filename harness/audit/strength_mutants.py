"""Mutants of a fix's lines, less those that plainly behave as the fix does."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.audit.essence import essence
from harness.audit.strength_hunks import FixedFile
from harness.languages.parsing import parse, text_of
from harness.mutation.edits import Edit, applied, edits_in
from harness.mutation.grammars import CALLS, IFS, grammar_of
from harness.mutation.nodes import ancestors

# Logging, and what only tunes speed or a warning's place.
_IDLE = re.compile(
    r"((self|this|\w)\.)?_*(?i:log|logger|logging|console|slog|tracing)(\.|::)(?!Fatal|Panic)\w+!?\("
    r"|(debug|trace|debug_assert\w*)!?\(|stacklevel\b|maxsize\b"
    r"|new (StringBuilder|StringBuffer|ArrayList|HashMap|HashSet)\b[^(]*\(\d"
)
_CHOICES = ("ternary_expression", "conditional_expression", *IFS)


def mutants_of(file: FixedFile) -> list[Edit]:
    if not (grammar := grammar_of(file.path)) or not file.lines:
        return []
    root, lines = parse(grammar.name, file.new), set(file.lines)
    return [edit for edit in edits_in(file.path, file.new) if edit.line in lines and not _is_harmless(edit, root)]


def changes_nothing(file: FixedFile, edit: Edit) -> bool:
    return essence(file.path, applied(file.new, [edit])) == file.essence


def _is_harmless(edit: Edit, root: Node) -> bool:
    node = root.descendant_for_byte_range(edit.start, edit.end) or root
    if edit.kind == "boundary" and _picks_an_extreme(node):
        return True
    within = (child for child in node.named_children if edit.start <= child.start_byte and child.end_byte <= edit.end)
    lost = [] if edit.replacement.strip() else [text_of(child) for child in within if not child.is_extra]
    return bool(lost and all(map(_IDLE.match, lost))) or any(map(_IDLE.match, _calls_around(node)))


def _calls_around(node: Node) -> Iterator[str]:
    kinds = (*CALLS, "keyword_argument", "object_creation_expression", "expression_statement")
    return (text_of(each) for each in (node, *ancestors(node)) if each.type in kinds)


def _picks_an_extreme(sign: Node) -> bool:
    """`a if a < b else b`, or `if a > b: a = b`. Where both are equal, either branch gives the same."""
    comparison = sign.parent
    choice = next((each for each in ancestors(sign) if each.type in _CHOICES), None)
    if not (comparison and choice and len(comparison.named_children) == 2):
        return False
    rest = text_of(choice).replace(text_of(comparison), "", 1)
    sides = sorted(map(text_of, comparison.named_children), key=len, reverse=True)
    if not all(side in rest for side in sides):
        return False
    for side in sides:
        rest = rest.replace(side, "", 1)
    return not re.sub(r"\b(if|else|return)\b|[\s(){}?:;=]", "", rest)
