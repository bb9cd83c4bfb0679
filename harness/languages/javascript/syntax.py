"""The definitions of JavaScript and TypeScript, which are as often assigned as declared."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from tree_sitter import Node

from harness.languages.indexed import IndexedTree
from harness.languages.javascript.imports import DEFAULT_EXPORT, exported_name, imports, required
from harness.languages.javascript.titles import find_test
from harness.languages.outline import MAX_NESTING, Declared, OutlinedSyntax
from harness.languages.parsing import field_text, text_of
from harness.languages.syntax import FoundTest, Import, Kind

_FUNCTIONS = {"function_expression", "generator_function", "arrow_function"}
_DECLARATIONS: dict[str, Kind] = {
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "function_signature": "function",
    "method_definition": "function",
    "method_signature": "function",
    "abstract_method_signature": "function",
    "interface_declaration": "type",
    "type_alias_declaration": "type",
    "enum_declaration": "type",
}
_SCOPES: dict[str, Kind] = {
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "internal_module": "module",
    "module": "module",
}
_STATEMENTS = {"expression_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"}
_BINDINGS = {"variable_declarator", "field_definition", "public_field_definition", "pair"}
_AROUND_A_VALUE = {"parenthesized_expression", "as_expression", "satisfies_expression"}
_NAMES = "identifier property_identifier private_property_identifier shorthand_property_identifier"
_DOTTED = re.compile(r"[\w$#]+(?:\.[\w$]+)*")
_KEYWORDS = r"(?:(?:export|default|declare|abstract|public|protected|private|static|readonly|override|async) +)*"
_FUNCTION_VALUE = r"(?:async\b *)?(?:function\b|(?:<[^=]*>)?\([^()]*\)(?::[^=]+)? *=>|[\w$]+ *=>|\($)"


class JavaScriptSyntax(OutlinedSyntax):
    OPEN_SCOPES = ("module",)
    COMMON_METHODS = frozenset({"constructor", "toString", "toJSON", "valueOf", "render"})
    TRANSPARENT = frozenset({"ERROR", "statement_block", "if_statement", "else_clause", "try_statement"})
    ATTACHED = frozenset({"decorator"})
    MEMBER_NAMES = frozenset({"property_identifier", "private_property_identifier"})
    DECLARING_LINES: ClassVar[Mapping[Kind, re.Pattern[str]]] = {
        "class": re.compile(rf"{_KEYWORDS}class +([\w$]+)"),
        "type": re.compile(rf"{_KEYWORDS}(?:interface|type|(?:const +)?enum) +([\w$]+) *(?:[<={{]|extends)"),
        "function": re.compile(
            rf"(?:module\.exports *= *)?{_KEYWORDS}(?:function\b[ *]*([\w$]+)"
            rf"|(?:(?:const|let|var) +)?(?:[\w$]+\.)*([\w$#]+)(?:: [^=]+?)? *[=:] *{_FUNCTION_VALUE}"
            r"|(?:[gs]et +|\* *)?(?!(?:if|for|while|switch|catch|with|function|return)\b)"
            r"([\w$#]+) *(?:<[^()]*>)?\([^()]*\)(?::[^;]+)? *\{\s*$)"
        ),
    }

    def declared(self, node: Node) -> Iterator[Declared]:
        if node.type == "export_statement":
            if declaration := node.child_by_field_name("declaration"):
                yield from self.declared(declaration)
            elif value := node.child_by_field_name("value"):
                yield from _assigned(DEFAULT_EXPORT, value, exported=True)
        elif node.type in _STATEMENTS:
            yield from (each for child in node.named_children for each in self.declared(child))
        elif node.type in _DECLARATIONS:
            yield Declared(_own_name(node), _DECLARATIONS[node.type])
        elif node.type in _SCOPES:
            name, body = _own_name(node), node.child_by_field_name("body")
            yield Declared(name, _SCOPES[node.type], body) if name else Declared("(module)", "block", body, owner="")
        elif node.type in _BINDINGS:
            yield from _assigned(_own_name(node), node.child_by_field_name("value"))
        elif node.type == "assignment_expression":
            yield from _assignment(node)
        elif body := _wrapped_code(node):
            yield Declared("(wrapper)", "block", body, owner="")

    def may_provide(self, source: bytes, name: str) -> bool:
        return name.encode(errors="replace") in source or b"export *" in source or b"require(" in source

    def imports(self, source: bytes, path: str, tree: IndexedTree) -> list[Import]:
        return imports(self.grammar, source, path, tree)

    def find_test(self, source: bytes, name: str) -> FoundTest:
        return find_test(self.grammar, source, name)


def _own_name(node: Node) -> str:
    """Empty for a computed name or a pattern."""
    name = (field_text(node, "name") or field_text(node, "key") or field_text(node, "property")).strip("'\"")
    return name if _DOTTED.fullmatch(name) else ""


def _assignment(node: Node) -> Iterator[Declared]:
    target, value = field_text(node, "left"), node.child_by_field_name("right")
    if exported := exported_name(target):
        yield from _assigned(exported, value, exported=True)
    elif _DOTTED.fullmatch(target):
        # Assigning to a name that is declared elsewhere must not hide that declaration.
        found = _assigned(re.sub(r"\.prototype\b", "", target), value)
        yield from (each for each in found if each.kind != "variable" or "." in each.name)


def _assigned(name: str, value: Node | None, exported: bool = False) -> Iterator[Declared]:
    value = _unwrapped(value)
    if value is None:
        yield Declared(name, "variable")
        return
    whole_module = name == DEFAULT_EXPORT
    if value.type in _FUNCTIONS or value.type == "class":
        name = (whole_module and field_text(value, "name")) or name
        is_class = value.type == "class"
        yield Declared(name, "class", value.child_by_field_name("body")) if is_class else Declared(name, "function")
    elif value.type == "object" and any(map(_is_method, value.named_children)):
        yield Declared("(exports)", "block", value, owner="") if whole_module else Declared(name, "class", value)
    elif body := _wrapped_code(value):
        yield Declared("(wrapper)", "block", body, owner="")
    elif required(value) is None and not (exported and value.type in ("identifier", "member_expression")):
        yield Declared(name, "variable")


def _unwrapped(value: Node | None) -> Node | None:
    for _ in range(MAX_NESTING):
        if value and value.type in _AROUND_A_VALUE and value.named_children:
            value = value.named_children[0]
        elif value and value.type == "assignment_expression":
            value = value.child_by_field_name("right")
        else:
            break
    return value


def _is_method(member: Node) -> bool:
    value = member.child_by_field_name("value")
    return member.type == "method_definition" or bool(value and value.type in _FUNCTIONS)


def _wrapped_code(node: Node) -> Node | None:
    """The body of a function that is there only to give a module a scope: one called at once, UMD or AMD."""
    call = _unwrapped(node.child_by_field_name("argument") if node.type == "unary_expression" else node)
    if call is None or call.type != "call_expression":
        return None
    callee = _unwrapped(call.child_by_field_name("function"))
    if callee and field_text(callee, "property") in ("call", "apply"):
        callee = _unwrapped(callee.child_by_field_name("object"))
    if callee is None or not (callee.type in _FUNCTIONS or text_of(callee) == "define"):
        return None
    arguments = call.child_by_field_name("arguments")
    values = map(_unwrapped, [callee, *(arguments.named_children if arguments else [])])
    bodies = [body for each in values if each and each.type in _FUNCTIONS if (body := each.child_by_field_name("body"))]
    return max(bodies, key=lambda body: body.end_byte - body.start_byte, default=None)


JAVASCRIPT = JavaScriptSyntax("javascript", _NAMES)
TYPESCRIPT = JavaScriptSyntax("typescript", f"{_NAMES} type_identifier")
TSX = JavaScriptSyntax("tsx", f"{_NAMES} type_identifier")
