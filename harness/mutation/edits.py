"""Small, plausible mistakes in a source file, each as the bytes to replace."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from harness.languages.parsing import parse
from harness.languages.rust.pieces import Piece, pieces_of
from harness.mutation.declarations import leaves_unused
from harness.mutation.expressions import slips
from harness.mutation.grammars import IFS, Grammar, grammar_of
from harness.mutation.nodes import function_name
from harness.mutation.omissions import omissions

_DEEPEST = 200


@dataclass(frozen=True)
class Edit:
    path: str
    start: int
    """A byte offset, like `end`."""
    end: int
    replacement: bytes
    kind: str
    line: int
    """1-based. A line of code that runs whenever the edit can matter."""
    function: str
    """The innermost named function around it, or "" outside any."""


def edits_in(path: str, source: bytes) -> list[Edit]:
    """In the order of the file. None in inline tests, in code that does not parse, or in another language."""
    if not (grammar := grammar_of(path)):
        return []
    found: dict[tuple[int, int, bytes], Edit] = {}
    for node, function in product_nodes(source, grammar):
        if node.has_error:
            continue
        lost = omissions(node, source, grammar) if function is not None else ()
        for proposal in (*slips(node, source, grammar), *lost):
            start, end, replacement, kind = proposal
            if source[start:end] != replacement and not leaves_unused(node, proposal, source, grammar):
                # A lost `else` starts on the last line of the branch that does not run.
                line = source.count(b"\n", 0, node.start_byte if node.type in IFS else max(start, node.start_byte)) + 1
                found.setdefault(proposal[:3], Edit(path, start, end, replacement, kind, line, function or ""))
    return [found[key] for key in sorted(found)]


def applied(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Raises ValueError if two of the edits overlap."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda each: (each.start, each.end)):
        if edit.start < position:
            raise ValueError(f"Two edits overlap at line {edit.line} of {edit.path}.")
        pieces += [source[position : edit.start], edit.replacement]
        position = edit.end
    return b"".join([*pieces, source[position:]])


def product_nodes(source: bytes, grammar: Grammar) -> Iterator[tuple[Node, str | None]]:
    """The nodes that may be edited, each with the name of the function that it is or is in."""
    tests = list(_test_spans(pieces_of(source), 0)) if grammar.name == "rust" else []
    stack: list[tuple[Node, str | None, int]] = [(parse(grammar.name, source), None, 0)]
    while stack:
        node, function, depth = stack.pop()
        in_tests = any(start <= node.start_byte and node.end_byte <= end for start, end in tests)
        if in_tests or node.type in grammar.untouched or node.is_error or depth > _DEEPEST:
            continue
        if node.type in grammar.functions:
            function = function_name(node) or function or ""
        if depth:
            yield node, function
        stack += [(child, function, depth + 1) for child in reversed(node.named_children)]


def _test_spans(pieces: Sequence[Piece], start: int) -> Iterator[tuple[int, int]]:
    for piece in pieces:
        end = start + len(piece.text)
        if piece.for_tests:
            yield start, end
        elif piece.body:
            yield from _test_spans(piece.body, start + len(piece.above + piece.documentation + piece.head))
        start = end
