"""Splits changed files into code and strings. Not by a parser: without the starting state there are only hunks."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from harness import diffs
from harness.audit.fairness.records import Place
from harness.git.tree import Tree, text
from harness.languages.syntax import syntax_for
from harness.records import printable

LONGEST_LINE = 1000
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*"', r"'(?:[^'\\\n]|\\.)*'"
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_BEFORE_PATTERN = r"(?:(?<=[(,=:!\[])|(?<=[(,=:?&|] )|(?<==> )|(?<=return ))"
_JAVASCRIPT = (
    _SLASHES,
    rf"{_DOUBLE}|{_SINGLE}|`(?:[^`\\]|\\.)*`|{_BEFORE_PATTERN}/(?:[^/\\\n]|\\.)+/[a-z]*",
)
_COMMENTS_AND_STRINGS = {
    ".py": (
        r"#[^\n]*",
        rf"""(?:\b[rbfuRBFU]{{1,2}})?(?:\"{{3}}.*?(?:\"{{3}}|\Z)|'{{3}}.*?(?:'{{3}}|\Z)|{_DOUBLE}|{_SINGLE})""",
    ),
    ".go": (_SLASHES, rf"{_DOUBLE}|`[^`]*`|{_CHARACTER}"),
    ".rs": (_SLASHES, rf'\bb?r(?P<hashes>#*)".*?"(?P=hashes)|"(?:[^"\\]|\\.)*"|{_CHARACTER}'),
    ".java": (_SLASHES, rf'""".*?"""|{_DOUBLE}|{_CHARACTER}'),
    ".js": _JAVASCRIPT,
}
_QUOTES = re.compile(r"""\A[a-zA-Z]*#*("{3}|'{3}|["'`/])(.*?)(?:\1#*[a-z]*)?\Z""", re.S)
_ESCAPE = re.compile(r"\\(\n\s*|[nt]|\W)")
_JOINS = re.compile(r"[\s\\]*\+?\s*")


@dataclass(frozen=True, eq=False)
class Line:
    path: str
    number: int
    text: str
    code: str
    """Without its comment, and with each string emptied to a pair of quotes."""
    is_added: bool
    above: "Line | None" = field(repr=False)
    """The nearest line above that is less indented: the head of its block, or of the call that it continues."""
    strings: list[str] = field(default_factory=list)
    """Those that start on it. Parts that the source joins are one string, at its first added line."""

    @property
    def place(self) -> Place:
        return Place(printable(self.path), self.number, printable(self.text.strip()[:300]))

    @property
    def around(self) -> Iterator["Line"]:
        """Itself and the lines that it is nested in, from the inside out."""
        line: Line | None = self
        while line:
            yield line
            line = line.above


def dialect(path: str) -> str:
    """The usual suffix of the file's language, with TypeScript as JavaScript; "" for data."""
    suffix = posixpath.splitext(path)[1].replace(".pyi", ".py")
    return "" if not syntax_for(path) else suffix if suffix in _COMMENTS_AND_STRINGS else ".js"


def new_lines(diff: diffs.FileDiff, start: Tree | None) -> list[Line]:
    """The file as the patch leaves it, or as much of it as the patch shows."""
    if start is not None and diff.old_path in start and (whole := _patched(text(start, diff.old_path or ""), diff)):
        return _read(diff.path, whole)
    return [line for hunk in diff.hunks for line in _read(diff.path, _side(hunk, "removed"), hunk.heading)]


def old_lines(diff: diffs.FileDiff) -> list[Line]:
    """What the patch shows of the file before it."""
    lines = [line for hunk in diff.hunks for line in _read(diff.path, _side(hunk, "added"), hunk.heading)]
    return lines + [line for hunk in diff.hunks for line in _read(diff.path, [_unchanged(hunk.heading, 0)])]


def code_of(path: str, source: str) -> str:
    """The source without its comments."""
    if not dialect(path):
        return source
    return _lexer(path).sub(lambda match: "" if match["comment"] or _is_docstring(match) else match[0], source)


def _unchanged(line: str, number: int) -> diffs.Line:
    return diffs.Line("context", line, number, number)


def _side(hunk: diffs.Hunk, without: str) -> list[diffs.Line]:
    return [line for line in hunk.lines if line.kind != without]


