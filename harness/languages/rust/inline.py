"""Tests inside Rust source files, as `InlineTests`: items that only tests compile, and examples in doc comments."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from harness.languages.rust.pieces import END, Piece, joined, pieces_of

_MIGHT_HOLD_TESTS = re.compile(rb"test|bench|quickcheck|macro_rules|```|~~~")
_BLANK_LINES = re.compile(rb"\A(?:[ \t]*\r?\n)+")
_Place = tuple[str, ...]


def are_in(source: bytes) -> bool:
    return bool(_tests(source))


def differ(one: bytes, other: bytes) -> bool:
    return _tests(one) != _tests(other)


def divide(old: bytes, new: bytes, *, examples: bool = True) -> tuple[bytes, bytes]:
    if not differ(old, new):
        return old, new

    def changed_examples(own: Piece, other: Piece) -> bool:
        """An example of a changed signature lies next to it, where two patches cannot both reach."""
        return examples and own.examples != other.examples and own.head.splitlines()[:1] == other.head.splitlines()[:1]

    before, after = pieces_of(old), pieces_of(new)
    return joined(_graft(before, after, changed_examples)), joined(_graft(after, before, changed_examples))


def restore(source: bytes, original: bytes) -> bytes:
    donor = pieces_of(original)
    documented: defaultdict[_Place, list[Piece]] = defaultdict(list)
    for place, piece in _product(donor, ()):
        documented[place] += [piece] * bool(piece.examples)
    return joined(_with_examples(_graft(pieces_of(source), donor, lambda own, other: False), (), documented))


def _place_of(piece: Piece, within: _Place) -> _Place:
    return (*within, "//!" if piece.key[0].endswith("comment") else piece.name)


def _product(pieces: Sequence[Piece], place: _Place) -> Iterator[tuple[_Place, Piece]]:
    for piece in (each for each in pieces if not each.for_tests):
        yield _place_of(piece, place), piece
        yield from _product(piece.body or (), (*place, piece.name))


def _with_examples(pieces: Sequence[Piece], place: _Place, left: dict[_Place, list[Piece]]) -> tuple[Piece, ...]:
    """By name, as rustdoc's ids go, so that an example follows its item into another `impl` block."""
    found = []
    for piece in pieces:
        if not piece.for_tests and piece.key != END:
            if others := left.get(_place_of(piece, place)):
                piece = _with_documentation(piece, others.pop(0))
            elif piece.examples:
                piece = replace(piece, documentation=b"")
            if piece.body is not None:
                piece = replace(piece, body=_with_examples(piece.body, (*place, piece.name), left))
        found.append(piece)
    return tuple(found)


def restorable(names: Sequence[str], before: bytes, after: bytes) -> set[str]:
    old, new = _tests(before), _tests(after)
    same = {place for place in new if old.get(place) == new[place]}

    def is_safe(name: str) -> bool:
        parts = tuple(re.sub(r"<.*>| #\d+$", "", name).split("::"))
        if parts[0] == "doc" and ("```", parts[-1] if parts[1:] else "") in same:
            return True
        return any(parts[:length] in same for length in range(1, len(parts) + 1))

    return set(filter(is_safe, names))


def _tests(source: bytes) -> dict[_Place, list[bytes]]:
    """Their text, by module path and name; for examples, by the name of the item that they document."""
    found = defaultdict(list)
    for place, text in _walk(pieces_of(source), ()) if _MIGHT_HOLD_TESTS.search(source) else ():
        found[place].append(text)
    return found


def _walk(pieces: Sequence[Piece], place: _Place) -> Iterator[tuple[_Place, bytes]]:
    for piece in pieces:
        if piece.for_tests:
            yield (*place, piece.name), piece.text.strip()
        else:
            yield from ((("```", piece.name), example) for example in piece.examples)
            yield from _walk(piece.body or (), (*place, piece.name))


def _graft(
    own: Sequence[Piece], donor: Sequence[Piece], takes_documentation: Callable[[Piece, Piece], bool]
) -> tuple[Piece, ...]:
    """`own` with the donor's tests. Each goes before the item that follows it there, which keeps macros in scope."""
    kept = {piece.key: piece for piece in own if not piece.for_tests}
    own_tests = {piece.key: piece for piece in own if piece.for_tests}
    counterparts, tests_before = {}, {}
    waiting: list[Piece] = []
    for piece in donor:
        if piece.for_tests:
            waiting.append(_spaced_like(piece, own_tests.get(piece.key, piece)))
        elif piece.key in kept:
            counterparts[piece.key], tests_before[piece.key], waiting = piece, waiting, []
    grafted: list[Piece] = []
    for key, piece in kept.items():
        if other := counterparts.get(key):
            if key != END and takes_documentation(piece, other):
                piece = _with_documentation(piece, other)
            if piece.body is not None and other.body is not None:
                piece = replace(piece, body=_graft(piece.body, other.body, takes_documentation))
        grafted += [*tests_before.get(key, ()), piece]
    return tuple(grafted)


def _spaced_like(piece: Piece, other: Piece) -> Piece:
    """Blank lines above the tests stay with the code, which is often added right there."""
    own, others = (_BLANK_LINES.sub(b"", each.text) for each in (piece, other))
    return replace(piece, above=other.text.removesuffix(others), documentation=b"", head=own)


def _with_documentation(piece: Piece, other: Piece) -> Piece:
    if piece.documentation:
        return replace(piece, documentation=other.documentation)
    item = piece.head.lstrip(b"\r\n")
    return replace(piece, above=piece.head.removesuffix(item), documentation=other.documentation, head=item)
