"""The ways in which a statement can write one name."""

import re
from collections.abc import Iterator

from harness.screening.english import GRAMMAR_WORDS, is_everyday_word, stem
from harness.screening.statement import Statement, folded, words

# Words such as "bool" and "json" are in no dictionary, and yet everyday.
_LONGEST_JARGON = 4
_MIN_PART_WORDS = 3
_MAX_NAME_WORDS = 16
_SUBJECT = re.compile(r"_?(?:[gs]et|visit)_?(\w{6,})|_?[a-z]+_([A-Z][a-z]\w{4,})")


def spellings(statement: Statement, name: str, *, loosely: bool) -> Iterator[tuple[int, int]]:
    """The spans of `name`. With `loosely`, also in another case convention and split into words."""
    parts = words(name)
    for position in statement.folded_positions.get(folded(name), ()):
        written = statement.tokens[position]
        start, end = statement.spans[position]
        # A sentence may start with the name.
        is_exact = written == name or (not is_everyday_word(name) and written == name[0].upper() + name[1:])
        is_member = position > 1 and statement.tokens[position - 1] in ".:#" and _is_joined(statement, position)
        is_variant = (
            len(parts) > 1 or is_member or (len(name) > _LONGEST_JARGON and not is_everyday_word(name.strip("_")))
        )
        if is_exact or (loosely and is_variant and not statement.is_in_listing(start)):
            yield start, end
    # "is empty" and "to string" are English before they are names.
    if loosely and len([part for part in parts if part not in GRAMMAR_WORDS]) > 1:
        yield from _split_into_words(statement, parts)
    if loosely:
        yield from _shortened(statement, name, parts)


def _shortened(statement: Statement, name: str, parts: list[str]) -> Iterator[tuple[int, int]]:
    """Identifiers that a search would lead from to the name: most of it, or what it gets, sets or visits."""
    sizes = range(max(_MIN_PART_WORDS, (len(parts) + 1) // 2), len(parts)) if len(parts) <= _MAX_NAME_WORDS else ()
    short = {"".join(parts[first : first + size]) for size in sizes for first in range(len(parts) - size + 1)}
    if subject := _SUBJECT.fullmatch(name):
        short.add(folded(subject[1] or subject[2]))
    for key in sorted(short):
        for position in statement.folded_positions.get(key, ()):
            start, end = statement.spans[position]
            is_code = len(words(statement.tokens[position])) > 1 or statement.is_marked_as_code(start)
            if is_code and not is_everyday_word(statement.tokens[position]) and not statement.is_in_listing(start):
                yield start, end


def _is_joined(statement: Statement, position: int) -> bool:
    return statement.spans[position - 1][1] == statement.spans[position][0]


def _split_into_words(statement: Statement, parts: list[str]) -> Iterator[tuple[int, int]]:
    for first in statement.folded_positions.get(parts[0], ()):
        last = first
        for part in parts[1:]:
            last += 2 if statement.tokens[last + 1 : last + 2] == ["-"] else 1
            if last >= len(statement.tokens) or stem(statement.tokens[last]) != stem(part):
                break
        else:
            start, end = statement.spans[first][0], statement.spans[last][1]
            if not statement.is_in_listing(start) and not statement.is_in_listing(end - 1):
                yield start, end
