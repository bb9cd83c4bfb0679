"""Sorting the edits within one file."""

from collections.abc import Callable
from difflib import SequenceMatcher


def divide(old: bytes, new: bytes, chosen: Callable[[bytes], bool]) -> tuple[bytes, bytes]:
    """`old` with the chosen hunks, and `old` with the others. `chosen` is shown `old` with one hunk applied."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    with_chosen: list[bytes] = []
    with_others: list[bytes] = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        kept, edited = before[start:end], after[new_start:new_end]
        pick = tag != "equal" and chosen(b"".join(before[:start] + edited + before[end:]))
        with_chosen += edited if pick else kept
        with_others += kept if pick else edited
    return b"".join(with_chosen), b"".join(with_others)
