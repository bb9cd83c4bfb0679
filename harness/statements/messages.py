"""Reads a failed test's message: what happened, and what the test wanted."""

import re
import textwrap
from dataclasses import dataclass

from harness.text import without_colours

_LONGEST = 8000
_SOURCE = r"[\w./@+-]{1,300}\.(?:py|[cm]?[jt]sx?|go|rs|java)"
_PLACE = re.compile(rf"(?<![\w./@+-])({_SOURCE})(?::\[?|\(|\", line )(\d{{1,9}})")
_NOISE = re.compile(
    r"""\s*(?:at\ (?:.*(?::\d+|<anonymous>|Native\ Method|Unknown\ Source|index\ \d+)\)?\s*[{]?$|\S*$|\S+\ \(|[\w.$]+\()
    |\.\.\.\ \d+\ more|---\ (?:FAIL|PASS|SKIP)|===\ |FAIL\b|exit\ status|note:\ run\ with|Test:\s|Messages:\s+i\ =
    |Error\ Trace:
    |\[signal\ |thread\ '.*panicked\ at\ \S+$|~{10}|●|operator:|stack:|at:|---$|\.\.\.$|Use\ -v\ to|Error:\ expect\(
    |expect\(received\)|It\ ended\ the\ test\ process)""",
    re.X,
)
_TAIL = re.compile(r"^(?:goroutine \d+ \[|stack backtrace:|\s*Diff:$|\s*Full diff:)", re.M)
_GO_ENTRY = re.compile(r"^\s*\w+\.go:\d+: ?", re.M)
_FRAMEWORK = re.compile(
    r"\A(?:[\w.]*(?:Assertion(?:Failed)?Error|ComparisonFailure)(?: \[\w+\])?(?::\s*|$)|Error:\s+)", re.M
)
_GENERIC = re.compile(
    r"should (?:not )?be [\w ]+|should throw|\(unnamed assert\)|assertion failed: (?!actual\b).*"
    r"|assert (?:not )?\w+|fail(?:ed)?",
    re.I,
)
_THROWN = re.compile(r"(?:panic: |(?:\w+\.)*\w+(?:Error|Exception)\b)")
_PAIRS = [
    re.compile(pattern, re.S | re.M)
    for pattern in (
        r"\A(?P<note>.*?)(?:==> )?expected: ?(?:[\w.]+)?<(?P<expected>.*)> but was: ?(?:[\w.]+)?<(?P<actual>.*)>",
        r"\A(?P<note>)Not equal: (?P<expected>.*?) \(expected\)\s+!= (?P<actual>.*?) \(actual\)",
        r"\A(?P<note>.*?)^\s*[Ee]xpected ?: +(?P<expected>[^\n]+)\n\s*(?:actual|Received|but) *: +(?P<actual>[^\n]+)",
        r"\A(?P<note>)expected (?P<actual>[^\n]*?) to (?:(?:deeply|strictly) equal|equal|be) (?P<expected>[^\n]*?)"
        r"(?: // Object.is equality)?$",
        r"\A(?P<note>)Expected values to be [^\n]*\s+(?P<actual>[^\n]+) !==? (?P<expected>[^\n]+)",
        r"\A(?P<note>)(?:expected|want):? (?P<expected>[^\n]+?),? (?:but )?got:? ?(?P<actual>[^\n]*)\Z(?<!\bfor )",
    )
]
_SIDES = [
    re.compile(r"left: `?(?P<left>[^\n]*?)`?,?\n\s*right: `?(?P<right>[^\n]*?)(?:`(?:[:'][^\n]*)?)?$", re.M),
    re.compile(r"\Aassert (?P<left>[^\n]+?) (?:==|is(?! not)) (?P<right>[^\n]+)"),
]


@dataclass(frozen=True)
class Observation:
    said: str = ""
    """The message without frames and places. Empty if it only says that a check failed."""
    thrown: bool = False
    values: tuple[str, str] | None = None
    """Actual and expected or, unless `ordered`, the two sides of a comparison."""
    ordered: bool = True
    note: str = ""
    """What the test's author added to `values`."""


def plain(message: str) -> str:
    return without_colours(message[:_LONGEST]).replace("\r\n", "\n").replace("\r", "\n")


def places(message: str) -> list[tuple[str, int]]:
    """The paths and line numbers that the message mentions, in its order."""
    return list(dict.fromkeys((path, int(line)) for path, line in _PLACE.findall(message)))


def observe(message: str) -> Observation:
    said = _said(message)
    for pattern in _SIDES:
        if match := pattern.search(said):
            return Observation(said, values=(match["left"], match["right"]), ordered=False)
    for pattern in _PAIRS:
        if (match := pattern.match(said)) and not re.search(r" for \w+ ", match["actual"]):
            values = (match["actual"], match["expected"])
            if "ComparisonFailure" in message:
                # JUnit 4 puts brackets around the part that differs, and they cannot be told from the text's own.
                return Observation(said, values=None)
            note = match["note"].strip().removeprefix("Not equal:").strip()
            return Observation(said, values=values, note="" if _GENERIC.fullmatch(note) else note)
    if all(_GENERIC.fullmatch(line.removeprefix("Error: ")) for line in said.splitlines()):
        return Observation()
    return Observation(said, thrown=bool(_THROWN.match(said)))


def _said(message: str) -> str:
    if blocks := re.findall(r"(?:^E(?: .*)?(?:\n|\Z))+", message, re.M):
        # pytest: the rest is source code, some of it the fix's. "+ where" lines repeat the call.
        lines = [line[1:] for line in blocks[-1].splitlines() if not re.match(r"E\s+\+\s+(?:where|and) ", line)]
        message = textwrap.dedent("\n".join(lines))
    message = re.sub(r"thread '.*panicked at '(.*?)', \S+:\d+", r"\1", _TAIL.split(message)[0], flags=re.S)
    if entries := [each for each in _GO_ENTRY.split(message)[1:] if each.strip()]:
        # Earlier entries may be mere logging.
        telling = (each for each in entries if re.search(r"(?i)error|expect|want|got|should", each))
        message = re.sub(r"(?m)^[ \t]+", "", next(telling, entries[0]))
    lines = [line.rstrip() for line in message.splitlines() if line.strip() and not _NOISE.match(line)]
    lines = [line for line in lines if not _PLACE.fullmatch(line.strip())]
    said = _FRAMEWORK.sub("", textwrap.dedent("\n".join(lines)).strip()).strip()
    said = re.sub(rf"(?:(?: at| in|,) )?\(?(?:file://)?(?<![\w./@+-]){_SOURCE}(?::\d+)+\)?", "", said)
    said = re.sub(r"(?m)^Caused by: (.*)\n?", lambda cause: "" if said.count(cause[1]) > 1 else cause[0], said)
    return re.sub(r" \[recovered.*\]|/testbed/", "", said).strip()
