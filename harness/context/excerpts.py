"""Cuts a file between its definitions, and shows some of the parts with the gaps marked."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from harness.languages.syntax import Definition, syntax_for

_GAP_MARK = re.compile(r"^\[\.\.\. lines (\d{1,6})-(\d{1,6}) omitted \.\.\.\]$", re.MULTILINE)
_BLOCK_LINES = 40
_LONGEST_WHOLE_VARIABLE = 200


class Excerpt:
    """One file as numbered pieces, each a definition or a block of other lines, and which are shown."""

    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.source = source
        *ended, last = source.split(b"\n")
        self.lines = [line + b"\n" for line in ended] + ([last] if last else [])
        self.whole = False
        self.shown: set[int] = set()

    def size(self, more: Iterable[int] = ()) -> int:
        """How many lines `text` has, gap marks included, if these pieces are shown too."""
        if self.whole:
            return len(self.lines)
        shown = self.shown.union(more)
        return sum(len(lines) if visible else 1 for lines, visible in self._stretches(shown)) if shown else 0

    def text(self) -> str:
        if self.whole:
            return self.source.decode(errors="replace")
        parts = (
            b"".join(self.lines[lines.start - 1 : lines.stop - 1]) if visible else _gap_mark(lines)
            for lines, visible in self._stretches(self.shown)
        )
        return b"".join(parts).decode(errors="replace")

    def pieces_at(self, lines: Iterable[int]) -> set[int]:
        """The pieces that hold these lines, and the first and closing lines of the classes around them."""
        wanted = {line for line in lines if 1 <= line <= len(self.lines)}
        around = [each for each in self._definitions if each.is_scope and any(map(each.holds, wanted))]
        # With its closing brace, a cut file still parses.
        ends = {each.end_line for each in around if each.head_end}
        headers = ends.union(each.start_line for each in around)
        return {bisect_right(self._starts, line) - 1 for line in wanted | headers}

    def pieces_of(self, qualified_name: str) -> set[int]:
        """Of a class, that is only what comes before its first method."""
        return self.pieces_at(d.start_line for d in self._definitions if d.qualified_name == qualified_name)

    def first_lines(self) -> dict[str, int]:
        """Where each definition starts, by its qualified name."""
        return {each.qualified_name: each.start_line for each in self._definitions}

    def pages(self, length: int) -> list[range]:
        """The file as runs of lines, each of whole pieces and just long enough to reach `length`."""
        cuts = [1]
        for start in self._starts[1:-1]:
            if start - cuts[-1] >= length:
                cuts.append(start)
        return [range(first, stop) for first, stop in pairwise([*cuts, self._starts[-1]])]

    @cached_property
    def _definitions(self) -> list[Definition]:
        syntax = syntax_for(self.path)
        return syntax.definitions(self.source) + syntax.variables(self.source) if syntax else []

    @cached_property
    def _starts(self) -> list[int]:
        """The first line of each piece, and then the line after the last."""
        uncut: set[int] = set()
        edges = set()
        for each in self._definitions:
            has_its_comments = each.head_end or each.kind == "variable"
            first = each.start_line if has_its_comments else self._with_lines_above(each.start_line)
            edges.add(first)
            length = each.end_line - each.start_line
            if each.kind == "function" or (each.kind == "variable" and length < _LONGEST_WHOLE_VARIABLE):
                uncut.update(range(first + 1, each.end_line + 1))
            elif each.head_end - each.start_line < _LONGEST_WHOLE_VARIABLE:
                uncut.update(range(first + 1, each.head_end + 1))
            if each.kind != "variable":
                edges.add(each.end_line + 1)
        starts = [1]
        for number in range(2, len(self.lines) + 1):
            if number in uncut or self._is_blank(number):
                edges.update([number + 1] if number in edges else [])
                continue
            overdue = number - starts[-1] >= (_BLOCK_LINES if self._is_blank(number - 1) else 2 * _BLOCK_LINES)
            if number in edges or overdue:
                starts.append(number)
        return [*starts, len(self.lines) + 1]

    def _with_lines_above(self, line: int) -> int:
        """A comment belongs to the definition right below it."""
        while line > 1 and self.lines[line - 2].lstrip().startswith(b"#"):
            line -= 1
        return line

    def _is_blank(self, number: int) -> bool:
        return not self.lines[number - 1].strip()

    def _stretches(self, shown: set[int]) -> Iterator[tuple[range, bool]]:
        position = 1
        for piece in sorted(shown):
            first, stop = self._starts[piece : piece + 2]
            if position < first:
                yield range(position, first), False
            yield range(first, stop), True
            position = stop
        if position <= len(self.lines):
            yield range(position, len(self.lines) + 1), False


def with_blank_gaps(content: str) -> str:
    """A cut file with empty lines for those left out, so that it parses and its lines have their numbers."""
    return _GAP_MARK.sub(lambda gap: "\n" * (int(gap[2]) - int(gap[1])), content)


def shown_stretches(content: str) -> list[tuple[int, str]]:
    """The text between a cut file's gaps, each with the number of its first line."""
    first, *rest = _GAP_MARK.split(content)
    later = [(int(last) + 1, text.removeprefix("\n")) for last, text in zip(rest[1::3], rest[2::3], strict=True)]
    return [(1, first), *later]


def _gap_mark(lines: range) -> bytes:
    return b"[... lines %d-%d omitted ...]\n" % (lines[0], lines[-1])
