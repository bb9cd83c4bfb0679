"""What a file does, without how it is written: two versions with the same essence behave alike."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.languages.parsing import parse, text_of
from harness.mutation.grammars import grammar_of

_IMPORTS = {"import_statement", "import_from_statement", "future_import_statement", "import_declaration"}
_IMPORTS |= {"use_declaration"}
_TYPESCRIPT_TYPES = {
    *("type_annotation", "type_parameters", "type_arguments", "type_predicate_annotation", "asserts_annotation"),
    *("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"),
    *("method_signature", "abstract_method_signature", "index_signature", "implements_clause"),
    *("accessibility_modifier", "override_modifier", "readonly"),
}
_CASTS = {"as_expression", "satisfies_expression", "non_null_expression"}
_WRAPPERS = {"parenthesized_expression", "statement_block", "block", "formal_parameters", "modifiers"}
_WRAPPERS |= {"typed_parameter", "required_parameter", "optional_parameter"}
_SAME_AS = {"typed_default_parameter": "default_parameter"}
_PUNCTUATION = {",", ";", "(", ")", "{", "}", "->", "?", "'", '"', "final", "string_end"}
_ADVICE = re.compile(
    r"#!?\[(allow|warn|deny|forbid|expect|inline|cold|must_use|doc|deprecated|rustfmt|clippy)\b"
    r"|@(Override|Suppress\w+|Deprecated|SafeVarargs|FunctionalInterface|Nullable|No[nt][Nn]ull|CheckReturnValue)\b"
)
_PYTHON_TYPING = re.compile(
    r"if (\w+\.)?TYPE_CHECKING:|@(\w+\.)?overload\b|\w+: (\w+\.)?TypeAlias\b|\w+ = (\w+\.)?(TypeVar|ParamSpec)\("
)
_VERSION = re.compile(r"""[\w .]{0,40}\b_*version(_info)?_*\b[^=\n]{0,24}= *["'(]v?\d+[.,] ?\d+.{0,30}""", re.I)
_DECLARING = {"expression_statement", "lexical_declaration", "variable_declaration", "field_declaration"}
_DECLARING |= {"const_item", "static_item", "const_spec", "var_spec"}
_REMARK = re.compile(rb"\s*(#|//|<!--.*-->\s*$)")


def essence(path: str, source: bytes) -> tuple[str, ...]:
    """Leaves out comments, docstrings, layout, types that no run checks, imports and the project's version."""
    if not (grammar := grammar_of(path)):
        lines = (line for line in source.splitlines() if not _REMARK.match(line))
        return tuple(word.decode(errors="replace") for line in lines for word in _data_words(path, line))
    offers_imports = posixpath.basename(path) == "__init__.py"
    return tuple(_words(grammar.name, parse(grammar.name, source), offers_imports))


def _data_words(path: str, line: bytes) -> list[bytes]:
    indent = line[: len(line) - len(line.lstrip())]
    return [indent, *line.split()] if line.strip() and path.endswith((".yml", ".yaml")) else line.split()


def _words(grammar: str, root: Node, offers_imports: bool) -> Iterator[str]:
    pending: list[Node | str] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif _is_idle(grammar, node, offers_imports):
            continue
        elif node.type == "string_start":
            yield text_of(node).lower().strip("\"'u")
        elif not node.children or node.type == "string_content":
            if not _is_punctuation(grammar, node):
                yield text_of(node).replace("\r\n", "\n")
        elif node.type in _CASTS:
            pending.append(node.named_children[0])
        elif node.type in _WRAPPERS and (node.type not in ("block", "statement_block") or _holds_one(node)):
            pending += reversed([each for each in node.children if each.type not in ("(", ")")])
        else:
            pending += [")", *reversed(node.children), f"({_SAME_AS.get(node.type, node.type)}"]


def _is_punctuation(grammar: str, token: Node) -> bool:
    """Whether the tree's shape says all that it does."""
    if token.type == "," and token.parent:
        is_hole = token.parent.type in ("array", "array_pattern") and text_of(token.prev_sibling) in ("[", ",")
        return not (is_hole or token.parent.type == "subscript")
    if token.type == ":":
        return not (token.parent and token.parent.type in ("slice", "slice_expression"))
    return token.type in _PUNCTUATION and not (grammar == "rust" and token.type in (";", "?", "(", ")"))


def _holds_one(block: Node) -> bool:
    return sum(not (each.is_extra or _is_docstring(each)) for each in block.named_children) == 1


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and node.children[0].type in ("string", "concatenated_string")


def _is_idle(grammar: str, node: Node, offers_imports: bool) -> bool:
    kind = node.type
    if (node.is_extra and not node.is_error) or kind == "empty_statement":
        return True
    if kind in _IMPORTS:
        return not (offers_imports or node.children[0].type == "visibility_modifier")
    if kind in ("attribute_item", "inner_attribute_item", "annotation", "marker_annotation"):
        return bool(_ADVICE.match(text_of(node)))
    if kind in _DECLARING and _VERSION.fullmatch(text_of(node)) and not _is_local(node):
        return True
    if grammar == "python":
        if kind in ("if_statement", "decorated_definition", "expression_statement"):
            has_else = node.child_by_field_name("alternative") is not None
            return _is_docstring(node) or bool(_PYTHON_TYPING.match(text_of(node)) and not has_else)
        return kind in ("type", "type_parameter", "type_alias_statement") and not _types_a_field(node)
    if kind == "export_statement":
        declared = node.child_by_field_name("declaration")
        is_type = bool(declared and declared.type in _TYPESCRIPT_TYPES) or node.children[1].type == "type"
        return is_type or bool(_VERSION.fullmatch(text_of(node)))
    if kind in ("accessibility_modifier", "readonly") and node.parent and node.parent.type.endswith("_parameter"):
        return False  # It makes a field of the parameter.
    return grammar in ("typescript", "tsx") and kind in _TYPESCRIPT_TYPES


def _types_a_field(node: Node) -> bool:
    """Dataclasses and validating models act on the annotations in a class's body."""
    for kind in ("assignment", "expression_statement", "block", "class_definition"):
        if node.parent is None or node.parent.type != kind:
            return False
        node = node.parent
    return True


def _is_local(node: Node) -> bool:
    while node.parent:
        if (node := node.parent).type in ("block", "statement_block"):
            return True
    return False
