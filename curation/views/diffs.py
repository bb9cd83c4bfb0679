"""Patches as rows of a table. Built here, because a template loop is too slow for thousands of lines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from django.utils.html import escape
from django.utils.safestring import SafeString

from curation.services.leaks.seen import Seen
from curation.views import spans
from curation.views.highlighting import highlight
from harness import diffs
from harness.records import printable

MOST_LINES = 20_000
"""Of one file. The download is always whole."""
LINES_WITH_THE_PAGE = 300
"""The files beyond are folded, and loaded when they are opened."""
_ROWS_A_TABLE = 200

Notes = Mapping[tuple[str, str, int], Sequence[Seen]]
"""By path, side and line."""
_Line = tuple[diffs.Line, str]


@dataclass(frozen=True)
class ShownFile:
    diff: diffs.FileDiff
    path: str
    index: int
    tables: list[SafeString]
    """Rows in parts, so that the browser lays out only those in view."""
    folded: bool
    hidden: int
    """Lines left out, because the file is too long."""


def notes_on(patch: str, findings: Sequence[Seen]) -> Notes:
    """Marks in this patch and, for the gold patch, the lines that the statement gives away."""
    notes = defaultdict(list)
    for each in findings:
        found = each.finding
        gives_away = patch == "gold" and found.target == "statement" and each.leaks
        if found.target == patch or gives_away:
            notes[found.path, found.side, found.line].append(each)
    return notes


def display(
    patch: bytes, *, split: bool = False, notes: Notes | None = None, only: int | None = None
) -> list[ShownFile]:
    files, room = [], LINES_WITH_THE_PAGE
    for index, diff in enumerate(diffs.parse(patch)):
        if only not in (None, index):
            continue
        total = sum(len(hunk.lines) for hunk in diff.hunks)
        folded = only is None and total > room
        rows = [] if folded else list(_rows(diff, split, notes or {}))
        room -= 0 if folded else total
        tables = [SafeString("".join(rows[at : at + _ROWS_A_TABLE])) for at in range(0, len(rows), _ROWS_A_TABLE)]
        files.append(ShownFile(diff, printable(diff.path), index, tables, folded, max(0, total - MOST_LINES)))
    return files


def _rows(diff: diffs.FileDiff, split: bool, notes: Notes) -> Iterator[str]:
    room, path, columns = MOST_LINES, printable(diff.path), 4 if split else 3
    for hunk in diff.hunks:
        if not (lines := hunk.lines[:room]):
            continue
        room -= len(lines)
        heading = escape(f"Line {hunk.new_start or hunk.old_start}  {hunk.heading}")
        yield f'<tr class="hunk"><td colspan="{columns}">{heading}</td></tr>'
        coloured = _coloured(lines, diff.path)
        for row, shown in _side_by_side(coloured) if split else _one_by_one(coloured):
            yield row
            old, new = (path, "old", shown[0].old_number or -1), (path, "new", shown[-1].new_number or -1)
            said = [_note(each) for place in (old, new) for each in notes.get(place, ())]
            yield from (f'<tr class="note"><td colspan="{columns}">{note}</td></tr>' for note in dict.fromkeys(said))


def _coloured(lines: Sequence[diffs.Line], path: str) -> list[_Line]:
    """Each side is lexed by itself, so that a changed string or comment does not run into the other side's."""

    def side(without: str) -> dict[int, str]:
        places = [place for place, line in enumerate(lines) if line.kind != without]
        return dict(zip(places, highlight([lines[place].text for place in places], path), strict=True))

    old = side(without="added") if any(line.kind == "removed" for line in lines) else {}
    code = old | side(without="removed")
    return [(line, code[place]) for place, line in enumerate(lines)]


def _one_by_one(lines: Sequence[_Line]) -> Iterator[tuple[str, list[diffs.Line]]]:
    for line, code in lines:
        numbers = "".join(
            f'<td class="{line.kind}">{number or ""}</td>' for number in (line.old_number, line.new_number)
        )
        yield f"<tr>{numbers}{_code(line, code, 'old' if line.kind == 'removed' else 'new')}</tr>", [line]


def _side_by_side(lines: Sequence[_Line]) -> Iterator[tuple[str, list[diffs.Line]]]:
    for _, group in groupby(lines, lambda each: each[0].kind == "context"):
        run = list(group)
        sides = ([each for each in run if each[0].kind != other] for other in ("added", "removed"))
        for old, new in zip_longest(*sides):
            yield f"<tr>{_half(old, 'old')}{_half(new, 'new')}</tr>", [each[0] for each in (old, new) if each]


def _half(shown: _Line | None, side: str) -> str:
    if shown is None:
        return '<td class="gap"></td><td class="gap"></td>'
    line, code = shown
    return f'<td class="{line.kind}">{getattr(line, f"{side}_number")}</td>{_code(line, code, side)}'


def _code(line: diffs.Line, code: str, side: str) -> str:
    return f'<td class="code {line.kind}" data-{side}="{getattr(line, f"{side}_number")}">{code}</td>'


def _note(seen: Seen) -> str:
    found = seen.finding
    who = f"{found.author} marked" if found.target != "statement" else "The statement says"
    comment = f" {found.evidence}" if found.target != "statement" else ""
    return f'{escape(who)} <mark class="{spans.tone(seen)}">{escape(found.text[:200])}</mark>{escape(comment)}'
