"""Patches as highlighted lines. Large ones are cut short for display; the download is always whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from django.utils.html import escape
from django.utils.safestring import SafeString
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token
from pygments.util import ClassNotFound

from harness import diffs

MOST_LINES = 6000
LONGEST_LINE = 1000
FOLDED_ABOVE = 400

# Names and suffixes that Pygments does not know, or takes for another language's.
_LIKE = {".mts": "a.ts", ".cts": "a.ts", ".snap": "a.js", "go.mod": "a.go", "go.work": "a.go", "Cargo.lock": "a.toml"}

# The first match wins. The classes are in static/code.css.
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.String, "string"),
    (Token.Number, "constant"),
    (Token.Keyword.Constant, "constant"),
    (Token.Name.Builtin, "constant"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Tag, "name"),
)


@dataclass(frozen=True)
class ShownFile:
    diff: diffs.FileDiff
    rows: SafeString
    hidden: int
    """Lines left out, because the patch is too long."""
    folded: bool


def display(patch: bytes) -> list[ShownFile]:
    files, room = [], MOST_LINES
    for diff in diffs.parse(patch):
        total, shown, rows = sum(len(hunk.lines) for hunk in diff.hunks), 0, []
        for hunk in diff.hunks:
            if lines := hunk.lines[: room - shown]:
                heading = escape(f"Line {hunk.new_start or hunk.old_start}  {hunk.heading}")
                rows.append(f'<tr class="hunk"><td colspan="3">{heading}</td></tr>')
                rows += _rows(lines, _lexer(PurePosixPath(diff.path).name))
                shown += len(lines)
        room -= shown
        files.append(ShownFile(diff, SafeString("".join(rows)), total - shown, total > FOLDED_ABOVE))
    return files


def _rows(lines: Sequence[diffs.Line], lexer: Lexer) -> list[str]:
    """Built here because a template loop is too slow for thousands of lines."""
    # Each side is lexed by itself, so that a changed string or comment does not run into the other side's.
    old = iter(_highlight([line.text for line in lines if line.kind != "added"], lexer))
    new = iter(_highlight([line.text for line in lines if line.kind != "removed"], lexer))
    rows = []
    for line in lines:
        before = next(old) if line.kind != "added" else ""
        code = next(new) if line.kind != "removed" else before
        numbers = f"<td>{line.old_number or ''}</td><td>{line.new_number or ''}</td>"
        rows.append(f'<tr class="{line.kind}">{numbers}<td>{code}</td></tr>')
    return rows


def _highlight(lines: Sequence[str], lexer: Lexer) -> list[str]:
    """One piece of escaped HTML a line."""
    opening = '"""' if lexer.name == "Python" and _starts_inside_docstring(lines) else ""
    shortened = [line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]} …" for line in lines]
    html = [""]
    for _, token, text in lexer.get_tokens_unprocessed("\n".join([opening, *shortened, ""])):
        name = next((name for family, name in _CLASSES if family in token.split()), None)
        for index, piece in enumerate(text.split("\n")):
            if index:
                html.append("")
            html[-1] += f'<span class="{name}">{escape(piece)}</span>' if name and piece else escape(piece)
    # Lexers that hand over to another do not all give back every line.
    return html[1:-1] if len(html) == len(lines) + 2 else [escape(line) for line in shortened]


def _starts_inside_docstring(lines: Sequence[str]) -> bool:
    """A hunk that begins in a docstring would otherwise show its code as a string, and its prose as code."""
    previous = ":"
    for line in map(str.strip, lines):
        if '"""' in line:
            return line == '"""' and not previous.endswith((":", "(", ","))
        previous = line or previous
    return False


@lru_cache(maxsize=256)
def _lexer(file_name: str) -> Lexer:
    try:
        return get_lexer_for_filename(_LIKE.get(file_name) or _LIKE.get(PurePosixPath(file_name).suffix) or file_name)
    except ClassNotFound:
        return TextLexer()
