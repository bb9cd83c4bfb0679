"""Finds the fix's files and line numbers."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from harness.diffs import Edit, Line
from harness.records import Finding
from harness.screening.fix import ChangedFile
from harness.screening.statement import Statement

_PATH = r"(?<![\w./\\-])[\w./\\-]{1,300}\.[A-Za-z]\w{0,9}\b"
_NUMBERS = r"(?P<first>\d{1,7})\b(?:(?: ?[-–] ?| to )L?(?P<last>\d{1,7})\b)?"
_WORD_LINE = r"\b[Ll]ines? #?"
_BETWEEN = r"[\"'`,]{0,2} \(?(?:(?:at|on|in|around|near) )?"
_LINE_REFERENCE = re.compile(
    rf"(?:(?P<before>{_PATH})(?::\[?|\((?=\d+,\d+\))|#L|{_BETWEEN}{_WORD_LINE})|{_WORD_LINE})"
    rf"{_NUMBERS}(?: (?:of|in) [`\"']?(?P<after>{_PATH}))?"
)
# Cargo and Go unpack a release into a folder that has its version in the name.
_VERSION = re.compile(r"(^v|-)\d+\.\d+\.\d+[\w.-]*(?=[/\\])")
# A report may come from a slightly different version of the file.
_DRIFT_LINES = 2
_LONGEST_RANGE = 60
_NEARBY_CHARACTERS = 80


def file_findings(statement: Statement, files: Sequence[ChangedFile]) -> Iterator[Finding]:
    named = [file for file in files if PurePosixPath(file.path).name in statement.text]
    for match in re.finditer(_PATH, statement.text) if named else ():
        for file in named:
            if _is_same_file(match[0], file.path):
                yield Finding("file", *match.span(), match[0], f"the fix changes {file.path}", "hint")


def line_number_findings(statement: Statement, files: Sequence[ChangedFile]) -> Iterator[Finding]:
    changed = [(file, {number: edit for edit in file.edits for number in edit.old_numbers}) for file in files]
    for match in _LINE_REFERENCE.finditer(statement.text):
        path, first = match["before"] or match["after"], int(match["first"])
        last = max(first, int(match["last"] or 0))
        # In pasted output, a line with no file is more often one of the reporter's input.
        if last - first > _LONGEST_RANGE or (not path and statement.is_marked_as_code(match.start())):
            continue
        for file, edits in changed:
            if file.is_new or (path and not _is_same_file(path, file.path)):
                continue
            drift = _DRIFT_LINES if path or _file_named_before(statement, match.start(), file) else 0
            hits = [number for number in range(max(1, first - drift), last + drift + 1) if number in edits]
            if hit := min(hits, key=lambda number: abs(number - first), default=0):
                finding = Finding("line", *match.span(), match[0], f"the fix changes {file.path}:{hit}", "leak")
                yield file.giving_away(_line_at(edits[hit], hit), finding)


def _file_named_before(statement: Statement, start: int, file: ChangedFile) -> bool:
    return PurePosixPath(file.path).name in statement.text[max(0, start - _NEARBY_CHARACTERS) : start]


def _line_at(edit: Edit, number: int) -> Line:
    written = [line for line in edit.lines if line.text.strip()] or edit.lines
    return next((line for line in written if line.old_number == number), written[0])


def _is_same_file(written: str, path: str) -> bool:
    """What is written may be shorter than the path, or lead to an installed copy or a web page."""
    parts = [part for part in re.split(r"[/\\]", _VERSION.sub("", written)) if part.strip(".")]
    real = [part for part in path.split("/") if part != "src"]
    parts = [part for part in parts if part != "src"]
    shared = min(len(parts), len(real), 2)
    return parts[-shared:] == real[-shared:]
