"""Finds the names of what the fix changes."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from harness.records import Finding
from harness.screening.english import is_everyday_word
from harness.screening.fix import ChangedFile, ChangedName
from harness.screening.statement import Statement

_CODE_BEFORE = re.compile(
    r"""(?:[\w)\]](?:\.|::|\#)|\s\.|[`@]|\b(?:def|function|method)\ |line\ \d+,\ in\ )\Z""", re.VERBOSE
)
_CODE_AFTER = re.compile(r"\((?!s\))|`| (?:function|method|helper|property|decorator)\b")
_QUOTES = ("''", '""')
# A constant this short is as good as a line number.
_SHORT_VARIABLE_LINES = 3


def name_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    file_name_end = re.compile(rf"(/[\w/]+)?\.{re.escape(PurePosixPath(file.path).suffix[1:])}\b")
    for changed in file.names:
        name = changed.definition.name
        owner = changed.definition.qualified_name.removesuffix(name).rstrip(".").rpartition(".")[2]
        # Nearly every class has an __init__, so by itself that name says little.
        if len(name) == 1 or (name.startswith("__") and owner and owner not in statement.positions):
            continue
        # A sentence may start with the name.
        spellings = {name} if is_everyday_word(name) else {name, name[0].upper() + name[1:]}
        for position in (each for word in spellings for each in statement.positions.get(word, ())):
            start, end = statement.spans[position]
            if file_name_end.match(statement.text, end):
                continue
            if not is_everyday_word(name) or _is_written_as_code(statement, start, end):
                yield _finding(changed, file.path, start, statement.text[start:end])


def _is_written_as_code(statement: Statement, start: int, end: int) -> bool:
    """Being in a code block is not enough: those are full of messages, comments and variables."""
    before, after = statement.around(start, end)
    quoted = before[-1:] + after[:1] in _QUOTES and not statement.is_marked_as_code(start)
    return quoted or bool(_CODE_BEFORE.search(before) or _CODE_AFTER.match(after))


def _finding(changed: ChangedName, path: str, start: int, text: str) -> Finding:
    end = start + len(text)
    definition = changed.definition
    what = f"the {definition.kind} {definition.qualified_name}"
    if changed.is_new:
        # Tests that use a new name are fair only if the statement gives it.
        return Finding("function", start, end, text, f"the fix adds {what} to {path}", "hint")
    evidence = f"the fix changes {what} at {path}:{changed.line}"
    if definition.kind == "function":
        return Finding("function", start, end, text, evidence, "leak")
    if definition.kind == "variable" and definition.end_line - definition.start_line < _SHORT_VARIABLE_LINES:
        return Finding("line", start, end, text, evidence, "leak")
    return Finding("function", start, end, text, evidence, "hint")
