"""Chooses the rows of a test's table of cases that an example shows."""

import re
from collections.abc import Sequence

from harness import diffs

MOST_ROWS = 4
ROW = re.compile(r"""\s*[\[{("'`].*,\s*$""")
_VALUE = re.compile(r""""((?:[^"\\\n]|\\.)+)"|'((?:[^'\\\n]|\\.)+)'|`([^`]+)`|(?<![\w.])(-?\d[\d.]*)""")


def rows_about(lines: Sequence[diffs.Line], indexes: Sequence[int], message: str) -> list[int]:
    """The rows that have the most in common with the message, if it holds over half of their values."""

    def likeness(index: int) -> tuple[float, int]:
        values = ["".join(groups) for groups in _VALUE.findall(lines[index].text)]
        said = [each for each in values if re.search(rf"(?<![\w.-]){re.escape(each)}(?![\w-]|\.\d)", message)]
        return len(said) / max(1, len(values)), len(set(said))

    rows = {index: likeness(index) for index in indexes if ROW.match(lines[index].text)}
    best = max(rows.values(), default=(0.0, 0))
    return [index for index, own in rows.items() if own == best and own[0] > 0.5][:MOST_ROWS]


def thinned(lines: Sequence[diffs.Line], statement: Sequence[int], message: str) -> list[int]:
    """The statement with few of its rows. Among many, the first are unlikely to be those that fail, so all stay."""
    rows = [index for index in statement if ROW.match(lines[index].text)]
    new = [index for index in rows if lines[index].kind == "added"]
    shown = rows_about(lines, new, message) or (new[:MOST_ROWS] if len(new) <= 2 * MOST_ROWS else rows)
    left_out = set(rows) - set(shown)
    return [index for index in statement if index not in left_out]
