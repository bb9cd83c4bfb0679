"""What declarations say about an edit: enough to leave out most of those that would not compile."""

import re
from functools import lru_cache

from tree_sitter import Node

from harness.languages.parsing import field_text, text_of
from harness.mutation.grammars import CALLS, MEMBERS, STRINGS, Grammar
from harness.mutation.nodes import Proposal, ancestors, outermost_function, parts, raw, walk

_PARAMETERS = ("parameter", "parameter_declaration", "formal_parameter", "required_parameter", "optional_parameter")
_LOCALS = ("short_var_declaration", "var_spec", "range_clause", "variable_declarator", "let_declaration")
_NAMES = ("identifier", "type_identifier", "package_identifier", "shorthand_property_identifier")
_SCOPES = ("block", "statement_block", "statement_list", "if_statement", "for_statement")
_SYMMETRIC = re.compile(r"min|max|equals?|deepequal|eq|isinstance|issubclass|[gs]etattr|hasattr", re.I)
_NOT_PLAIN = ("keyword_argument", "list_splat", "dictionary_splat", "spread_element", "variadic_argument")
_WORD = re.compile(rb"[A-Za-z_]\w*")


def interchangeable(first: Node, second: Node, callee: str, index: int, grammar: Grammar) -> bool:
    """Whether two neighbouring arguments could be taken for each other."""
    if _SYMMETRIC.fullmatch(callee) or first.type in _NOT_PLAIN or second.type in _NOT_PLAIN:
        return False
    if first.type == second.type and (first.type in STRINGS or first.type in grammar.integers):
        return True
    if not grammar.typed:
        plain = ("identifier", "subscript", "subscript_expression", *MEMBERS, *CALLS)
        return first.type in plain and second.type in plain and raw(first) not in (b"self", b"cls")
    if first.type == second.type and first.type in MEMBERS and raw(parts(first)[-1]) == raw(parts(second)[-1]):
        return True
    function = outermost_function(first, grammar)
    own = dict(_parameters(function)) if function else {}
    if text_of(first) in own and own[text_of(first)] == own.get(text_of(second)):
        return True
    signatures = _signatures([*ancestors(first)][-1], grammar.functions).get(callee, [])
    return any(len(types) > index + 1 and types[index] == types[index + 1] for types in signatures)


def _parameters(function: Node) -> list[tuple[str, str]]:
    return [
        (text_of(name), field_text(each, "type"))
        for each in parts(function.child_by_field_name("parameters"))
        if each.type in _PARAMETERS
        for name in each.children_by_field_name("name") or each.children_by_field_name("pattern")
    ]


@lru_cache(maxsize=4)
def _signatures(root: Node, functions: frozenset[str]) -> dict[str, list[list[str]]]:
    found: dict[str, list[list[str]]] = {}
    for node in walk(root):
        if node.type in functions:
            found.setdefault(field_text(node, "name"), []).append([kind for _, kind in _parameters(node)])
    return found


def leaves_unused(node: Node, proposal: Proposal, source: bytes, grammar: Grammar) -> bool:
    """Whether the edit takes away the last use of a local variable or an import."""
    start, end = proposal.start, proposal.end
    lost = set(_WORD.findall(source[start:end])) - set(_WORD.findall(proposal.replacement))
    if not (lost and grammar.refuses_unused):
        return False
    root = [node, *ancestors(node)][-1]
    uses = _uses(root)
    for name in lost:
        inside = [use for use in uses.get(name, []) if start <= use.start_byte < end]
        if not inside or _is_declared(inside[0]):
            continue
        others = [use for use in uses[name] if not start <= use.start_byte < end]
        if not others and re.search(rb'[/\s]"?%s"' % name, source):
            return True  # A Go import, which is a string.
        if others and all(any(each.type == "import_statement" for each in ancestors(use)) for use in others):
            return True
        for declared in reversed([use for use in others if use.start_byte < start and _is_declared(use)]):
            scope = next((each for each in ancestors(declared) if each.type in _SCOPES), None)
            if scope and scope.end_byte >= node.end_byte:
                later = (use for use in others if declared.start_byte < use.start_byte < scope.end_byte)
                if all(_is_declared(use) or _is_assigned(use) for use in later):
                    return True
                break
    return False


def leaves_unset(lost: Node, grammar: Grammar) -> bool:
    """Whether it gives a variable or a final field what may be its only value."""
    function = outermost_function(lost, grammar)
    if not function or grammar.name in ("go", "javascript"):
        return False
    root = [*ancestors(lost)][-1]
    for node in walk(lost):
        if node.type not in ("assignment", "assignment_expression") or not (left := node.child_by_field_name("left")):
            continue
        final_field = rb"\bfinal\b[^=;(]*\b%s\s*;" % re.escape(raw(left).removeprefix(b"this."))
        if function.type == "constructor_declaration" and re.search(final_field, raw(root)):
            return True
        names = [left] if left.type == "identifier" else parts(left) if "pattern" in left.type else []
        for name in names:
            earlier = [use for use in _uses(root).get(raw(name), []) if use.start_byte >= function.start_byte]
            if grammar.name == "python":
                if not any(use.start_byte < _start_of_choice(lost) for use in earlier):
                    return True
            elif any(_is_declared_empty(use) for use in earlier if use.start_byte < lost.start_byte):
                return True
    return False


def _start_of_choice(node: Node) -> int:
    """What another branch of the same `if` assigns is not assigned in this one."""
    return node.parent.start_byte if node.parent and node.type.endswith("_clause") else node.start_byte


@lru_cache(maxsize=4)
def _uses(root: Node) -> dict[bytes, list[Node]]:
    found: dict[bytes, list[Node]] = {}
    for node in walk(root):
        if node.type in _NAMES:
            found.setdefault(raw(node), []).append(node)
    return found


def _target_of(name: Node) -> Node | None:
    """The declaration or assignment that has this name on its left."""
    whole = name.parent if name.parent and name.parent.type in ("expression_list", "tuple_pattern") else name
    holder = whole.parent
    targets = (holder.children_by_field_name(field) for field in ("left", "name", "pattern")) if holder else ()
    return holder if any(whole in each for each in targets) else None


def _is_declared(name: Node) -> bool:
    return (holder := _target_of(name)) is not None and holder.type in _LOCALS


def _is_assigned(name: Node) -> bool:
    return (holder := _target_of(name)) is not None and holder.type.startswith("assignment")


def _is_declared_empty(name: Node) -> bool:
    holder = _target_of(name)
    return holder is not None and holder.type in _LOCALS and holder.child_by_field_name("value") is None
