"""Rust's definitions. A method is named after the type that its `impl` is for."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from tree_sitter import Node

from harness.languages.indexed import IndexedTree
from harness.languages.outline import MAX_NESTING, Declared, OutlinedSyntax, named_test
from harness.languages.parsing import field_text, find, lines_of
from harness.languages.rust.imports import imports
from harness.languages.syntax import Definition, FoundTest, Import, Kind

_ITEMS: dict[str, Kind] = {
    "function_item": "function",
    "function_signature_item": "function",
    "macro_definition": "function",
    "struct_item": "type",
    "enum_item": "type",
    "union_item": "type",
    "type_item": "type",
    "const_item": "variable",
    "static_item": "variable",
}
_SCOPES: dict[str, Kind] = {"trait_item": "type", "mod_item": "module"}
_VISIBILITY = r"(?:pub(?:\([^)]*\))? +)?"
_DOC_TEST = re.compile(r"doc(?:::(?P<item>.*?))?(?: #(?P<number>\d{1,6}))?", re.DOTALL)
_DOC_LINE = re.compile(rb"\s*(?://[/!]|\*)\s*(?:(?:```+|~~~+)(?P<tags>.*))?")
_RUST_TAGS = re.compile(rb"\s*$|.*\b(rust|ignore|no_run|should_panic|compile_fail|edition\d+)\b")


class RustSyntax(OutlinedSyntax):
    OPEN_SCOPES = ("module",)
    METHODS_IN_OTHER_FILES = True
    TESTS_IN_SOURCE_FILES = True
    COMMON_METHODS = frozenset(
        {"new", "default", "fmt", "from", "try_from", "from_str", "deref", "drop", "eq", "cmp", "next"}
    )
    ATTACHED = frozenset({"attribute_item"})
    MEMBER_NAMES = frozenset({"field_identifier"})
    DECLARING_LINES: ClassVar[Mapping[Kind, re.Pattern[str]]] = {
        "function": re.compile(
            rf'{_VISIBILITY}(?:(?:default|const|async|unsafe|extern|"\w+") +)*(?:fn|macro_rules!) +(?:r#)?(\w+)'
        ),
        "type": re.compile(
            rf"{_VISIBILITY}(?:unsafe +)?(?:(?:struct|enum|union|trait) +(\w+)"
            r"|impl\b(?:.* for |(?:<.*?>)? )&?(?:\w+::)*(\w+))"
        ),
    }

    def declared(self, node: Node) -> Iterator[Declared]:
        name, body = field_text(node, "name").removeprefix("r#"), node.child_by_field_name("body")
        if node.type in _ITEMS:
            yield Declared(name, _ITEMS[node.type])
        elif node.type in _SCOPES and body:
            yield Declared(name, _SCOPES[node.type], body)
        elif node.type == "impl_item":
            owner = _type_name(node.child_by_field_name("type"))
            yield Declared(f"(impl {owner})", "block", body, owner)
        elif node.type == "foreign_mod_item":
            yield Declared("(extern)", "block", body, owner="")

    def is_comment_on_next(self, node: Node) -> bool:
        return node.type.endswith("comment") and not node.child_by_field_name("inner")

    def may_provide(self, source: bytes, name: str) -> bool:
        return b"::*" in source or name.encode(errors="replace") in source

    def imports(self, source: bytes, path: str, tree: IndexedTree) -> list[Import]:
        return imports(source, path, tree)

    def find_test(self, source: bytes, name: str) -> FoundTest:
        definitions, parts = self.definitions(source), name.replace("r#", "").split("::")
        # A macro such as rstest turns a function into a module of cases.
        for depth in range(len(parts), 0, -1):
            own = named_test(definitions, parts[:depth]).own
            if functions := tuple(each for each in own if each.kind == "function"):
                return FoundTest(functions)
        if doc_test := _DOC_TEST.fullmatch(name):
            return self._doc_test(source, doc_test["item"] or "", int(doc_test["number"] or 1))
        return FoundTest(tuple(self._macro_calls_naming(source, parts[-1])))

    def _doc_test(self, source: bytes, item: str, number: int) -> FoundTest:
        parts = [part.partition("<")[0] for part in item.split("::")]
        definitions = self.definitions(source) + self.variables(source)
        names = (".".join(parts[skipped:]) for skipped in range(len(parts)))
        documented = next(filter(None, ([d for d in definitions if d.qualified_name == name] for name in names)), [])
        lines = list(enumerate(source.split(b"\n"), 1))
        if documented:
            lines = [line for each in documented for line in lines[each.start_line - 1 : each.end_line]]
        else:
            lines = [line for line in lines if line[1].lstrip().startswith(b"//!")]
        examples = list(_examples(lines))[number - 1 : number]
        return FoundTest(tuple(Definition("(example)", "function", *each) for each in examples), tuple(documented))

    def _macro_calls_naming(self, source: bytes, name: str) -> Iterator[Definition]:
        word = re.compile(rb"\b%s\b" % re.escape(name.encode(errors="replace")))
        pattern = "[(source_file {0}) (declaration_list {0})]".format(
            "[(macro_invocation) @node (expression_statement (macro_invocation) @node)]"
        )
        for call in find(self.grammar, source, pattern):
            if word.search(call.text or b""):
                yield Definition("(macro call)", "function", *lines_of(call))


def _type_name(node: Node | None) -> str:
    """`Name` for `&'a path::Name<T>`."""
    for _ in range(MAX_NESTING):
        inner = node and (node.child_by_field_name("type") or node.child_by_field_name("name"))
        if not inner:
            break
        node = inner
    words = re.findall(r"\w+", (node.text or b"").decode(errors="replace")) if node else []
    return words[-1] if words else "_"


def _examples(lines: list[tuple[int, bytes]]) -> Iterator[tuple[int, int]]:
    opened: tuple[int, bytes] | None = None
    for number, line in lines:
        fence = _DOC_LINE.match(line)
        if not fence or fence["tags"] is None:
            continue
        if opened and _RUST_TAGS.match(opened[1]):
            yield opened[0], number
        opened = None if opened else (number, fence["tags"])


RUST = RustSyntax("rust", "identifier type_identifier field_identifier crate super")
