"""The fix's new names that the tests use."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from harness.audit.fairness.declarations import Declaration, head_of
from harness.audit.fairness.reading import Line, dialect
from harness.audit.fairness.records import Unstated
from harness.languages.syntax import syntax_for
from harness.records import printable

_NAME = re.compile(r"(?<![\w$])(?:[^\W\d]|\$)[\w$]*")
_IMPORT = re.compile(r"\s*(?:import|from|(?:pub )?use)\b|.*\b(?:require|import)\(")
_BINDING = re.compile(
    r"\b(?:let(?: mut)?|var|const|as|for|lambda) +([\w$]+(?:, *[\w$]+)*)"
    r"|^\s*(?:self\.|this\.|cls\.|[\w.<>\[\]]+ )*?([\w$]+(?:, *[\w$]+)*) *:?= "
)
_PATCHES = re.compile(r"patch|[gs]etattr|hasattr|spyOn|stub|mock", re.I)
_WAYS = {
    "function": ("bare", "member", "import"),
    "class": ("bare", "member", "import"),
    "field": ("bare", "member", "import", "key"),
    "keyword": ("key",),
    "option": ("key", "member"),
    "module": ("import", "path"),
}
"""How a test can use each kind of name. A local variable that shares a parameter's name does not use it."""


def used_names(declared: Iterable[Declaration], required: Sequence[Line], tests: Sequence[Line]) -> Iterator[Unstated]:
    """`required` are the lines whose needs count, and `tests` all that is known of their files."""
    own = _own_names(tests)
    uses: dict[str, dict[str, Line]] = defaultdict(dict)
    for line in required:
        for name, way in _uses(line):
            if way in ("import", "path") or (name, way) not in own:
                uses[name].setdefault(way, line)
    for each in declared:
        syntax = syntax_for(each.line.path)
        if each.name.startswith("__") or (syntax and each.name in syntax.COMMON_METHODS):
            continue
        ways = _WAYS[each.kind]
        if each.kind == "option" and dialect(each.line.path) == ".py":
            ways = ("key",)
        found = (uses[each.name].get(way) for way in ways)
        if use := next((line for line in found if line and dialect(line.path) == dialect(each.line.path)), None):
            name, owner, signature = map(printable, (each.name, each.owner, each.signature))
            yield Unstated(each.kind, name, use.place, each.line.place, owner, signature)


def _uses(line: Line) -> Iterator[tuple[str, str]]:
    is_import = any(_IMPORT.match(each.code) for each in list(line.around)[:2])
    for match in _NAME.finditer(line.code):
        before, after = line.code[: match.start()].rstrip(), line.code[match.end() :]
        is_key = re.match(r"=(?!=)" if dialect(line.path) == ".py" else r"\s*:(?![:=])", after)
        if is_import:
            yield match[0], "import"
        elif before.endswith((".", "::")):
            yield match[0], "member"
        else:
            yield match[0], "key" if is_key else "bare"
        if after.startswith("::"):
            yield match[0], "path"
    for string in line.strings:
        if is_import:
            yield from ((part, "path") for part in re.split(r"[/.]", string))
        elif _PATCHES.search(line.code) and re.fullmatch(r"[\w.]+", string):
            yield string.rpartition(".")[2], "member"


def _own_names(tests: Sequence[Line]) -> set[tuple[str, str]]:
    """What the tests define for themselves, with the ways of use that would then mean their own."""
    own = set()
    for line in tests:
        name, kind = head_of(line)
        if _IMPORT.match(line.code):
            continue
        if name:
            own |= {(name, "bare"), (name, "member")}
        if kind == "function" and dialect(line.path) in (".py", ".js"):
            own |= {(each, "bare") for each in re.findall(r"[(,]\s*([\w$]+)", line.code)}
        for match in _BINDING.finditer(line.code):
            is_member = "self." in match[0] or (line.above and head_of(line.above)[1] == "class")
            for each in _NAME.findall(match[1] or match[2]):
                own |= {(each, way) for way in (("bare", "member", "key") if is_member else ("bare",))}
    return own
