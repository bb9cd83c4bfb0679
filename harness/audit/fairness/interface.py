"""Writes what the tests need into a statement, without giving the fix away."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harness.audit.fairness.records import Unstated
from harness.records import Finding

HEADING = "## Interface\n\nThe tests rely on these exact names and texts:"
_NOUNS = {
    "function": "function",
    "class": "type",
    "field": "field or constant",
    "keyword": "keyword argument",
    "option": "option",
    "module": "module",
    "message": "message",
    "literal": "value",
}


@dataclass(frozen=True)
class Stated:
    statement: str
    withheld: tuple[Unstated, ...]
    """Those that the leak screen objects to however they are put, such as a private helper's name."""


def with_interface(statement: str, needed: Sequence[Unstated], screen: Callable[[str], Sequence[Finding]]) -> Stated:
    """Each gets the fullest wording in which the screen finds no leak."""
    text = statement.rstrip()
    continues = HEADING in text and text.rpartition("\n")[2].startswith("- ")
    opening = text if continues else f"{text}\n\n{HEADING}\n".lstrip()

    def is_safe(line: str) -> bool:
        findings = screen(f"{opening}\n{line}")
        return not any(each.severity == "leak" and each.end > len(opening) for each in findings)

    lines = {each: next(filter(is_safe, _wordings(each)), "") for each in needed}
    added = dict.fromkeys(filter(None, lines.values()))
    withheld = tuple(each for each, line in lines.items() if not line)
    return Stated("\n".join([opening, *added]) if added else statement, withheld)


def _wordings(found: Unstated) -> Iterator[str]:
    noun = "method" if found.kind == "function" and found.owner else _NOUNS[found.kind]
    named = f"- The {noun} {_code(found.name)}"
    owner = f" of {_code(found.owner)}" if found.owner else ""
    # A test imports a new name from somewhere, so where it goes is part of the interface.
    is_placed = found.kind in ("function", "class", "field", "module") and not found.owner
    place = owner or (f", in {_code(found.added.path)}" if is_placed else "")
    signature = f": {_code(found.signature)}" if found.signature else ""
    yield from dict.fromkeys([named + place + signature, named + place, named + signature, named])
    if found.kind == "message":
        # As code, a message with brackets in it reads as a piece of the fix's logic.
        yield f'- The message "{" ".join(found.name.split())}"'


def _code(text: str) -> str:
    marks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    line = text.replace("\n", " \\n ").strip()
    return f"{marks} {line} {marks}" if "`" in line else f"`{line}`"
