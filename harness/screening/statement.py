"""A statement's text, with what the checks need to know about how each part of it is written."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property

_TOKEN = re.compile(r"\w+|[^\w\s]")
# A block that is never closed runs to the end, so that no opening mark is searched from twice.
_CODE = re.compile(
    r"```.*?(?:```|\Z)|\{\{\{.*?(?:\}\}\}|\Z)|<code>.*?(?:</code>|\Z)"
    r"|``[^\n]+?``|`[^`\n]+`|^[ \t]*>>> [^\n]*",
    re.DOTALL | re.MULTILINE,
)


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
    def _code(self) -> list[tuple[int, int]]:
        return [match.span() for match in _CODE.finditer(self.text)]

    def is_marked_as_code(self, offset: int) -> bool:
        opened = bisect_right(self._code, offset, key=lambda span: span[0])
        return opened > 0 and offset < self._code[opened - 1][1]

    def around(self, start: int, end: int) -> tuple[str, str]:
        """A little of the text before and after a span."""
        return self.text[max(0, start - 40) : start], self.text[end : end + 40]
