"""Finds the fix's code, and the lines that it replaces, however they are spaced."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from harness.diffs import Line
from harness.languages.syntax import syntax_for
from harness.records import Finding
from harness.screening.fix import ChangedFile
from harness.screening.statement import Statement, tokens

_NOT_LOGIC = re.compile(
    r"\s*(#|//|/\*|\*(?![\w.]+ \S?= )|>>>|\.\.\.|:\w|\"\"\"|'''|(import|from|use|package)\s"
    r"|pub(\(\w+\))? use\s|export [*{].* from\s|(const|let|var) [^=]+= require\()"
)
# Any reproduction has these, whatever the fix.
_IDIOM = re.compile(r"\s*(if err != nil|return (nil, )?err|(return )?Ok\(\(\)\)|\} catch \([\w ]+\))[\s;{]*$")
_LINE_END = re.compile(r"[:;,{]?(\s+(#|//) .*)?$")
_LITERAL = re.compile(r"""(["'`]|(?<=[=(] )/|(?<=\()/)((?:\\.|(?!\1)[^\\])*)\1""")
_PATTERN_SIGN = re.compile(r"[\\^$*+?|%\[\]]")
_MIN_PATTERN_SIGNS = 3
_OPERATORS = frozenset([*"=([{<>+*/%!&|", "return"])
_MIN_LINE_TOKENS = 4
_MIN_PART_TOKENS = 8
_MIN_CHARACTERS = 8
# These keep a statement or a line that repeats itself from taking quadratic time.
_MAX_LINE_CHARACTERS = 400
_MAX_POSITIONS = 200


def code_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    old_code = cache(lambda: _joined(file.old_tokens))
    for line, code in changed_code(file):
        for first, stop in _shared_runs(statement, code):
            run = statement.tokens[first:stop]
            start, end = statement.spans[first][0], statement.spans[stop - 1][1]
            before, after = statement.around(start, end)
            whole = len(run) == len(code)
            if not _is_telling(run, stands_alone=whole or before[-1:] == after[:1] == "`"):
                continue
            if line.kind == "added" and _joined(run) in file.declared:
                continue
            if line.kind == "added" and _joined(run) not in old_code() and not statement.is_in_numbered_source(start):
                evidence = f"the fix writes this at {file.path}:{line.new_number}"
                yield file.giving_away(
                    line, Finding("solution", start, end, statement.text[start:end], evidence, "leak")
                )
            elif line.kind == "removed" and whole:
                evidence = f"the fix changes this line, {file.path}:{line.old_number}"
                yield file.giving_away(line, Finding("line", start, end, statement.text[start:end], evidence, "leak"))


def literal_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    """A pattern or format that the fix rewrites. A message does not count: a report quotes that as a symptom."""
    for edit in file.edits:
        found = [
            (line, match[2]) for line in edit.lines for match in _LITERAL.finditer(line.text[:_MAX_LINE_CHARACTERS])
        ]
        sides = {(line.kind, text) for line, text in found}
        for line, text in found:
            is_kept = ("added", text) in sides and ("removed", text) in sides
            if (
                is_kept
                or line.new_number in file.interface.lines
                or len(_PATTERN_SIGN.findall(text)) < _MIN_PATTERN_SIGNS
                or " " in text
                or _NOT_LOGIC.match(line.text)
            ):
                continue
            is_added = line.kind == "added"
            if text not in statement.text or (is_added and text in file.old_text):
                continue
            number = line.new_number or line.old_number
            evidence = f"the fix {'writes' if is_added else 'changes'} this at {file.path}:{number}"
            for match in re.finditer(re.escape(text), statement.text):
                yield file.giving_away(
                    line, Finding("solution" if is_added else "line", *match.span(), text, evidence, "leak")
                )


def changed_code(file: ChangedFile) -> Iterator[tuple[Line, list[str]]]:
    """The changed lines that are logic, with their tokens."""
    syntax = syntax_for(file.path)
    for line in (line for line in file.lines if line.new_number not in file.interface.lines):
        # A new signature says what is wanted, not how it is done.
        is_signature = line.kind == "added" and syntax and syntax.declared_name(line.text)
        if not is_signature and not _NOT_LOGIC.match(line.text) and not _IDIOM.match(line.text):
            yield line, tokens(_LINE_END.sub("", line.text[:_MAX_LINE_CHARACTERS].strip().removeprefix("} else ")))


def _shared_runs(statement: Statement, code: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The longest stretches of the statement's tokens that are also in `code`, each from a word on."""
    text = statement.tokens
    covered: set[tuple[int, int]] = set()
    for offset, token in enumerate(code):
        if offset and not token.isidentifier():
            continue
        for first in statement.positions.get(token, [])[:_MAX_POSITIONS]:
            if (first, offset) in covered:
                continue
            length, longest = 1, min(len(code) - offset, len(text) - first)
            while length < longest and text[first + length] == code[offset + length]:
                covered.add((first + length, offset + length))
                length += 1
            if length >= _MIN_LINE_TOKENS:
                yield first, first + length


def _is_telling(run: Sequence[str], stands_alone: bool) -> bool:
    """Code rather than prose or a message, and too long to be there by chance."""
    operators = sum(token in _OPERATORS for token in run)
    names = {token for token in run if token.isidentifier()}
    if stands_alone:
        return operators >= 1 and bool(names) and sum(map(len, run)) >= _MIN_CHARACTERS
    return operators >= 2 and len(names) >= 3 and len(run) >= _MIN_PART_TOKENS


def _joined(run: Sequence[str]) -> str:
    return f" {' '.join(run)} "
