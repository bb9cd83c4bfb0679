"""Finds the fix's code where it is not pasted as it is: with other variables, or as a suggested diff."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from harness.diffs import Line
from harness.records import Finding
from harness.screening.code import changed_code
from harness.screening.english import KEYWORDS
from harness.screening.fix import ChangedFile
from harness.screening.statement import Statement, tokens

_DIFF_LINE = re.compile(r"^([-+])(?![-+])([^\r\n]{3,400})", re.MULTILINE)
_DIFF_MARK = re.compile(r"^(?:```(?:diff|patch)|@@ |\+\+\+ |-[^\n]*\n\+)", re.MULTILINE)
_MIN_RENAMED_TOKENS = 7
_MIN_FIXED_TOKENS = 4
_MIN_SHARED_SHARE = 0.6
# These keep a statement that repeats itself from taking quadratic time.
_MAX_POSITIONS = 200
_MAX_DIFF_LINES = 200


def renamed_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    """An added line whose variables are renamed one for one."""
    old_shape = ""
    for line, code in changed_code(file):
        shape = _shape(code)
        fixed = [offset for offset, token in enumerate(shape) if token]
        if line.kind != "added" or len(code) < _MIN_RENAMED_TOKENS or len(fixed) < _MIN_FIXED_TOKENS:
            continue
        # Brackets and commas alone are the shape of any call.
        if sum(shape[offset] not in '()[]{},.=":;' for offset in fixed) < 2:
            continue
        anchor = min(fixed, key=lambda offset: len(statement.positions.get(code[offset], ())))
        for position in statement.positions.get(code[anchor], [])[:_MAX_POSITIONS]:
            first = position - anchor
            run = statement.tokens[max(first, 0) : first + len(code)]
            if (
                len(run) != len(code)
                or run == code
                or f" {' '.join(run)} " in file.declared
                or _shape(run) != shape
                or statement.is_in_numbered_source(statement.spans[position][0])
            ):
                continue
            old_shape = old_shape or " ".join(_shape(file.old_tokens))
            if (
                len(set(zip(run, code, strict=True))) == len(set(run)) == len(set(code))
                and " ".join(shape) not in old_shape
            ):
                start, end = statement.spans[first][0], statement.spans[first + len(code) - 1][1]
                evidence = f"the fix writes this, with other names, at {file.path}:{line.new_number}"
                yield file.giving_away(
                    line, Finding("solution", start, end, statement.text[start:end], evidence, "leak")
                )


def _shape(code: Sequence[str]) -> list[str]:
    """Variables are blank. Keywords, members and what is called stay."""
    return [
        "" if token.isidentifier() and token not in KEYWORDS and before != "." and after != "(" else token
        for before, token, after in zip(["", *code], code, [*code[1:], ""], strict=False)
    ]


def diff_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    """A line of a suggested diff that is much like one that the fix adds or removes."""
    if not _DIFF_MARK.search(statement.text):
        return
    holders: dict[tuple[str, str, str], list[tuple[Line, int]]] = defaultdict(list)
    for line, code in changed_code(file):
        pairs = set(pairwise(code))
        for pair in pairs:
            holders["+" if line.kind == "added" else "-", *pair].append((line, len(pairs)))
    for _, match in zip(range(_MAX_DIFF_LINES), _DIFF_LINE.finditer(statement.text), strict=False):
        pairs = set(pairwise(tokens(match[2])))
        shares: dict[Line, float] = defaultdict(float)
        for pair in sorted(pairs):
            for line, size in holders.get((match[1], *pair), [])[:_MAX_POSITIONS]:
                shares[line] += 2 / (size + len(pairs))
        best = max(shares, key=shares.__getitem__, default=None)
        if best and len(pairs) > 1 and shares[best] >= _MIN_SHARED_SHARE:
            evidence = f"this diff is like the fix at {file.path}:{best.new_number or best.old_number}"
            finding = Finding("solution" if match[1] == "+" else "line", *match.span(), match[0], evidence, "leak")
            yield file.giving_away(best, finding)
