"""Go's definitions and imports. A method is named after its receiver's type, wherever in the package it is."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import ClassVar

from tree_sitter import Node

from harness.git.tree import text
from harness.languages.indexed import IndexedTree, joined
from harness.languages.outline import Declared, OutlinedSyntax, named_test
from harness.languages.parsing import field_text, find, text_of
from harness.languages.syntax import FoundTest, Import, Kind

_RECEIVER = re.compile(r"(\w+)\s*(?:\[[^\]]*\])?[\s,]*\)\Z")
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_PACKAGE = re.compile(r"^package\s+(\w+)", re.MULTILINE)
_TOP_LEVEL = re.compile(rb"^(?:func|type|var|const) +(\w[\w, ]*)|^(?:type|var|const) *\((?s:(.*?))^\)", re.MULTILINE)
_SPECS: dict[str, Kind] = {"type_spec": "type", "type_alias": "type", "var_spec": "variable", "const_spec": "variable"}


class GoSyntax(OutlinedSyntax):
    METHODS_IN_OTHER_FILES = True
    COMMON_METHODS = frozenset({"String", "Error", "Unwrap", "MarshalJSON", "UnmarshalJSON", "SetupTest"})
    MEMBER_NAMES = frozenset({"field_identifier"})
    DECLARING_LINES: ClassVar[Mapping[Kind, re.Pattern[str]]] = {
        "function": re.compile(r"func (?:\([^)]*\) ?)?(\w+)[(\[]"),
        "type": re.compile(r"type (\w+)[ \[]"),
    }

    def declared(self, node: Node) -> Iterator[Declared]:
        if node.type in ("function_declaration", "method_declaration"):
            receiver = _RECEIVER.search(field_text(node, "receiver"))
            yield Declared((f"{receiver[1]}." if receiver else "") + field_text(node, "name"), "function")
        elif node.type in _SPECS:
            names = (name for name in node.children_by_field_name("name") if name.is_named)
            yield from (Declared(text_of(name), _SPECS[node.type]) for name in names if name.text != b"_")
        elif node.type in ("type_declaration", "var_declaration", "const_declaration"):
            group = next((child for child in node.children if child.type == "var_spec_list"), node)
            if any(child.type == "(" for child in group.children):
                yield Declared("(group)", "block", group, owner="")
            else:
                yield from (each for spec in node.named_children for each in self.declared(spec))

    def may_provide(self, source: bytes, name: str) -> bool:
        return not name.isascii() or name.encode() in _top_level_words(source)

    def imports(self, source: bytes, path: str, tree: IndexedTree) -> list[Import]:
        found = []
        for spec in find(self.grammar, source, "(import_spec) @node"):
            files = _package_files(field_text(spec, "path").strip('"`'), tree)
            alias = field_text(spec, "name")
            if alias == ".":
                found += [Import("*", file) for file in files]
            elif files:
                # One file leads to the rest of its package. Beside it may lie a generator in package main.
                packages = ((file, _PACKAGE.search(text(tree, file))) for file in files)
                imported = ((file, match[1]) for file, match in packages if match and match[1] != "main")
                if first := next(imported, None):
                    found.append(Import(alias or first[1], first[0]))
        return found

    def implicit_imports(self, path: str, tree: IndexedTree) -> list[Import]:
        files = _files_in(path.rpartition("/")[0], tree, with_tests=path.endswith("_test.go"))
        return [Import("*", file) for file in files if file != path]

    def find_test(self, source: bytes, name: str) -> FoundTest:
        """A subtest is mostly a row of a table, so its lines are those of its whole function."""
        function, *subtests = name.split("/")
        definitions = self.definitions(source)
        own = named_test(definitions, [function]).own
        # testify runs a suite's methods as subtests.
        methods = (each for each in definitions if each.name in subtests[:1] and each.name.startswith("Test"))
        return FoundTest((*own, *methods), member=subtests[0] if subtests else "")


@lru_cache(maxsize=256)
def _top_level_words(source: bytes) -> frozenset[bytes]:
    return frozenset(re.findall(rb"\w+", b" ".join(one or group for one, group in _TOP_LEVEL.findall(source))))


def _modules(tree: IndexedTree) -> dict[str, str]:
    declared = (
        (_MODULE.search(text(tree, joined(folder, "go.mod"))), folder) for folder in tree.folders_with("go.mod")
    )
    return {match[1]: folder for match, folder in declared if match}


def _package_files(package: str, tree: IndexedTree) -> list[str]:
    modules, parts = tree.derived(_modules), package.split("/")
    for length in range(len(parts), 0, -1):
        if (folder := modules.get("/".join(parts[:length]))) is not None:
            return _files_in(joined(folder, *parts[length:]), tree)
    if modules or "." not in parts[0]:
        return []
    # Before go.mod, a path was host/owner/repository and then the folder.
    return _files_in("/".join(parts[3:]), tree)


def _files_in(folder: str, tree: IndexedTree, with_tests: bool = False) -> list[str]:
    files = (path for path in tree.folders.get(folder, []) if path.endswith(".go"))
    return [path for path in files if with_tests or not path.endswith("_test.go")]


GO = GoSyntax("go", "identifier type_identifier field_identifier package_identifier")
