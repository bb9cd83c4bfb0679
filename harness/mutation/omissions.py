"""Code that its author could have forgotten: a guard, a branch, an assignment, a call."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.mutation.declarations import leaves_unset
from harness.mutation.grammars import CALLS, IFS, JUMPS, Grammar
from harness.mutation.lines import without_lines
from harness.mutation.nodes import Proposal, bare, parts, put, raw, statements_of

_FAILS = re.compile(rb"(raise|throw)\b|(panic|bail)!?\(|return\b.*(\bErr\(|\berr\b|\bErr[A-Z]|\berrors\.|Errorf)", re.S)
_ONLY_REPORTS = re.compile(rb"(self\.|this\.)?_?(log|logger|logging|console|debug|super|defer)\b", re.I)


def omissions(node: Node, source: bytes, grammar: Grammar) -> Iterator[Proposal]:
    parent = node.parent
    if parent is None:
        return
    if node.type in IFS:
        yield from _branches(node, source, grammar)
    if node.type in grammar.cases:
        if _is_spare_case(node, parent, grammar):
            yield from _lost(node, source, "lost_branch", grammar)
    elif node.type in ("except_clause", "catch_clause"):
        if grammar.name == "python" and sum(each.type == node.type for each in parent.children) > 1:
            yield from _lost(node, source, "lost_error_path", grammar)
    elif parent.type in grammar.blocks and len(beside := statements_of(parent)) > 1 and node in beside:
        is_value = grammar.name == "rust" and node == beside[-1] and not raw(node).endswith((b";", b"}"))
        alone = len(beside) == 2 and bare(beside[0]).type == "string"
        if not (is_value or alone) and (kind := _kind_of(node, grammar)):
            yield from _lost(node, source, kind, grammar)
    if node.type in ("continue_statement", "continue_expression") and raw(node).rstrip(b";") == b"continue":
        yield put(node.children[0], "break", "loop_exit")


def _kind_of(statement: Node, grammar: Grammar) -> str | None:
    node = bare(statement)
    if node.type in IFS and not node.child_by_field_name("alternative"):
        body = statements_of(node.child_by_field_name("consequence"))
        if body and _FAILS.match(raw(body[-1])):
            return "lost_error_path"
        return "lost_guard" if _jumps(body) else "lost_branch"
    if node.type in grammar.assignments:
        return "lost_assignment"
    if node.type == "try_expression":
        return "lost_call"
    if node.type in (*CALLS, "await_expression", "await") and not _FAILS.match(raw(node)):
        return None if _ONLY_REPORTS.match(raw(node)) else "lost_call"
    if node.type == "break_statement" and statement.parent and statement.parent.type in grammar.cases:
        return "loop_exit" if grammar.name != "go" else None
    return None


def _jumps(body: list[Node]) -> bool:
    return bool(body) and (bare(body[-1]).type in JUMPS or bool(_FAILS.match(raw(body[-1]))))


def _lost(node: Node, source: bytes, kind: str, grammar: Grammar) -> Iterator[Proposal]:
    if not leaves_unset(node, grammar) and (span := without_lines(source, node)):
        yield Proposal(*span, b"", kind)


def _branches(node: Node, source: bytes, grammar: Grammar) -> Iterator[Proposal]:
    others = node.children_by_field_name("alternative")
    consequence = node.child_by_field_name("consequence")
    if grammar.name == "python":
        for clause in others:
            yield from _lost(clause, source, "lost_branch", grammar)
        return
    if not (others and consequence and raw(consequence).endswith(b"}")):
        return
    other = parts(others[0])[-1] if others[0].type == "else_clause" else others[0]
    if other.type in IFS and other.child_by_field_name("alternative"):
        # What follows it takes over, so every path still ends as it did.
        if (body := other.child_by_field_name("consequence")) and not other.child_by_field_name("initializer"):
            yield Proposal(consequence.end_byte, body.end_byte, b"", "lost_branch")
        return
    taken = statements_of(consequence)
    gives_value = grammar.name == "rust" and not (taken and raw(taken[-1]).endswith(b";"))
    needs_return = grammar.typed and _jumps(taken)
    if not (gives_value or needs_return or leaves_unset(other, grammar)):
        yield Proposal(consequence.end_byte, other.end_byte, b"", "lost_branch")


def _is_spare_case(node: Node, parent: Node, grammar: Grammar) -> bool:
    """Whether the switch does without it, and no other case falls into it."""
    cases = [each for each in parts(parent) if each.type in grammar.cases]
    defaults = [each for each in parts(parent) if re.match(rb"default\b|(case )?_\s*(=>|:)", raw(each))]
    if len(cases) < 2 or node in defaults or (grammar.name in ("rust", "java") and not defaults):
        return False
    before = cases[cases.index(node) - 1] if node != cases[0] else None
    falls = node.type in ("switch_case", "switch_block_statement_group")
    return not (falls and before and statements_of(node) and not _jumps(statements_of(before)))
