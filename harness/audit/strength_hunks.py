"""The smallest parts of a fix that can matter, and the file with one of them left out."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from harness.audit.essence import essence
from harness.languages.parsing import find, parse
from harness.languages.syntax import syntax_for
from harness.mutation.grammars import grammar_of

_MOST_JOINED = 4
_MOST_APART = 8
_ALIKE = 0.6
_WORD = re.compile(rb"\w+")


@dataclass(frozen=True)
class Hunk:
    old: range
    new: range
    """Both are 0-based indexes of lines."""


def lines_in(source: bytes) -> list[bytes]:
    """As git and tree-sitter count them: a lone carriage return ends none."""
    return re.findall(rb"[^\n]*\n|[^\n]+", source)


def hunks_between(old: list[bytes], new: list[bytes]) -> list[Hunk]:
    # The matcher is quadratic, and most of a file is the same at both ends.
    head = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    tail = 0
    while tail < min(len(old), len(new)) - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    steps = SequenceMatcher(None, *middles, autojunk=len(middles[1]) > 2000).get_opcodes()
    return [Hunk(range(head + a, head + b), range(head + c, head + d)) for tag, a, b, c, d in steps if tag != "equal"]


class FixedFile:
    def __init__(self, path: str, old: bytes, new: bytes) -> None:
        self.path, self.old, self.new = path, old, new
        self._old_lines, self._new_lines = lines_in(old), lines_in(new)
        self.essence = essence(path, new)
        self._hunks = hunks_between(self._old_lines, self._new_lines)

    @cached_property
    def parts(self) -> list[tuple[Hunk, ...]]:
        """Each changes what the file does. Hunks are together where one alone would not parse."""
        if self.essence == essence(self.path, self.old):
            return []
        return [part for part in self._separable() if self._matters(part) and not self._drops_dead_code(part)]

    @cached_property
    def lines(self) -> list[int]:
        """The 1-based lines that the parts wrote, less those that were only moved or indented."""
        found = []
        for part in self.parts:
            kept = {self._old_lines[at].strip() for hunk in part for at in hunk.old}
            found += [at + 1 for hunk in part for at in hunk.new if self._new_lines[at].strip() not in kept]
        return sorted(found)

    def without(self, part: Collection[Hunk]) -> bytes:
        """With the imports that the old lines need, as a solver who had not touched them would leave it."""
        needed = self._words(self._old_lines, (hunk.old for hunk in part)) - set(_WORD.findall(self.new))
        imports = [
            hunk for hunk in self._hunks if needed & self._words(self._old_lines, [hunk.old]) and self._is_import(hunk)
        ]
        return _without_unused_imports(self.path, self._undone({*part, *imports}))

    def _undone(self, hunks: Collection[Hunk]) -> bytes:
        lines = list(self._new_lines)
        for hunk in sorted(hunks, key=lambda each: (each.new.start, each.old.start), reverse=True):
            lines[hunk.new.start : hunk.new.stop] = self._old_lines[hunk.old.start : hunk.old.stop]
        return b"".join(lines)

    def _separable(self) -> Iterator[tuple[Hunk, ...]]:
        hunks, at = self._hunks, 0
        while at < len(hunks):
            joined = (tuple(hunks[at : at + size]) for size in range(1, _MOST_JOINED + 1))
            part = next(filter(self._parses, joined), (hunks[at],))
            yield from self._by_line(part[0]) if len(part) == 1 else [part]
            at += len(part)

    def _by_line(self, hunk: Hunk) -> list[tuple[Hunk, ...]]:
        """A line at either end that was edited in place is a fix apart from its neighbours."""
        if len(hunk.old) + len(hunk.new) <= 2 or not self._matters([hunk]):
            return [(hunk,)]
        apart: list[Hunk] = []
        for edge, others in ((slice(1), slice(1, None)), (slice(-1, None), slice(-1))):
            while hunk.old and hunk.new and len(hunk.old) + len(hunk.new) > 2 and len(apart) < _MOST_APART:
                line, rest = Hunk(hunk.old[edge], hunk.new[edge]), Hunk(hunk.old[others], hunk.new[others])
                old, new = self._old_lines[line.old.start], self._new_lines[line.new.start]
                is_edited = SequenceMatcher(None, old.strip()[:300], new.strip()[:300]).ratio() > _ALIKE
                is_edited &= len(old) - len(old.lstrip()) == len(new) - len(new.lstrip())
                if not (is_edited and self._parses([line]) and self._parses([rest])):
                    break
                apart.append(line)
                hunk = rest
        return [(each,) for each in sorted([*apart, hunk], key=lambda each: (each.new.start, each.old.start))]

    def _parses(self, part: Collection[Hunk]) -> bool:
        return parses_like(self.path, self._undone(part), self.new)

    def _matters(self, part: Collection[Hunk]) -> bool:
        return essence(self.path, self._undone(part)) != self.essence

    def _is_import(self, hunk: Hunk) -> bool:
        is_code = any(not self._old_lines[at].lstrip().startswith((b"#", b"//", b"/*", b"*")) for at in hunk.old)
        return is_code and not self._matters([hunk])

    def _drops_dead_code(self, part: Collection[Hunk]) -> bool:
        """Keeping a definition that nothing uses any more is untidy, not wrong."""
        syntax = syntax_for(self.path)
        if not syntax or any(hunk.new for hunk in part):
            return False
        kept = self._undone(part)
        mentioned = set(_WORD.findall(self.new))
        unused = [
            each
            for each in (*syntax.definitions(kept), *syntax.variables(kept))
            if each.name.encode() not in mentioned and not (each.owner and syntax.runs_unasked(each))
        ]
        rest = (text for line, text in enumerate(lines_in(kept), 1) if not any(each.holds(line) for each in unused))
        return bool(unused) and essence(self.path, b"".join(rest)) == self.essence

    @staticmethod
    def _words(lines: list[bytes], spans: Iterable[range]) -> set[bytes]:
        return {word for span in spans for at in span for word in _WORD.findall(lines[at])}


def parses_like(path: str, source: bytes, original: bytes) -> bool:
    """True too where the grammar cannot read the original either."""
    grammar = grammar_of(path)
    return not grammar or not parse(grammar.name, source).has_error or parse(grammar.name, original).has_error


def _without_unused_imports(path: str, source: bytes) -> bytes:
    """Go refuses to compile with one, which would hide a partial fix that passes."""
    if not path.endswith(".go"):
        return source
    for spec in reversed(find("go", source, "(import_spec) @node")):
        text = source[spec.start_byte : spec.end_byte]
        name = re.fullmatch(rb'"(?:.*/)?([a-z]\w*)"', text)
        if name and not re.fullmatch(rb"v\d+", name[1]) and not re.search(rb"\b%s\.\w" % name[1], source):
            source = source[: spec.start_byte] + b"_ " + source[spec.start_byte :]
    return source