def _patched(old_text: str, diff: diffs.FileDiff) -> list[diffs.Line]:
    """Empty if the hunks are not where they say, as when both patches change one file."""
    old = [line.removesuffix("\r") for line in old_text.split("\n")]
    lines = [_unchanged(line, 0) for line in old]
    for edit in reversed(list(diffs.edits(diff))):
        added = [line for line in edit.lines if line.kind == "added"]
        lines[edit.after : edit.after + len(edit.lines) - len(added)] = added
    shown = (line for hunk in diff.hunks for line in hunk.lines if line.old_number)
    if any(old[(line.old_number or 0) - 1 :][:1] != [line.text.lstrip("\ufeff")] for line in shown):
        return []
    return [replace(line, new_number=number) for number, line in enumerate(lines, 1)]


def _lexer(path: str) -> re.Pattern[str]:
    comments, strings = _COMMENTS_AND_STRINGS[dialect(path)]
    return re.compile(f"(?P<comment>{comments})|{strings}", re.S)


def _read(path: str, shown: Sequence[diffs.Line], heading: str = "") -> list[Line]:
    texts = [line.text[:LONGEST_LINE].lstrip("\ufeff") for line in shown]
    is_added = [line.kind == "added" for line in shown]
    if not dialect(path):
        return [
            Line(path, line.new_number or 0, each, "", added, None, [each.strip()])
            for line, each, added in zip(shown, texts, is_added, strict=True)
        ]
    codes, strings = _split(
        path, "\n".join(texts), from_top=not shown or (shown[0].new_number or shown[0].old_number) == 1
    )
    lines: list[Line] = []
    last = Line(path, 0, heading, heading, False, None) if heading else None
    for line, each, code, added in zip(shown, texts, codes, is_added, strict=False):
        # The end of a parameter list, or a lone brace, can be as far left as the line that it belongs to.
        depth = _indent(code) + (code.lstrip().startswith(")") or code.strip() in ("{", "where"))
        above = next((outer for outer in (last.around if last else ()) if _indent(outer.code) < depth), None)
        lines.append(Line(path, line.new_number or 0, each, code, added, above))
        last = lines[-1] if code.strip() and depth == _indent(code) else last
    for first, final, value in strings:
        lines[next((index for index in range(first, final + 1) if is_added[index]), first)].strings.append(value)
    return lines


def _split(path: str, source: str, *, from_top: bool) -> tuple[list[str], list[tuple[int, int, str]]]:
    """The code of each line, and each string with the indexes of its first and last lines."""
    position = 0 if from_top else _end_of_open_comment(path, source)
    row = source.count("\n", 0, position)
    parts = ["\n" * row]
    strings: list[tuple[int, int, str]] = []
    follows_string = False
    for match in _lexer(path).finditer(source, position):
        between = source[position : match.start()]
        first = row + between.count("\n")
        row, position = first + match[0].count("\n"), match.end()
        is_string = not match["comment"] and not _is_docstring(match)
        parts += [between, '""' * is_string, "\n" * (row - first)]
        if not is_string:
            follows_string = False
            continue
        if follows_string and _JOINS.fullmatch(between):
            strings[-1] = (strings[-1][0], row, strings[-1][2] + _value(match[0]))
        elif "\n" in match[0].replace("\\\n", ""):
            rows = enumerate(_QUOTES.sub(r"\2", match[0]).split("\n"), first)
            strings += [(index, index, each.strip()) for index, each in rows]
        else:
            strings.append((first, row, _value(match[0])))
        follows_string = True
    return "".join([*parts, source[position:]]).split("\n"), strings


def _value(literal: str) -> str:
    escapes = {"n": "\n", "t": "\t"}
    return _ESCAPE.sub(lambda m: "" if m[1][0] == "\n" else escapes.get(m[1], m[1]), _QUOTES.sub(r"\2", literal))


def _is_docstring(match: re.Match[str]) -> bool:
    if not match[0].lstrip("ru").startswith(('"""', "'''")):
        return False
    before = match.string[max(0, match.start() - 200) : match.start()]
    return not before.rpartition("\n")[2].strip() and not before.rstrip().endswith(("(", ",", "=", "[", "\\", "+"))


def _end_of_open_comment(path: str, source: str) -> int:
    """A hunk can start inside a docstring or a block comment."""
    if dialect(path) != ".py":
        closing = re.search(r"/\*|^\s*(?:\* [^\n]*)?\*/", source, re.M)
        return closing.end() if closing and closing[0].endswith("*/") else 0
    quotes = re.search(r'"""(\)?,?[ \t]*$)?', source, re.M)
    before = source[: quotes.start()].rstrip() if quotes else ""
    is_closing = (
        quotes and quotes[1] is not None and before and not re.search(r"(?:[:(=,\[\\]|\b[rfbu]{1,2})\Z", before[-3:])
    )
    return quotes.start() + 3 if quotes and is_closing else 0


def _indent(code: str) -> int:
    return len(code) - len(code.lstrip())
