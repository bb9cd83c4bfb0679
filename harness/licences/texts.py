"""Which licences a text is. Every word must be accounted for: a near match is how an added restriction gets through."""

import re
from dataclasses import replace
from functools import lru_cache

from harness.licences import expressions
from harness.licences.records import Statement
from harness.licences.templates import phrases, templates, words
from harness.records import digest, printable

LARGEST = 200_000
_MENTIONS = {
    "agpl": "AGPL",
    "affero": "AGPL",
    "apache": "Apache",
    "boost": "BSL",
    "bsd": "BSD",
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
    "unlicense": "Unlicense",
    "zlib": "Zlib",
}
# Enough for a title or a pointer to another file, and too little to forbid anything.
_PLAIN = frozenset(
    words(
        """all also approved are as at available be below both by choice choose clause code conditions contributors
        copy copyright covered distributed dual either end file files follow following follows for found free from
        full has here hereby http in is it its january later library license licensed licenses made may md modified
        new of one open opensource option org osi project provided released reserved revised rights see simplified
        software source terms text that these this txt under use version which you your author holder details"""
    )
)
_RESTRICTS = re.compile(
    r"\b(?:non|not|no|nor|only|except\w*|exclu\w*|unless|must|shall|may|cannot|never|without|provided|subject|if"
    r"|\w*commercial\w*|prohibit\w*|forbid\w*|restrict\w*|proprietary|confidential|clause|use|used|uses|usage|resale"
    r"|purposes?|personal|internal|evaluation|educational|academic|permission|terms|licens\w+|a?gpl\w*|lgpl\w*)\b"
    r"|禁止|商用|商业|商業|不得|仅|僅"
)
_NOTICE = re.compile(r"(?i)^\W*(?:(?:portions|original work|modified work|some code|parts)\s+)?(?:copyright|©|c\))")
_ADDRESS = re.compile(r"\S+@\S+|(?:https?://|www\.)\S+")
_LICENCE_SITE = re.compile(r"(?:https?://)?(?:www\.)?(?:apache|opensource|unlicense|mit-license|boost)\.org\b\S*")
_TAG = re.compile(r"(?:SPDX-License-Identifier|Valid-License-Identifier):[ \t]*([^\r\n]*)")


def tags(text: str) -> list[str]:
    """What its SPDX-License-Identifier lines say, without the end of a comment."""
    return [re.sub(r"(?:\*/|-->|#}|\"\"\")$", "", found.strip()).strip() for found in _TAG.findall(text)]


def read(path: str, content: bytes) -> Statement:
    if len(content) > LARGEST:
        return Statement(printable(path), doubt="is too long to be compared", key=digest(content))
    is_utf_16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return replace(_read(content.decode("utf-16" if is_utf_16 else "utf-8-sig", "replace")), path=printable(path))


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
        if set(remaining) == set(words(line)):
            remaining = words(_LICENCE_SITE.sub("", line))
        if all(word in _PLAIN or word in _MENTIONS for word in remaining):
            mentions |= {_MENTIONS[word] for word in remaining if word in _MENTIONS}
        elif not ((_NOTICE.match(line) or number == last_notice + 1) and _only_names(line, remaining)):
            return Statement("", doubt=_doubt(found, rest, line), key=digest(*(word for word, _ in placed)))
        if _NOTICE.match(line) or number == last_notice + 1:
            last_notice = number
    unproved = (each for each in sorted(mentions) if not any(each in name for name in [*found, *tagged]))
    return Statement("", expressions.all_of([*found, *tagged]), tuple(unproved))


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
    spoken = " ".join(word for word in remaining if word not in words(" ".join(_LICENCE_SITE.findall(line))))
    return is_short and len([word for word in small if word in remaining]) <= 3 and not _RESTRICTS.search(spoken)


def _doubt(found: list[str], rest: dict[int, list[str]], line: str) -> str:
    quoted = printable(" ".join(line.split())[:100])
    left = [word for each in rest.values() for word in each]
    held = phrases(left)
    near = max((each for each in templates() if each.id), key=lambda each: _likeness(each.phrases, held))
    if len(near.phrases & held) >= 0.7 * len(near.phrases):
        return f"is like {near.id}, but its wording differs"
    if found:
        return f'has {expressions.all_of(found)} and also says "{quoted}"'
    return f'is not a known licence: "{quoted}"'


def _likeness(known: frozenset[tuple[str, ...]], held: frozenset[tuple[str, ...]]) -> float:
    return len(known & held) / len(known | held)
