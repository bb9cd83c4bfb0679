"""A Rust file cut into its items, with no byte left over, so that they can be exchanged and joined again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from harness.languages.parsing import field_text, parse, text_of

_COMMENTS = ("line_comment", "block_comment")
_CONTAINERS = ("mod_item", "impl_item", "trait_item")
_FOR_TESTS = re.compile(
    r"#\[(cfg\((test|doctest|all\(([^()]*,|[^()]*\([^()]*\),)*test[,)].*)\)"
    r"|(\w+::)*(test|bench|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)(\(.*\))?)\]"
)
_ASSERTIONS = ("assert", "assert_eq", "assert_ne", "panic")
"""A macro with one of these names takes the place of Rust's own in the tests below it, so it is a part of them."""
_OUTER_DOC = re.compile(r"///(?!/)|/\*\*(?![*/])|#\[\s*(cfg_attr\(.*)?doc\s*=")
_REST_OF_LINE = re.compile(rb";?[ \t]*(//(?![/!])[^\n]*)?\r?(\n|\Z)|;")
_DEEPEST = 12
END = ("end", "", 0)


@dataclass(frozen=True)
class Piece:
    """An item with the comments, attributes and blank lines above it."""

    key: tuple[str, str, int]
    """The same in two versions of a file."""
    name: str
    for_tests: bool
    above: bytes
    documentation: bytes
    head: bytes
    """The item, or for one with a `body`, its text up to that."""
    body: tuple["Piece", ...] | None = None

    @property
    def text(self) -> bytes:
        return self.above + self.documentation + self.head + joined(self.body or ())

    @property
    def examples(self) -> list[bytes]:
        return re.findall(rb"(?s)(?:```|~~~).*?(?:```|~~~|\Z)", self.documentation)


def joined(pieces: Sequence[Piece]) -> bytes:
    return b"".join(piece.text for piece in pieces)


def pieces_of(source: bytes) -> tuple[Piece, ...]:
    """The last piece of a file or body is what follows its last item, and has the key END."""
    return _cut(source, parse("rust", source).children, 0, len(source), "", 0)


def _cut(source: bytes, nodes: Sequence[Node], start: int, end: int, owner: str, depth: int) -> tuple[Piece, ...]:
    pieces = []
    seen = Counter[tuple[str, str]]()
    for lead, node in _items(nodes):
        if node.start_byte < start:
            continue
        stop = min(_end_of_line(source, node.end_byte), end)
        inner = _is_inner_doc(node)
        docs = [*lead, node] if inner else [each for each in lead if _OUTER_DOC.match(text_of(each))]
        first = max(start, source.rfind(b"\n", 0, docs[0].start_byte) + 1) if docs else start
        last = max(first, _end_of_line(source, docs[-1].end_byte)) if docs else start
        body = node.child_by_field_name("body") if node.type in _CONTAINERS and depth < _DEEPEST else None
        name = owner if inner else re.sub(r"<.*", "", field_text(node, "name") or field_text(node, "type"), flags=re.S)
        header = source[node.start_byte : body.start_byte if body else node.end_byte].decode(errors="replace")
        trait = field_text(node, "trait").partition("<")[0]
        kind = (node.type, f"{trait} {name}" if name or inner else " ".join(header.split()))
        for_tests = any(_FOR_TESTS.fullmatch("".join(text_of(each).split())) for each in lead)
        for_tests |= node.type == "macro_definition" and name.removeprefix("r#") in _ASSERTIONS
        key = (*kind, seen[kind] if not for_tests else -1)
        seen[kind] += not for_tests
        inside = None
        opening = stop
        if body and not for_tests and body.child_count >= 2:
            opening = min(_end_of_line(source, body.start_byte + 1), stop)
            inside = _cut(source, body.children[1:-1], opening, stop, name, depth + 1)
        pieces.append(
            Piece(key, name, for_tests, source[start:first], source[first:last], source[last:opening], inside)
        )
        start = stop
    return (*pieces, Piece(END, "", False, b"", b"", source[start:end]))


def _items(nodes: Sequence[Node]) -> Iterator[tuple[list[Node], Node]]:
    """Each with the comments and attributes above it. A run of `//!` lines counts as an item."""
    lead: list[Node] = []
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        if _is_inner_doc(node) and not (following and _is_inner_doc(following)):
            yield [each for each in lead if _is_inner_doc(each)], node
            lead = []
        elif node.type in (*_COMMENTS, "attribute_item"):
            lead.append(node)
        elif node.type != "empty_statement":
            yield lead, node
            lead = []


def _is_inner_doc(node: Node) -> bool:
    return node.type in _COMMENTS and text_of(node).startswith(("//!", "/*!"))


def _end_of_line(source: bytes, position: int) -> int:
    """Past the line break, unless more code follows on the line."""
    if source[position - 1 : position] == b"\n":
        return position
    rest = _REST_OF_LINE.match(source, position)
    return rest.end() if rest else position
