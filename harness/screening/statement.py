"""A statement's text, with what the checks need to know about how each part of it is written."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import pairwise

_TOKEN = re.compile(r"\w+|[^\w\s]")
# A block that is never closed runs to the end, so that no opening mark is searched from twice.
_CODE = re.compile(
    r"```.*?(?:```|\Z)|\{\{\{.*?(?:\}\}\}|\Z)|<code>.*?(?:</code>|\Z)"
    r"|``[^\n]+?``|`[^`\n]+`|^[ \t]*>>> [^\n]*",
    re.DOTALL | re.MULTILINE,
)
_BLOCK_OPENINGS = ("```", "{{{", "<code>")
# Some trackers drop the fences, and commit messages rarely have them.
_CODE_LINE = re.compile(
    r"\t|    |\s*(?:>>>|\.\.\. |In \[|\$ |from [\w.]+ import |import [\w{*]|use \w+::"
    r"|(?:(?:const|let|var) (?:mut )?)?[\w.]+(?:, ?\w+)* :?= |[\w.:!]+\(.*\);?\s*$)"
)
_NUMBERED_LINE = re.compile(r"-*> *\d+ |\s+\d+\s")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n(?![a-z`])")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LONGEST_LINE = 300


def words(name: str) -> list[str]:
    """`parseHTTPDate` and `parse_http_date` have the same."""
    return [word.lower() for word in _WORD.findall(name)] if name.isascii() else [name.lower()]


def folded(name: str) -> str:
    return name.replace("_", "").lower()


def tokens(text: str) -> list[str]:
    """Words and single signs, so that spacing and the kind of quote make no difference."""
    return _TOKEN.findall(text.replace("'", '"'))


class Statement:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokens(text)
        self.spans = [match.span() for match in _TOKEN.finditer(text)]

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Where each token is in `tokens`."""
        positions = defaultdict(list)
        for index, token in enumerate(self.tokens):
            positions[token].append(index)
        return dict(positions)

    @cached_property
    def folded_positions(self) -> dict[str, list[int]]:
        """As `positions`, without regard to case or underscores."""
        positions: dict[str, list[int]] = defaultdict(list)
        for token, indexes in self.positions.items():
            positions[folded(token)] += indexes
        return dict(positions)

    @cached_property
    def title_end(self) -> int:
        return len(self.text) - len(self.text.lstrip().partition("\n")[2])

    @cached_property
    def sentences(self) -> list[tuple[int, int]]:
        """The spans of the prose. A line break ends a sentence, unless the next line seems to go on with it."""
        ends = sorted({0, self.title_end, len(self.text), *(m.end() for m in _SENTENCE_END.finditer(self.text))})
        return [(start, end) for start, end in pairwise(ends) if not self.is_in_listing(start)]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> str:
        """The start of the line that holds this offset."""
        start = self._line_starts[bisect_right(self._line_starts, offset) - 1]
        return self.text[start : start + _LONGEST_LINE].partition("\n")[0]

    def is_in_numbered_source(self, offset: int) -> bool:
        """As a traceback shows the code around a frame. That code exists already, and is not the reporter's."""
        return bool(_NUMBERED_LINE.match(self.line_at(offset)))

    def tokens_between(self, start: int, end: int) -> range:
        return range(bisect_left(self.spans, (start, 0)), bisect_left(self.spans, (end, 0)))

    def is_in_listing(self, offset: int) -> bool:
        """In lines of code or output, rather than in a sentence."""
        opened = bisect_right(self._code, offset, key=lambda span: span[0])
        if self.is_marked_as_code(offset) and self.text.startswith(_BLOCK_OPENINGS, self._code[opened - 1][0]):
            return True
        return offset >= self.title_end and bool(_CODE_LINE.match(self.line_at(offset)))

    @cached_property
    def _code(self) -> list[tuple[int, int]]:
        return [match.span() for match in _CODE.finditer(self.text)]

    def is_marked_as_code(self, offset: int) -> bool:
        opened = bisect_right(self._code, offset, key=lambda span: span[0])
        return opened > 0 and offset < self._code[opened - 1][1]

    def around(self, start: int, end: int) -> tuple[str, str]:
        """A little of the text before and after a span."""
        return self.text[max(0, start - 40) : start], self.text[end : end + 40]
