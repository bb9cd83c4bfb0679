"""Finds the names of what the fix changes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from harness.languages.syntax import syntax_for
from harness.records import Finding
from harness.screening.english import is_everyday_word
from harness.screening.fix import ChangedFile, ChangedName
from harness.screening.spellings import spellings
from harness.screening.statement import Statement

_CODE_BEFORE = re.compile(
    r"""(?:[\w)\]](?:\.|::|\#)|>::|\?\.|\.\#|\s\.|[`@]|\b(?:def|func|fn|function|method)\ |line\ \d+,\ in\ |lambda\$)
    \Z""",
    re.VERBOSE,
)
_CODE_AFTER = re.compile(r"!?\((?!s\))|::<|`| (?:function|method|helper|property|decorator)\b")
_NODE_FRAME_BEFORE = re.compile(r"\bat (?:async |new )?\Z")
_NODE_FRAME_AFTER = re.compile(r" (?:\[as |\((?:\S*[/\\]|\S+:\d))")
_FRAME_BEFORE = re.compile(r"(?:line \d+, in |\.py(?::\d+)?:?,? in (?:\w+\.)?|\bat (?:async |new )?[\w.$<>]*)\Z")
# Java and Node give the place in brackets, Go and Rust on the next line.
_FRAME_AFTER = re.compile(r" ?\([^()\s]+\.\w+:\d|(?:\([^\n]*\))?\r?\n\s+(?:at )?\S+\.(?:go|rs):\d")
_DECLARING = re.compile(r"\b(?:def|fn|func|function) (?:\([^()]*\) )?\Z")
_COMMENT_OR_ERROR = re.compile(r"\s*(?:#|//|(?:E +)?[\w.]*(?:Error|Exception|Warning|panic):)")
_RUNNING_LINE = re.compile(r"-+> *\d+ ")
_OPTION = re.compile(r"[(,{] ?([a-z]+[_A-Z]\w+)(?:=|: )")
_IMPORT = re.compile(r"[\s>]*(?:In \[\d+\]: )?(?:(?:from|import|use) |.*\brequire\()")
_MID_SENTENCE = re.compile(r"\b[a-z]+,? \Z")
_CONSTRUCTOR_BEFORE = re.compile(r"[Cc]onstructor (?:of |for )?`?\Z")
_CONSTRUCTOR_AFTER = re.compile(r"\.<init>|`?(?:'s)? constructor")
_QUOTES = ("''", '""')
# A constant this short is as good as a line number.
_SHORT_VARIABLE_LINES = 3


def name_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    file_name_end = re.compile(rf"(/[\w/]{{1,200}})?\.{re.escape(PurePosixPath(file.path).suffix[1:])}\b")
    syntax = syntax_for(file.path)
    for changed in file.names:
        name, owner = changed.definition.name.strip("#$"), changed.definition.owner
        # Nearly every class has an __init__ or a toString, so by itself that name says little.
        is_common = name.startswith("__") or (syntax and name in syntax.COMMON_METHODS)
        if len(name) < 2 or (is_common and owner and owner not in statement.positions):
            continue
        for start, end in spellings(statement, name, loosely=changed.definition.kind == "function" and not is_common):
            if file_name_end.match(statement.text, end):
                continue
            if not is_everyday_word(name.strip("_")) or _is_written_as_code(statement, start, end, changed):
                yield file.giving_away(changed.first_change, _finding(statement, start, end, changed, file))


def _means_constructor(before: str, after: str) -> bool:
    return bool(_CONSTRUCTOR_BEFORE.search(before) or _CONSTRUCTOR_AFTER.match(after))


def _is_written_as_code(statement: Statement, start: int, end: int, changed: ChangedName) -> bool:
    """Being in a code block is not enough: those are full of messages, comments and variables."""
    before, after = statement.around(start, end)
    if "_" in statement.text[start:end]:
        return True
    quoted = before[-1:] + after[:1] in _QUOTES and not statement.is_marked_as_code(start)
    in_frame = _NODE_FRAME_BEFORE.search(before) and _NODE_FRAME_AFTER.match(after)
    # Go exports a function by its capital, which a plain word does not have in the middle of a sentence.
    is_exported = changed.definition.kind == "function" and changed.definition.name.istitle()
    is_exported = is_exported and statement.text[start].isupper()
    capitalised = is_exported and not statement.is_marked_as_code(start) and _MID_SENTENCE.search(before)
    return bool(quoted or in_frame or capitalised or _CODE_BEFORE.search(before) or _CODE_AFTER.match(after))


def _finding(statement: Statement, start: int, end: int, changed: ChangedName, file: ChangedFile) -> Finding:
    definition, path = changed.definition, file.path
    what = f"the {definition.kind} {definition.qualified_name}"
    evidence = (
        f"the fix adds {what} to {path}" if changed.is_new else f"the fix changes {what} at {path}:{changed.line}"
    )
    leak = Finding("function", start, end, statement.text[start:end], evidence, "leak")
    hint = replace(leak, severity="hint")
    before, after = statement.around(start, end)
    if changed.is_new:
        # Tests that use a new name are fair only if the statement gives it, but no test calls a private one.
        is_internal = definition.name.startswith(("_", "#")) and leak.text == definition.name
        if definition.name.startswith("__") and definition.name.endswith("__"):
            # The constructor of a new class is how it is called. A special method for an old class is a fix.
            outer = definition.qualified_name.split(".")[:-1]
            is_internal &= not any(each.is_new and each.definition.name in outer for each in file.names)
        return leak if definition.kind == "function" and (is_internal or _is_frame(before, after)) else hint
    if definition.kind == "variable" and definition.end_line - definition.start_line < _SHORT_VARIABLE_LINES:
        return replace(leak, kind="line")
    if definition.kind != "function":
        return hint
    # A Java constructor has the name of its class, and naming a class is only a hint.
    if path.endswith(".java") and definition.name in (definition.owner, PurePosixPath(path).stem):
        return leak if _means_constructor(before, after) else hint
    if _is_public(definition.name, path) and _is_merely_used(statement, start, end):
        if option := _blamed_option(statement, start, file):
            return replace(leak, evidence=f"{evidence}, and the title blames its argument {option}")
        return replace(hint, evidence=f"{evidence}, which the example only calls")
    return leak


def _blamed_option(statement: Statement, start: int, file: ChangedFile) -> str:
    """A named argument of the example's call that both the title and the fix have: the call is then the subject."""
    for option in _OPTION.findall(statement.text[start : start + 200].partition("\n")[0]):
        first = statement.positions.get(option, [-1])[0]
        if option in file.changed_tokens and first >= 0 and statement.spans[first][0] < statement.title_end:
            return str(option)
    return ""


def _is_public(name: str, path: str) -> bool:
    return name[0].isupper() if path.endswith(".go") else not name.startswith(("_", "#"))


def _is_frame(before: str, after: str) -> bool:
    return bool(_FRAME_BEFORE.search(before) or _FRAME_AFTER.match(after))


def _is_merely_used(statement: Statement, start: int, end: int) -> bool:
    """A reproduction has to call something, and does not say that the fault is there."""
    before, after = statement.around(start, end)
    line = statement.line_at(start)
    if not statement.is_in_listing(start) or _is_frame(before, statement.text[end : end + 300]):
        return False
    if _DECLARING.search(before) or _COMMENT_OR_ERROR.match(line) or _RUNNING_LINE.match(line):
        return False
    return bool(_IMPORT.match(line) or after.startswith(("(", "!(", "::<")) or before.endswith((".", "@")))
