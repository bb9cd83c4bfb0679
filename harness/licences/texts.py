"""Which licences a text is. Every word must be accounted for: a near match is how an added restriction gets through."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from harness.licences import expressions
from harness.licences.records import Statement
from harness.licences.templates import phrases, templates, words
from harness.records import digest, printable
from harness.text import decoded
from harness.wording import count

LARGEST = 200_000
_MENTIONS = {
    "agpl": "AGPL",
    "affero": "AGPL",
    "apache": "Apache",
    "boost": "BSL",
    "bsd": "BSD",
    "cc": "CC",
    "eclipse": "EPL",
    "expat": "MIT",
    "gpl": "GPL",
    "gplv": "GPL",
    "isc": "ISC",
    "iscl": "ISC",
    "lesser": "LGPL",
    "lgpl": "LGPL",
    "lgplv": "LGPL",
    "mit": "MIT",
    "mozilla": "MPL",
    "mpl": "MPL",
    "postgresql": "PostgreSQL",
    "unlicense": "Unlicense",
    "zlib": "Zlib",
}
# Enough for a title or a pointer to another file. It has no "for", "not" or "only", with which to forbid.
_PLAIN = frozenset(
    words(
        """all also approved are as at august author available be below both by choice choose clause code conditions
        contributions contributors copy copyright covered distributed dual either end file files follow following
        follows found from full has here hereby holder http in is it its january known later library license licensed
        licenses made may md modified new of one open opensource option org osi project provided released reproduced
        reserved revised rights see simplified software some source standard terms text th that these this txt under
        universal use version which you your zero"""
    )
)
_RESTRICTS = re.compile(
    r"\b(?:non|not|no|nor|only|except\w*|exclu\w*|unless|must|shall|may|cannot|never|without|provided|subject|if"
    r"|\w*commercial\w*|prohibit\w*|forbid\w*|restrict\w*|proprietary|confidential|commons|clause|use|used|uses|usage|resale"
    r"|purposes?|personal|internal|evaluation|educational|academic|permission|terms|licens\w+|a?gpl\w*|lgpl\w*)\b"
    r"|禁止|商用|商业|商業|不得|仅|僅"
)
_NOTICE = re.compile(r"(?i)^\W*(?:(?:portions|original work|modified work|some code|parts)\s+)?(?:copyright|©|c\))")
_ADDRESS = re.compile(r"\S+@\S+|(?:https?://|www\.)\S+")
_LICENCE_SITE = re.compile(r"(?:https?://)?(?:www\.)?(?:apache|opensource|unlicense|mit-license|boost)\.org\b\S*")
_INCLUDE = re.compile(
    r"^\.\. (?:literal)?include:: \S*(?:LICEN[CS]E|COPYING|AUTHORS)\S*|^\s+:language: \w+|for details"
)
_SUBJECT = re.compile(
    r"(?i)^\W*(?:(.{1,40}?) (?:is|are) (?=(?:dual.)?(?:licen[cs]ed|released|distributed) under)"
    r"|contributions to (.{0,40}?) ?(?:is|are) (?=made)|for (.{1,40}) software\W*$"
    r"|(?:includes|contains|based on|derived from) (.{1,40}?) (?:with|under) (?=the following))"
)
"""The places in a sentence that hold the name of a project."""
_TAG = re.compile(r"(?:SPDX-License-Identifier|Valid-License-Identifier):[ \t]*([^\r\n]*)")


def tags(text: str) -> list[str]:
    """What its SPDX-License-Identifier lines say, without the end of a comment."""
    return [re.sub(r"(?:\*/|-->|#}|\"\"\")$", "", found.strip()).strip() for found in _TAG.findall(text)]


def read(path: str, content: bytes) -> Statement:
    if len(content) > LARGEST:
        return Statement(printable(path), doubt="is too long to be compared", key=digest(content))
    try:
        text = decoded(content)
    except UnicodeError:
        text = content.decode("latin-1")  # No byte may vanish: it could be a condition in another script.
    return replace(_read(text), path=printable(path))


@lru_cache(maxsize=256)
def _read(text: str) -> Statement:
    tagged = [expressions.canonical(each) for each in tags(text)]
    lines = (_TAG.sub("", text) if all(tagged) else text).splitlines()
    placed = [(word, number) for number, line in enumerate(lines) for word in words(line)]
    found, left = _matched([word for word, _ in placed])
    rest: dict[int, list[str]] = {}
    for (word, number), is_left in zip(placed, left, strict=True):
        if is_left:
            rest.setdefault(number, []).append(word)
    mentions: set[str] = set()
    last_notice = -2
    for number, remaining in rest.items():
        line = lines[number]
        if is_notice := bool(_NOTICE.match(line) or number == last_notice + 1):
            last_notice = number
        if remaining == words(line):
            remaining = words(_without_names(line))
        is_title = bool(found) and (number == placed[0][1] or line.startswith("#")) and _is_title(remaining)
        if all(word in _PLAIN or word in _MENTIONS for word in remaining):
            mentions |= {_MENTIONS[word] for word in remaining if word in _MENTIONS}
        elif not (is_title or (is_notice and _only_names(line, remaining))):
            return Statement("", doubt=_doubt(found, rest, line), key=_key(text))
    granted = [*found, *tagged]
    if not (granted or mentions) and re.search(r"(?i)copyright|reserved|©|\(c\)", text):
        return Statement("", doubt="claims rights, and grants none", key=_key(text))
    return Statement("", expressions.all_of(granted), tuple(unbacked(sorted(mentions), granted)))


def _key(text: str) -> str:
    """Of every word and number, but for the years of copyright lines: a limit or a date can be the whole change."""
    lines = (re.sub(r"\d", "", line) if _NOTICE.match(line) else line for line in text.lower().splitlines())
    return digest(*(word for line in lines for word in re.findall(r"[^\W_]+", line)))


def unbacked(mentions: Iterable[str], licences: Collection[str]) -> list[str]:
    return [name for name in mentions if not any(each.lstrip("0").startswith(name) for each in licences)]


def _without_names(line: str) -> str:
    line = _INCLUDE.sub("", _LICENCE_SITE.sub("", line))
    subject = _SUBJECT.match(line)
    return line[subject.end() :] if subject and _is_title(words(" ".join(subject.groups(""))), 5) else line


def _is_title(found: list[str], most: int = 3) -> bool:
    is_latin = all(word.isascii() for word in found)
    return (
        len(found) <= most and is_latin and not (_RESTRICTS.search(" ".join(found)) or {"for", *_MENTIONS} & {*found})
    )


def _matched(found_words: list[str]) -> tuple[list[str], list[bool]]:
    """The licences whose whole text is there, and for each word whether it is outside them."""
    current, names = list(found_words), []
    held = phrases(found_words)
    for template in templates():
        if len(template.phrases & held) < 0.7 * len(template.phrases):
            continue
        text = "".join(f"{word} " for word in current)
        for match in template.pattern.finditer(text):
            if not any(_RESTRICTS.search(name) for name in match.groups("")):
                first, size = text.count(" ", 0, match.start()), match[0].count(" ")
                current[first : first + size] = ["|"] * size
                names.append(template.id)
    return [name for name in names if name], [word != "|" for word in current]


def _only_names(line: str, remaining: list[str]) -> bool:
    """Of a copyright line. Names have capitals, but for a few user names; a sentence has none."""
    small = [word for word in words(" ".join(re.findall(r"\b[a-z]+\b", _ADDRESS.sub("", line)))) if word not in _PLAIN]
    is_short = len(line) <= 300 and len(re.findall(r"[\u2e80-\ud7af]", line)) <= 20
    return (
        is_short
        and len([word for word in small if word in remaining]) <= 3
        and not _RESTRICTS.search(" ".join(remaining))
    )


def _doubt(found: list[str], rest: dict[int, list[str]], line: str) -> str:
    quoted = printable(" ".join(line.split())[:100])
    left = [word for each in rest.values() for word in each]
    held = phrases(left)
    near = max((each for each in templates() if each.id), key=lambda each: _likeness(each.phrases, held))
    if _likeness(near.phrases, held) >= 0.5:
        return f"is like {near.id}, but its wording differs"
    if found:
        return f'has {expressions.all_of(found)} and {count(len(left), "more word")}, such as "{quoted}"'
    return f'is not a known licence: "{quoted}"'


def _likeness(known: frozenset[tuple[str, ...]], held: frozenset[tuple[str, ...]]) -> float:
    return len(known & held) / len(known | held)
