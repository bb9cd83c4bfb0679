"""Finds the names of what the fix changes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from harness.languages.syntax import syntax_for
from harness.records import Finding
from harness.screening.english import is_everyday_word
from harness.screening.fix import ChangedFile, ChangedName
from harness.screening.statement import Statement

_CODE_BEFORE = re.compile(
    r"""(?:[\w)\]](?:\.|::|\#)|>::|\?\.|\.\#|\s\.|[`@]|\b(?:def|func|fn|function|method)\ |line\ \d+,\ in\ |lambda\$)
    \Z""",
    re.VERBOSE,
)
_CODE_AFTER = re.compile(r"!?\((?!s\))|::<|`| (?:function|method|helper|property|decorator)\b")
_NODE_FRAME_BEFORE = re.compile(r"\bat (?:async |new )?\Z")
_NODE_FRAME_AFTER = re.compile(r" (?:\[as |\((?:\S*[/\\]|\S+:\d))")
_MID_SENTENCE = re.compile(r"\b[a-z]+,? \Z")
_CONSTRUCTOR_BEFORE = re.compile(r"[Cc]onstructor (?:of |for )?`?\Z")
_CONSTRUCTOR_AFTER = re.compile(r"\.<init>|`?(?:'s)? constructor")
_QUOTES = ("''", '""')
# A constant this short is as good as a line number.
_SHORT_VARIABLE_LINES = 3


def name_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    file_name_end = re.compile(rf"(/[\w/]+)?\.{re.escape(PurePosixPath(file.path).suffix[1:])}\b")
    syntax = syntax_for(file.path)
    for changed in file.names:
        name, owner = changed.definition.name.strip("#$"), changed.definition.owner
        # Nearly every class has an __init__ or a toString, so by itself that name says little.
        is_common = name.startswith("__") or (syntax and name in syntax.COMMON_METHODS)
        if len(name) < 2 or (is_common and owner and owner not in statement.positions):
            continue
        # A sentence may start with the name.
        spellings = {name} if is_everyday_word(name) else {name, name[0].upper() + name[1:]}
        for position in (each for word in spellings for each in statement.positions.get(word, ())):
            start, end = statement.spans[position]
            if file_name_end.match(statement.text, end):
                continue
            if not is_everyday_word(name) or _is_written_as_code(statement, start, end, changed):
                finding = _finding(changed, file.path, start, statement.text[start:end])
                # A Java constructor has the name of its class, and naming a class is only a hint.
                is_constructor = file.path.endswith(".java") and name in (owner, PurePosixPath(file.path).stem)
                means_class = is_constructor and not _means_constructor(*statement.around(start, end))
                yield replace(finding, severity="hint") if means_class else finding


def _means_constructor(before: str, after: str) -> bool:
    return bool(_CONSTRUCTOR_BEFORE.search(before) or _CONSTRUCTOR_AFTER.match(after))


def _is_written_as_code(statement: Statement, start: int, end: int, changed: ChangedName) -> bool:
    """Being in a code block is not enough: those are full of messages, comments and variables."""
    before, after = statement.around(start, end)
    quoted = before[-1:] + after[:1] in _QUOTES and not statement.is_marked_as_code(start)
    in_frame = _NODE_FRAME_BEFORE.search(before) and _NODE_FRAME_AFTER.match(after)
    # Go exports a function by its capital, which a plain word does not have in the middle of a sentence.
    is_exported = changed.definition.kind == "function" and changed.definition.name.istitle()
    capitalised = is_exported and not statement.is_marked_as_code(start) and _MID_SENTENCE.search(before)
    return bool(quoted or in_frame or capitalised or _CODE_BEFORE.search(before) or _CODE_AFTER.match(after))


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
