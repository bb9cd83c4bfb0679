"""Reads a compiler's or importer's errors: what do the tests use that is not there yet?"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.statements.messages import places

_NAME = r"(?P<name>[\w$]+)"
_MISSING = [
    re.compile(pattern)
    for pattern in (
        # Python
        rf"cannot import name '{_NAME}' from '(?P<owner>[\w.]+)'",
        rf"(?:module |type object )?'(?P<owner>(?!NoneType)[\w.]+)' (?:object )?has no attribute '{_NAME}'",
        rf"No module named '(?:(?P<owner>[\w.]+)\.)?{_NAME}'",
        rf"unexpected keyword argument '{_NAME}'",
        # JavaScript and TypeScript
        rf"Property '{_NAME}' does not exist on type '(?:typeof )?(?P<owner>\w+(?=['<]))?",
        rf"(?:has no exported member(?: named)?|does not provide an export named|Cannot find name) '{_NAME}'",
        rf"'{_NAME}' does not exist in type '(?P<owner>\w+(?=['<]))?",
        rf"(?<![\w$]){_NAME}\)? is not a (?:function|constructor)",
        # Go
        rf"undefined \(type \*?(?P<owner>[\w.]+) has no field or method {_NAME}",
        rf"undefined: (?:(?P<owner>\w+)\.)?{_NAME}",
        rf"unknown field '?{_NAME}'? in struct literal of type (?P<owner>[\w.]+)",
        # Rust
        rf"cannot find [a-z, ]+ `{_NAME}` in",
        rf"no [a-z, ]+ (?:named )?`{_NAME}` (?:found for [a-z ]+|on type) `&?(?:mut )?(?P<owner>[\w:]+)",
        rf"(?:unresolved imports?|use of undeclared type) `(?:\w+::)*{_NAME}`",
        rf"`(?P<owner>[\w:]+)` has no field named `{_NAME}`",
        # Java
        rf"symbol: +\w+ {_NAME}(?P<takes>\([\w.,<>\[\] ]*\))?"
        r"(?:.*\n\s*location: (?:\w+ \w+ of type|class|interface) (?:\w+\.)*(?P<owner>\w+))?",
    )
]
_COMPILER = re.compile(
    r"^(?:error(?:\[E\d+\])?: (?=.*\n\s*-->)|\S+\.go:\d+:\d+: |\S+\.java:(?:\[\d+,\d+\]|\d+:) (?:error: )?"
    r"|.*\berror TS\d+: )(?P<said>.+)",
    re.M,
)


@dataclass(frozen=True)
class Missing:
    name: str
    owner: str = ""
    takes: str = ""
    """The types of the arguments in brackets, where the compiler gives them."""


def missing_names(message: str) -> Iterator[Missing]:
    for pattern in _MISSING:
        for match in pattern.finditer(message):
            parts = match.groupdict("")
            owner = parts.get("owner", "")
            takes = re.sub(r"\b(?:[a-z]\w*\.)+", "", parts.get("takes", "")).replace(",", ", ")
            yield Missing(match["name"], "" if re.search(r"Test|Test(?:s|Case)$", owner) else owner, takes)


def compiler_errors(message: str) -> Iterator[tuple[str, tuple[str, int]]]:
    """Each error's words, with its path and line."""
    for match in _COMPILER.finditer(message):
        if found := places(message[match.start() : match.end() + 400]):
            yield match["said"].strip(), found[0]
