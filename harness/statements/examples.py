"""Cuts a short example out of a test patch: the statement that fails, and the earlier ones that it needs."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness import diffs
from harness.languages.syntax import syntax_for
from harness.statements.tables import MOST_ROWS, ROW, rows_about, thinned

_MOST_LINES = 26
_SHORT = 10
_LONGEST_LINE = 400

_HEADER = re.compile(
    r"""\s*(?:(?:pub\ )?(?:async\ )?(?:def|fn)\ \w+|func\ \w+\(|\w*test!\(\w+,
    |(?:it|test)\(.*(?:=>|\))\ \{$
    |(?:(?:public|private|static|final)\ )*void\ \w+\(
    |(?:it|test|specify|\w+\.test|t\.Run)(?:\.\w+)?\(\s*['"`]|\]\)\(\s*['"`]|(?:it|test)\.each\(.*\)\(\s*['"`])""",
    re.X,
)
_CHECK = re.compile(
    r"\s*(?:await )?(?:(?:Assert\w*\.)?assert|self\.assert|expect\b|require\.|s?t\.\w+\(|if .*\{\n\s*t\.(?:Err|Fa))"
)
_CEREMONY = re.compile(r"\s*(?:s?t\.(?:end|plan|Parallel|Helper)\(|done\(\)|[)\]}]+[;,]?$)")
_COMMENT = re.compile(r"\s*(?://|/\*|\*(?: |/|$)|#(?: |$))")
_CONTINUES = re.compile(r"\s*(?:[)\]}{.]|(?:else|elif|except|finally|catch)\b)")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_CALL = re.compile(r"\([^()]*\w\(")


@dataclass(frozen=True)
class Example:
    code: str
    failing: str = ""
    """The statement in `code` that fails, if that is known."""


class Examples:
    def __init__(self, test_patch: bytes) -> None:
        changes = diffs.parse(test_patch)
        self._new_files = [diff.path for diff in changes if diff.old_path is None and not syntax_for(diff.path)]
        self._hunks = [
            (diff.path, [line for line in hunk.lines if line.kind != "removed"])
            for diff in changes
            for hunk in diff.hunks
        ]
        self.added = "\n".join(line.text for _, lines in self._hunks for line in lines if line.kind == "added")

    def at(self, path: str, number: int, *, to_check: bool = False, message: str = "") -> Example | None:
        """The example that ends at that line or, with `to_check`, goes on to the next assertion.

        Of a long table of cases it keeps the rows that the failure's `message` is about.
        """
        found = self._find(path, number)
        return _example(*found, to_check, message) if found else None

    def line(self, path: str, number: int) -> str:
        found = self._find(path, number)
        return found[0][found[1]].text if found else ""

    def data_files(self, code: str) -> Iterator[tuple[str, str]]:
        """The short new files that the code names, which a solver would not have: each one's name and text."""
        for path, lines in self._hunks:
            name, text = path.rpartition("/")[2], "\n".join(line.text for line in lines)
            if path in self._new_files and re.search(rf"""["'/]{re.escape(name)}["']""", code) and _fits(text):
                yield name, text

    def _find(self, path: str, number: int) -> tuple[Sequence[diffs.Line], int] | None:
        for own, lines in self._hunks:
            if lines and (f"/{own}".endswith("/" + path.removeprefix("./")) or path.endswith(f"/{own}")):
                index = number - (lines[0].new_number or 0)
                if 0 <= index < len(lines):
                    return lines, index
        return None

    def using(self, name: str) -> Iterator[Example]:
        use = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
        for _, lines in self._hunks:
            for index, line in enumerate(lines):
                is_code = line.kind == "added" and not (_HEADER.match(line.text) or _COMMENT.match(line.text))
                if is_code and use.search(_STRING.sub("", line.text)) and (found := _example(lines, index, True)):
                    yield found

    def body_of(self, test: str) -> Example | None:
        """For a failure whose place is unknown: the whole test, if the patch shows it and it is short."""
        path, _, name = test.partition("::")
        name = re.split("::| > ", name)[-1]
        name = name if " " in name else re.split(r"[/\[(]", name)[0]
        header = re.compile(rf"""['"`]{re.escape(name)}['"`]| {re.escape(name)}\(""")
        for lines in (lines for own, lines in self._hunks if name and own == path):
            for index, line in enumerate(lines):
                if _HEADER.match(line.text) and header.search(line.text):
                    body, closed = _statements([each.text for each in lines], index + 1, _indent(line.text))
                    code = _code(lines, body)
                    return Example(code) if closed and _fits(code) else None
        return None

    def rows(self, values: Sequence[str]) -> str:
        """New rows of a table of cases that hold one of the values."""
        rows = (line.strip() for line in self.added.splitlines() if ROW.match(line) and len(line) < _LONGEST_LINE)
        telling = [value for value in values if len(value) > 2 and value not in ("true", "false", "null", "nil")]
        found = [row for row in rows if row.count(",") > 1 and any(value in row for value in telling)]
        return "\n".join(list(dict.fromkeys(found))[:MOST_ROWS])


def _example(lines: Sequence[diffs.Line], index: int, to_check: bool, message: str = "") -> Example | None:
    texts = [line.text for line in lines]
    start, outer = _body_start(texts, index)
    if outer < 0:
        return None
    body, _ = _statements(texts, start, outer)
    at = next((place for place, each in enumerate(body) if index in each), None)
    if at is None:
        return None
    code = [_code(lines, [each]) for each in body]
    last = at
    if to_check and not _CHECK.match(code[at]):
        names = _names(code[at].partition("=")[0]) | _names(code[at].partition(".")[0])
        checks = [place for place in range(at, min(at + 8, len(body))) if _CHECK.match(code[place])]
        # In Go the first check is usually of the error, and the next of the value.
        about = (place for place in checks if (names - {"err"}) & _names(code[place]))
        last = next(about, checks[0] if checks else at)
    kept = [place for place in range(last + 1) if place in (at, last) or not _CHECK.match(code[place])]
    # Cutting by names can lose a step that acts through another object, so a short test stays whole.
    if sum(len(body[place]) for place in kept) > _SHORT:
        needed = _needed(code, kept, at)
        acts = any("(" in code[place] for place in needed[:-1]) or _CALL.search(code[at])
        kept = needed if acts else kept
    text = _code(lines, [body[place] for place in kept])
    if not _fits(text):
        statements = [body[place] for place in kept]
        text = _code(lines, [thinned(lines, each, message) for each in statements])
        if not _fits(text) and (rows := rows_about(lines, [row for each in statements for row in each], message)):
            text = f"{_code(lines, [rows])}\n...\n{code[at]}"
    # A lone check of a variable shows nothing of how it came to be.
    calls_nothing = len(kept) == 1 and re.match(r"\s*[\w.]+!?\((?:t, )?[\w.]+[,)]", text) and not _CALL.search(text)
    return Example(text, code[at]) if _fits(text) and not (calls_nothing and _CHECK.match(text)) else None


def _body_start(texts: Sequence[str], index: int) -> tuple[int, int]:
    """Where the test around that line starts, and its header's indent. -1 if the line is outside any test."""
    own = least = _indent(texts[index])
    for above in range(index - 1, -1, -1):
        if texts[above].strip() and _indent(texts[above]) < own and _HEADER.match(texts[above]):
            return above + 1, _indent(texts[above])
        if texts[above].strip() and _indent(texts[above]):
            least = min(least, _indent(texts[above]))
    # The hunk starts inside the test, maybe inside a statement.
    whole = (
        at for at, text in enumerate(texts) if text.strip() and _indent(text) == least and not _CONTINUES.match(text)
    )
    return next(whole, index), least - 1


def _statements(texts: Sequence[str], start: int, outer: int) -> tuple[list[list[int]], bool]:
    """The lines of each statement of a body, and whether its end was seen. Only indents are common to all languages."""
    found: list[list[int]] = []
    in_string = False
    for index in range(start, len(texts)):
        text = texts[index]
        if in_string:
            found[-1].append(index)
        elif not text.strip() or _COMMENT.match(text):
            continue
        elif _indent(text) <= outer and text.strip() != "{":
            return found, True
        elif found and text.strip() == "}" and _indent(text) < _indent(texts[found[-1][0]]):
            continue
        elif found and (_indent(text) > _indent(texts[found[-1][0]]) or _CONTINUES.match(text)):
            found[-1].append(index)
        elif _CEREMONY.match(text) or text.strip() == "{":
            continue
        else:
            found.append([index])
        in_string ^= (text.count('"""') + _STRING.sub("", text).count("`")) % 2 == 1
    # Python has no closing line.
    return found, texts[start - 1].rstrip().endswith(":")


def _needed(code: Sequence[str], places: Sequence[int], failing: int) -> list[int]:
    """The statements that set or act on a variable which a later one uses."""
    kept: list[int] = []
    wanted: set[str] = set()
    # What is built around a variable, as a writer is around a buffer, acts on it too.
    checked = _names(code[failing])
    for place in places:
        wrapped = re.search(r"(\w+) :?= .*\b(?:new |New)[\w.]*\(&?(\w+)[,)]", code[place])
        if wrapped and wrapped[2] in checked and place < failing:
            checked.add(wrapped[1])
            wanted.add(wrapped[1])
    for place in reversed(places):
        target, assigns, _ = _STRING.sub("", code[place]).partition("\n")[0].partition("=")
        touched = _names(target)
        if place >= failing or touched & wanted:
            if assigns and not re.search(r"[.\[(+]", target):
                wanted -= touched
                wanted |= _names(code[place].partition("=")[2])
            else:
                wanted |= _names(code[place])
            kept.append(place)
    return kept[::-1]


def _names(code: str) -> set[str]:
    names = re.findall(r"(?<![\w.$])[a-z_$][\w$]*", _STRING.sub("", code))
    return set(names) - {"let", "const", "var", "final", "mut", "new", "int", "if", "for", "t", "_", "self", "try"}


def _code(lines: Sequence[diffs.Line], statements: Sequence[Sequence[int]]) -> str:
    kept = [lines[index].text for statement in statements for index in statement]
    return textwrap.dedent("\n".join(re.sub(r"(?<=[;,{)]) +(?://|#) [^'\"`]*$", "", text.rstrip()) for text in kept))


def _fits(code: str) -> bool:
    lines = code.splitlines()
    return 0 < len(lines) <= _MOST_LINES and max(map(len, lines)) <= _LONGEST_LINE


def _indent(text: str) -> int:
    return len(text.expandtabs(4)) - len(text.expandtabs(4).lstrip())
