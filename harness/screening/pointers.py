"""Finds what leads a solver to the fix without giving it: its commit, its pull request, and the hidden tests."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness import diffs
from harness.languages.syntax import syntax_for
from harness.records import Finding
from harness.screening.statement import Statement, words

_HASH = re.compile(r"\b[0-9a-fA-F]{7,64}\b")
_PULL_REQUEST = re.compile(
    r"(?:(?<![\w&])#|(?<=[a-z])#|\bgh-|\b(?:PR|MR|(?:pull|merge) request) ?[#!]?|\b(?:pulls?|merge_requests)/)"
    r"(\d{1,9})\b",
    re.IGNORECASE,
)
_TEST_NAME = re.compile(r"_?test|Test|should[A-Z_]|.*(?:_test|Test)$")
_TITLE = re.compile(r"""\b(?:it|test|Run)\(\s*(["'`])(.{1,300}?)\1""")
# A shorter title of a test is as likely to be an ordinary description of the behaviour.
_MIN_TITLE_WORDS = 4


@dataclass(frozen=True)
class Pointers:
    commit: str = ""
    pull_request: int | None = None
    test_changes: Sequence[diffs.FileDiff] = ()
    fail_to_pass: Sequence[str] = ()


def pointer_findings(statement: Statement, pointers: Pointers) -> Iterator[Finding]:
    for match in _HASH.finditer(statement.text):
        if pointers.commit.lower().startswith(match[0].lower()):
            yield Finding("pointer", *match.span(), match[0], "this is the fixing commit", "leak")
    for match in _PULL_REQUEST.finditer(statement.text):
        if int(match[1]) == pointers.pull_request:
            yield Finding("pointer", *match.span(), match[0], "this is the fixing pull request", "leak")
    for name in _hidden_tests(pointers):
        for match in (
            re.finditer(rf"(?<!\w){re.escape(name)}(?!\w|\.\w)", statement.text) if name in statement.text else ()
        ):
            yield Finding("pointer", *match.span(), name, "this is the name of a hidden test", "leak")


def _hidden_tests(pointers: Pointers) -> list[str]:
    """Those that the test patch adds, and those that must pass. Only names that are not there by chance."""
    added: set[str] = set()
    for diff in pointers.test_changes:
        syntax = syntax_for(diff.path)
        for line in (line for edit in diffs.edits(diff) for line in edit.lines if line.kind == "added"):
            declared = syntax.declared_name(line.text) if syntax else None
            if declared and declared[1] == "function" and _TEST_NAME.match(declared[0]):
                added.add(declared[0])
            elif title := _TITLE.search(line.text[:400]):
                added.add(title[2])
    names = added | set(map(_own_name, pointers.fail_to_pass))
    return sorted(filter(_is_distinctive, names))


def _own_name(test_id: str) -> str:
    """Without its file, suite or parameters."""
    name = test_id.partition("[")[0].rpartition("::")[2].rpartition(" > ")[2].strip()
    if unittest := re.fullmatch(r"(\w+) \([\w.]+\)", name):
        return unittest[1]
    return name if " " in name else re.split(r"[.#]", re.split(r"[/(]", name)[0])[-1]


def _is_distinctive(name: str) -> bool:
    if " " in name:
        return len(name.split()) >= _MIN_TITLE_WORDS
    # Rust and JUnit tests often have the name of what they test.
    return len(words(name)) >= (2 if _TEST_NAME.match(name) else 3)
