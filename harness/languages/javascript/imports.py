"""What `import`, `export` and `require` bind. An export under another name is an import from the file itself."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.languages.indexed import IndexedTree
from harness.languages.javascript.specifiers import file_for
from harness.languages.parsing import field_text, find, text_of
from harness.languages.syntax import Import

DEFAULT_EXPORT = "(default export)"
_STATEMENTS = """[
    (import_statement) @node
    (export_statement) @node
    (variable_declarator value: [(call_expression) (member_expression) (await_expression)]) @node
    (program (expression_statement (assignment_expression) @node))
]"""
_EXPORT_TARGET = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")
_REQUIRE = re.compile(
    rb"""(?:[\w$]+\(|\(?await\s+)?(?:require|import|jest\.requireActual)\(\s*['"`]([^'"`]+)['"`]\s*\)\)?(?:\.([\w$]+))?"""
)

# The name that is bound, the module it comes from ("" for this file), and the name there ("" for the whole module).
_Binding = tuple[str, str, str]


def imports(grammar: str, source: bytes, path: str, tree: IndexedTree) -> list[Import]:
    found = []
    files: dict[str, str | None] = {"": path}
    for node in find(grammar, source, _STATEMENTS):
        for alias, specifier, member in _bindings(node):
            if specifier not in files:
                files[specifier] = file_for(specifier, path, tree)
            if (file := files[specifier]) and alias and (specifier or alias != member):
                found.append(Import(alias, file, member))
    return list(dict.fromkeys(found))


def exported_name(target: str) -> str | None:
    """What assigning to `target` exports in CommonJS."""
    match = _EXPORT_TARGET.fullmatch(target)
    return _name(match[1] or "default") if match else None


def required(value: Node | None) -> tuple[str, str] | None:
    """The module and the member, if any, of `require("module").member` or its like."""
    match = _REQUIRE.fullmatch(value.text or b"") if value else None
    return (match[1].decode(errors="replace"), _name((match[2] or b"").decode())) if match else None


def _name(written: str) -> str:
    return DEFAULT_EXPORT if written == "default" else written


def _bindings(node: Node) -> Iterator[_Binding]:
    specifier = field_text(node, "source")[1:-1]
    if node.type == "import_statement":
        yield from _imported(node, specifier)
    elif node.type == "export_statement":
        yield from _exported(node, specifier)
    elif node.type == "variable_declarator":
        target, value = node.child_by_field_name("name"), required(node.child_by_field_name("value"))
        if target and value:
            yield from _required(target, *value)
    elif exported := exported_name(field_text(node, "left")):
        yield from _exported_value(exported, node.child_by_field_name("right"))


def _whole(alias: str, specifier: str) -> Iterator[_Binding]:
    """Interoperation between the module systems makes a module and its default export hard to tell apart."""
    yield alias, specifier, ""
    yield alias, specifier, DEFAULT_EXPORT


def _imported(statement: Node, specifier: str) -> Iterator[_Binding]:
    for clause in statement.named_children:
        for node in clause.named_children if clause.type in ("import_clause", "import_require_clause") else []:
            if node.type == "identifier":
                yield from _whole(text_of(node), specifier or field_text(clause, "source")[1:-1])
            elif node.type == "namespace_import":
                yield text_of(node).split()[-1], specifier, ""
            elif node.type == "named_imports":
                yield from _listed(node, specifier)


def _listed(names: Node, specifier: str) -> Iterator[_Binding]:
    for each in names.named_children:
        name = field_text(each, "name")
        yield _name(field_text(each, "alias") or name), specifier, _name(name)


def _exported(statement: Node, specifier: str) -> Iterator[_Binding]:
    for child in statement.children:
        if child.type == "*":
            yield "*", specifier, ""
        elif child.type == "namespace_export":
            yield text_of(child).split()[-1], specifier, ""
        elif child.type == "export_clause":
            yield from _listed(child, specifier)
        elif child.type in ("default", "="):
            yield from _exported_value(
                DEFAULT_EXPORT, statement.child_by_field_name("declaration") or child.next_sibling
            )


def _exported_value(alias: str, value: Node | None) -> Iterator[_Binding]:
    while value and value.type == "assignment_expression":
        value = value.child_by_field_name("right")
    if value is None:
        return
    if module := required(value):
        yield from [(alias, *module)] if module[1] else _whole(alias, module[0])
        if alias == DEFAULT_EXPORT:
            yield "*", module[0], ""
    elif value.type in ("identifier", "member_expression"):
        yield alias, "", text_of(value)
    elif name := field_text(value, "name"):
        yield alias, "", name
    elif value.type == "object" and alias == DEFAULT_EXPORT:
        for member in value.named_children:
            inner = member.child_by_field_name("value")
            if inner and inner.type != "object":
                yield from _exported_value(field_text(member, "key"), inner)
            elif member.type == "spread_element" and (module := required(member.children[-1])):
                yield "*", module[0], ""


def _required(target: Node, specifier: str, member: str) -> Iterator[_Binding]:
    if target.type == "identifier":
        yield from [(text_of(target), specifier, member)] if member else _whole(text_of(target), specifier)
    for each in target.named_children if target.type == "object_pattern" else []:
        name = field_text(each, "key") or text_of(each)
        yield field_text(each, "value") or name, specifier, _name(name)
