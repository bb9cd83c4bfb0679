"""The fix's new messages and literals that the tests repeat."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from harness.audit.fairness.reading import Line, dialect
from harness.audit.fairness.records import Kind, Unstated
from harness.records import printable
from harness.screening.english import is_everyday_word

_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]|\$?\{[^{}]*\}")
_NUMBER = re.compile(r"(?<![\w.])(?:0x[\da-fA-F]{3,}|\d{3,}(?:\.\d+)?|\d+\.\d{2,})(?![\w.])")
_RETURNS_OR_SETS = re.compile(r"(?:\breturn|[^=!<>]=|:)\s*-?$")
_CHECKS = re.compile(r"assert|expect|want|should|equal|raises|warns|throws|match|!=|==", re.I)
_PHRASE = 3
_MOST_ALIKE = 20
_GAP = "\0"


@dataclass(frozen=True)
class Shared:
    found: Unstated
    phrases: tuple[tuple[str, ...], ...]
    """The runs of words that both sides have."""


def words_of(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))


def shared_texts(fix: Sequence[Line], required: Sequence[Line]) -> Iterator[Shared]:
    written = [(line, each, _template(each)) for line in fix for each in line.strings if not _is_import(line)]
    holding: dict[str, list[int]] = defaultdict(list)
    for index, (_, _, template) in enumerate(written):
        for word in set(template):
            holding[word].append(index)
    for line in required:
        for string in () if _is_import(line) else line.strings:
            words = words_of(string)
            for index in sorted({index for word in words for index in holding.get(word, ())[:_MOST_ALIKE]}):
                source, text, template = written[index]
                if phrases := _phrases(words, template):
                    kind: Kind = "message" if " " in string.strip() else "literal"
                    yield Shared(Unstated(kind, printable(string), line.place, source.place), phrases)
                elif _is_literal(string, text, line, source):
                    yield Shared(Unstated("literal", printable(string), line.place, source.place), (words,))
    yield from _numbers(fix, required)


def _is_import(line: Line) -> bool:
    return any(re.match(r"\s*(?:import\b|\} from|export .* from)|.*\brequire\(", each.code) for each in line.around)


def _template(text: str) -> tuple[str, ...]:
    return tuple(re.findall(rf"\w+|{_GAP}", _PLACEHOLDER.sub(_GAP, text)))


def _phrases(words: tuple[str, ...], template: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    blocks = SequenceMatcher(None, words, template, autojunk=False).get_matching_blocks()
    runs = tuple(words[block.a : block.a + block.size] for block in blocks if block.size)
    shared = sum(len(word) > 1 and not word.isdigit() for run in runs for word in run)
    fixed = sum(word != _GAP for word in template)
    is_whole = sum(map(len, runs)) in (len(words), fixed)
    is_long = any(len(run) > _PHRASE for run in runs)
    return runs if (is_whole and shared >= 2) or (is_long and shared >= _PHRASE) else ()


def _is_literal(string: str, text: str, line: Line, source: Line) -> bool:
    """One word that both have. An everyday one that is a key or a subscript is most likely that of existing data."""
    is_key = re.search(rf"""\[["']{re.escape(text)}["']|{re.escape(text)}["']:|attr\(""", source.text)
    is_code = bool(dialect(line.path) and dialect(source.path))
    return string == text and bool(re.search(r"\w{3}", text)) and is_code and not (is_key and is_everyday_word(text))


def _numbers(fix: Sequence[Line], required: Sequence[Line]) -> Iterator[Shared]:
    """One that the fix sets or returns and a test checks. One that it computes with follows from the behaviour."""
    chosen = {
        match[0]: line
        for line in fix
        for match in _NUMBER.finditer(line.code)
        if _RETURNS_OR_SETS.search(line.code[: match.start()])
        and line.code[match.end() :].strip() in ("", ";", ",", "}")
    }
    for line in required:
        for number in _NUMBER.findall(line.code) if _CHECKS.search(line.code) else ():
            if number in chosen:
                yield Shared(Unstated("literal", number, line.place, chosen[number].place), (words_of(number),))
