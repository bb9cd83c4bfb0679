"""Hunks that git would apply by half, or in the wrong place, without a word."""

import re

_HUNK = re.compile(
    rb"(?m)^@@ -(?P<old_start>\d+)(?:,(?P<old>\d{1,9}))? \+(?P<new_start>\d+)(?:,(?P<new>\d{1,9}))? @@.*\n"
    rb"(?P<body>(?:(?!--- .*\n\+\+\+ |-- $)(?:[-+ \\].*)?\n)*)"
)
_PROSE = re.compile(rb"- [\w`]|- \*\*|---$")
"""A list or a rule of Markdown, after a blank line."""
_GOES_ON = re.compile(rb"(?:(?!diff |@@ |--- |-- \n).*\n)+?(?!--- |-- \n|---\n|- [\w`]|- \*\*)[-+]")
"""More changes, after a line of context that has lost its space."""
_LINES_TAKEN = {b"+": 1, b"-": 1, b"\\": 0}


def outrun_counts(patch: bytes) -> bool:
    """git would apply as much of a hunk as its header counts, and drop the other changes."""
    return any(map(_outruns, _HUNK.finditer(patch)))


def _outruns(hunk: re.Match[bytes]) -> bool:
    left, after_blank = int(hunk["old"] or 1) + int(hunk["new"] or 1), False
    for line in hunk["body"].split(b"\n"):
        if left <= 0 and after_blank and _PROSE.match(line):
            break
        if left <= 0 and line.startswith((b"+", b"-")):
            return True
        left, after_blank = left - _LINES_TAKEN.get(line[:1], 2), not line
    return False


def recounted(patch: bytes) -> bytes:
    """`git apply --recount` gives up at prose after a hunk, and takes the next file's header for changes."""
    return _HUNK.sub(_recounted, patch)


def _recounted(hunk: re.Match[bytes]) -> bytes:
    body = hunk["body"].rstrip(b"\n")
    if not body or _GOES_ON.match(hunk.string, hunk.end()):
        return hunk[0]
    signs = [line[:1] for line in body.split(b"\n")]
    old, new = (sum(sign not in (other, b"\\") for sign in signs) for other in (b"+", b"-"))
    return b"@@ -%b,%d +%b,%d @@\n%b\n" % (hunk["old_start"], old, hunk["new_start"], new, body)


def lack_context(patch: bytes) -> bool:
    """Whether a hunk of a file that has lines has only its numbers to say where it goes."""
    bodies = (hunk["body"].rstrip(b"\n") for hunk in _HUNK.finditer(patch) if hunk["old_start"] != b"0")
    return any(not re.search(rb"(?m)^( |$)", body) for body in bodies)
