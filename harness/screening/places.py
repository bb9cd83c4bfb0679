"""Finds the fix's files, line numbers and commit."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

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
_HASH = re.compile(r"\b[0-9a-fA-F]{7,64}\b")
# A report may come from a slightly different version of the file.
_DRIFT_LINES = 2
_LONGEST_RANGE = 60


def file_findings(statement: Statement, files: Sequence[ChangedFile]) -> Iterator[Finding]:
    named = [file for file in files if PurePosixPath(file.path).name in statement.text]
    for match in re.finditer(_PATH, statement.text) if named else ():
        for file in named:
            if _is_same_file(match[0], file.path):
                yield Finding("file", *match.span(), match[0], f"the fix changes {file.path}", "hint")


def line_number_findings(statement: Statement, files: Sequence[ChangedFile]) -> Iterator[Finding]:
    for match in _LINE_REFERENCE.finditer(statement.text):
        path, first = match["before"] or match["after"], int(match["first"])
        last = max(first, int(match["last"] or 0))
        # In pasted output, a line with no file is more often one of the reporter's input.
        if last - first > _LONGEST_RANGE or (not path and statement.is_marked_as_code(match.start())):
            continue
        drift = _DRIFT_LINES if path else 0
        for file in files:
            if file.is_new or (path and not _is_same_file(path, file.path)):
                continue
            changed = (number for edit in file.edits for number in edit.old_numbers)
            if hit := next((number for number in changed if first - drift <= number <= last + drift), 0):
                yield Finding("line", *match.span(), match[0], f"the fix changes {file.path}:{hit}", "leak")


def commit_findings(statement: Statement, commit: str) -> Iterator[Finding]:
    for match in _HASH.finditer(statement.text):
        if commit.lower().startswith(match[0].lower()):
            yield Finding("pointer", *match.span(), match[0], "this is the fixing commit", "leak")


def _is_same_file(written: str, path: str) -> bool:
    """What is written may be shorter than the path, or lead to an installed copy or a web page."""
    parts = [part for part in re.split(r"[/\\]", _VERSION.sub("", written)) if part.strip(".")]
    real = [part for part in path.split("/") if part != "src"]
    parts = [part for part in parts if part != "src"]
    shared = min(len(parts), len(real), 2)
    return parts[-shared:] == real[-shared:]
