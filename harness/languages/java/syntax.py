"""Java's definitions and imports. Overloads share a name, and a constructor has that of its class."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import ClassVar

from tree_sitter import Node

from harness.languages.indexed import IndexedTree
from harness.languages.outline import Declared, OutlinedSyntax, named_test
from harness.languages.parsing import field_text, parse, text_of
from harness.languages.syntax import Definition, FoundTest, Import, Kind

_CLASSES = {f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")}
_METHODS = {f"{kind}_declaration" for kind in ("method", "constructor", "compact_constructor")}
_SET_UP = re.compile(r"set[uU]p|before|init")
_ANNOTATIONS = r"(?:@[\w.]+(?:\([^)]*\))? +)*"
_MODIFIER = r"(?:(?:public|protected|private|static|final|abstract|synchronized|native|default|sealed|non-sealed) +)"
_TYPE = r"(?!(?:return|new|throw|else|assert|yield|case)\b)[\w.]+(?:<[^()=]*>)?(?:\[\])*"


class JavaSyntax(OutlinedSyntax):
    OPEN_SCOPES = ("class",)
    COMMON_METHODS = frozenset({"toString", "equals", "hashCode", "compareTo", "iterator", "close"})
    TRANSPARENT = frozenset({"ERROR", "enum_body_declarations"})
    DECLARING_LINES: ClassVar[Mapping[Kind, re.Pattern[str]]] = {
        "class": re.compile(rf"{_ANNOTATIONS}{_MODIFIER}*(?:class|@?interface|enum|record) +(\w+)"),
        "function": re.compile(
            rf"{_ANNOTATIONS}(?:{_MODIFIER}*(?:<[^()=]*> +)?{_TYPE} +(\w+)|{_MODIFIER}+([A-Z]\w*)) ?\("
        ),
    }

    def declared(self, node: Node) -> Iterator[Declared]:
        if node.type in _CLASSES:
            yield Declared(field_text(node, "name"), "class", node.child_by_field_name("body"))
        elif node.type in _METHODS:
            yield Declared(field_text(node, "name"), "function")
        elif node.type == "static_initializer":
            yield Declared("<clinit>", "function")
        elif node.type == "enum_constant":
            yield Declared(field_text(node, "name"), "variable")
        elif node.type in ("field_declaration", "constant_declaration"):
            for declarator in node.children_by_field_name("declarator"):
                yield Declared(field_text(declarator, "name"), "variable")

    def may_provide(self, source: bytes, name: str) -> bool:
        return name.encode(errors="replace") in source

    def runs_unasked(self, method: Definition) -> bool:
        return method.name in (method.owner, "<clinit>") or bool(_SET_UP.match(method.name))

    def imports(self, source: bytes, path: str, tree: IndexedTree) -> list[Import]:
        named, wildcards = [], []
        own_package = tree.folders.get(path.rpartition("/")[0], [])
        for node in parse(self.grammar, source).named_children:
            if node.type not in ("package_declaration", "import_declaration"):
                continue
            name = next((text_of(each) for each in node.named_children if each.type.endswith("identifier")), "")
            if node.type == "package_declaration":
                own_package = [*own_package, *_package(name, tree)]
            elif any(child.type == "asterisk" for child in node.children):
                wildcards += _classes(_package(name, tree))
                wildcards += [member for each in _import(name, tree) for member in self._members(each, tree)]
            else:
                named += _import(name, tree)
        return [*named, *_classes([each for each in dict.fromkeys(own_package) if each != path]), *wildcards]

    def find_test(self, source: bytes, name: str) -> FoundTest:
        return named_test(self.definitions(source), re.split(r"[\[(]", name)[0].split("::"))

    def _members(self, owner: Import, tree: IndexedTree) -> list[Import]:
        source = tree[owner.path]
        members = (each for each in self.definitions(source) + self.variables(source) if each.owner == owner.alias)
        return [Import(each.name, owner.path, each.qualified_name) for each in members]


def _folders_by_last_part(tree: IndexedTree) -> Mapping[str, list[str]]:
    folders = defaultdict(list)
    for folder in tree.folders:
        folders[folder.rpartition("/")[2]].append(folder)
    return folders


def _package(name: str, tree: IndexedTree) -> list[str]:
    """A package's files under every source root: src/main/java, src/test/java, and those of other modules."""
    ending = "/" + name.replace(".", "/")
    folders = tree.derived(_folders_by_last_part).get(name.rpartition(".")[2], [])
    return [path for folder in folders if f"/{folder}".endswith(ending) for path in tree.folders[folder]]


def _classes(paths: list[str]) -> list[Import]:
    names = ((path.rpartition("/")[2].removesuffix(".java"), path) for path in paths if path.endswith(".java"))
    return [Import(name, path, name) for name, path in names]


def _import(name: str, tree: IndexedTree) -> list[Import]:
    """The name may go on after the file's class, to a nested class or a static member."""
    parts = name.split(".")
    for length in range(len(parts) - 1, 0, -1):
        files = _package(".".join(parts[:length]), tree)
        if found := [path for path in files if path.endswith(f"/{parts[length]}.java")]:
            return [Import(parts[-1], path, ".".join(parts[length:])) for path in found]
    return []


JAVA = JavaSyntax("java", "identifier type_identifier")
