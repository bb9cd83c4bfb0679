"""Which of our tests another dataset's id stands for.

Ours are `path::name`. Theirs are whatever their log parser kept: less of the path, other separators, or a part of the
name. Each spelling of ours has a rank, and the tests of the best rank that fits are the match.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property

from harness.languages.java.paths import JVM_SOURCES

_SEPARATORS = re.compile(r"(\[[^\[\]]*\])|(?:::|[\s>›|#/.$])+")
_QUOTES = re.compile(r"""["'`]""")
_REPEAT = re.compile(r" #\d+$")
_METHOD_FIRST = re.compile(r"([^\s()]+) ?\(([\w$]+(?:\.[\w$]+)+)\)")
_RUST_EXAMPLE = re.compile(r"(\S+\.rs) - (?:(\S.*?) )?\(line \d+\)(?: - [a-z ]+)?")
_GO_TEST = re.compile(r"(?:^|[\s./:])((?:Test|Example|Fuzz|Benchmark)\w*(?:/.*)?)$")
_DECORATION = re.compile(r"(?: - should panic| \(\d[\d.]{0,12} ?m?s\)|(?<=\w)\([\w$.,\[\] ]*\))$")
_LONGEST = 4000
_ROOT_PACKAGE = "\0"


class _Rank(IntEnum):
    SAME = 0
    AS_PRINTED = 1
    """As the test's own runner prints it."""
    WHOLE_NAME = 2
    CUT = 3
    GROUP = 4
    """A file, class or function with all of its tests."""
    END_OF_NAME = 5


class Matcher:
    def __init__(self, ours: Iterable[str]) -> None:
        self._ours = set(ours)

    @cached_property
    def _spelt(self) -> dict[_Rank, defaultdict[str, list[str]]]:
        """Slow for a large suite, and most pytest rows never need it."""
        spelt: dict[_Rank, defaultdict[str, list[str]]] = {rank: defaultdict(list) for rank in _Rank}
        for test in sorted(self._ours):
            for rank, spelling in set(_spellings(test)):
                spelt[rank][spelling].append(test)
        return spelt

    def matches(self, theirs: str) -> tuple[str, ...]:
        """Several if their id cannot tell those apart, or names a group."""
        return self._find(theirs)[1]

    def names_a_group(self, theirs: str) -> bool:
        return self._find(theirs)[0] is _Rank.GROUP

    def _find(self, theirs: str) -> tuple[_Rank | None, tuple[str, ...]]:
        if theirs in self._ours:
            return _Rank.SAME, (theirs,)
        for reading in _readings(theirs):
            loose = _loose(reading)
            for rank, spelt in self._spelt.items():
                key = reading if rank in (_Rank.SAME, _Rank.AS_PRINTED, _Rank.CUT) else loose
                if key and (found := spelt.get(key)):
                    return rank, tuple(found)
        return None, ()


def _loose(text: str) -> str:
    """Without quotes, which some rows have lost, and with one separator for all, except among parameters."""
    return _SEPARATORS.sub(lambda found: found[1] or " ", _QUOTES.sub("", text)).strip()


def _spellings(test: str) -> Iterator[tuple[_Rank, str]]:
    yield _Rank.SAME, test
    path, _, name = _REPEAT.sub("", test).partition("::")
    stem, suffix = posixpath.splitext(path)
    steps, module = path.split("/"), stem.split("/")
    parts = name.split("::" if suffix in (".py", ".rs", ".go", *JVM_SOURCES) else " > ")
    if suffix == ".rs":
        module = _rust_module(module)
        yield _Rank.AS_PRINTED, "::".join([*_within_crate(module), *parts])
        if parts[0] == "doc":
            item = [*_within_crate(module), *parts[1:]]
            yield from ((_Rank.WHOLE_NAME, _loose(" ".join([*each, *item]))) for each in _endings(steps))
    elif suffix in (".go", *JVM_SOURCES):
        module = module[:-1]  # The package. A class is a part of the name.
    if suffix == ".go" and not module:
        module = [_ROOT_PACKAGE]
    if suffix != ".rs":
        yield _Rank.AS_PRINTED, name
    places = {*_endings(steps), *_endings(module), ()}
    yield from ((_Rank.WHOLE_NAME, _loose(" ".join([*place, name]))) for place in places)
    if suffix == ".py" and len(words := name.split()) > 1:
        yield from ((_Rank.CUT, f"{'/'.join(place)}::{words[0]}") for place in _endings(steps))
    groups = [parts[:size] for size in range(1, len(parts))] if suffix in (".py", *JVM_SOURCES) else []
    if suffix in (".py", *JVM_SOURCES) and name.endswith("]"):
        groups.append([name.partition("[")[0]])
    yield from ((_Rank.GROUP, _loose(" ".join([*place, *group]))) for place in places for group in groups)
    yield from ((_Rank.GROUP, _loose(" ".join(place))) for place in _endings(steps))
    yield from ((_Rank.END_OF_NAME, _loose(" ".join(each))) for each in _endings(parts[1:]))


def _endings(parts: list[str]) -> Iterator[tuple[str, ...]]:
    return (tuple(parts[start:]) for start in range(len(parts)))


def _rust_module(steps: list[str]) -> list[str]:
    return steps[:-1] if steps[-1] in ("mod", "lib", "main") else steps


def _within_crate(module: list[str]) -> list[str]:
    """Cargo prints no crate or target. A file directly in `tests` is a target of its own."""
    for root, skipped in (("src", 1), ("tests", 2)):
        if root in module:
            return module[module.index(root) + skipped :]
    return module


def _readings(theirs: str) -> Iterator[str]:
    """As it is, and then without what our ids leave out."""
    yield theirs
    if len(theirs) > _LONGEST:
        return
    theirs = theirs.strip().replace("::()::", "::")
    if swapped := _METHOD_FIRST.fullmatch(theirs):
        yield f"{swapped[2].removesuffix(f'.{swapped[1]}')}.{swapped[1]}"
    if example := _RUST_EXAMPLE.fullmatch(theirs):
        yield f"{example[1]} {example[2] or ''}"
    yield theirs
    yield _DECORATION.sub("", theirs)
    if go := _GO_TEST.search(theirs):
        # An import path starts with the module's name, which is not in ours.
        package = re.split(r"[/:\s]+", theirs[: go.start()].rstrip(":"))
        if "." in package[0] and len(package) > 1:
            yield from (" ".join([*each, go[1]]) for each in (*_endings(package), (_ROOT_PACKAGE,)))
