"""The issues that a text says it closes."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from harness.github.host import NAME

Reference = tuple[str, int]
"""`owner/name` in lower case, and the issue's number."""

# One pattern, since a comment's opening means nothing in code, and a backtick nothing in a comment.
_HIDDEN = re.compile(
    r"(?P<comment><!--.*?-->|^ {0,3}<!--.*\Z)"
    r"|^[ \t>]*(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:\n[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|(?<!`)(?P<ticks>`++)(?:(?!\n\n).){1,2000}?(?<!`)(?P=ticks)(?!`)"
    r"|<(?P<tag>pre|code)\b.*?(?:</(?P=tag)>|\Z)"
    r"|(?<=\n\n)(?:(?: {4}|\t)(?![ \t]*[-*+] )[^\n]*\n?)+",
    re.DOTALL | re.MULTILINE,
)
_KEYWORD = re.compile(
    r"(?<![^\W_])(?<![/-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]{0,2}(?::[*_]{0,2}\s*|\s+)", re.I
)
_URL = rf"https?://(?:www\.)?(?P<host>[^/\s]+)/(?P<at>{NAME})/issues/(?P<linked>\d{{1,9}})\b[^\s,)>]*"
_REFERENCE = re.compile(
    rf"(?:issues? )?(?:(?:\[[^\]\n]{{0,200}}\]\(|<)?{_URL}[)>]?|(?:(?P<name>{NAME})?#|GH-)(?P<number>\d{{1,9}})\b)",
    re.I,
)
_AND = re.compile(r"[ \t]*(?:,[ \t]*(?:and )?|and |& )[ \t]*", re.I)


def closed_by(text: str, repository: str, web_url: str) -> list[Reference]:
    """In order, each once. Unlike GitHub, it reads `fixes #1, #2` as its author meant it."""
    prose = _HIDDEN.sub(" \0 ", text.replace("\r\n", "\n"))
    found = []
    for keyword in _KEYWORD.finditer(prose):
        for match in _listed(prose, keyword.end()):
            if not match["host"] or match["host"].lower() == urlsplit(web_url).netloc:
                name = match["at"] or match["name"] or repository
                found.append((name.lower(), int(match["linked"] or match["number"])))
    return list(dict.fromkeys(found))


def _listed(text: str, position: int) -> Iterator[re.Match[str]]:
    while match := _REFERENCE.match(text, position):
        yield match
        if not (joint := _AND.match(text, match.end())):
            return
        position = joint.end()


def without_comments(text: str) -> str:
    """As a reader saw it: an issue template's instructions are HTML comments."""
    return _HIDDEN.sub(lambda match: "" if match["comment"] else match[0], text.replace("\r\n", "\n")).strip()
