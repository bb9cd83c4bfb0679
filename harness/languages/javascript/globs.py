"""The glob patterns of Node's tools."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_TOKEN = re.compile(r"\*\*/|\*\*|[?*+@!]\(|\[[^\]/]+\]|.", re.DOTALL)
_PLAIN = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_CLOSINGS = {"{": ")", "@(": ")", "?(": ")?", "*(": ")*", "+(": ")+", "!(": "))[^/]*"}


@lru_cache(maxsize=512)
def compiled(pattern: str) -> re.Pattern[str]:
    """A malformed pattern stands for itself."""
    pattern = pattern.removeprefix("./")
    parts: list[str] = []
    opened: list[str] = []
    for token in _TOKEN.findall(pattern):
        in_braces = opened[-1:] == ["{"]
        if token in _CLOSINGS:
            opened.append(token)
            parts.append("(?!(?:" if token == "!(" else "(?:")
        elif opened and token == ("}" if in_braces else ")"):
            parts.append(_CLOSINGS[opened.pop()])
        elif opened and token == ("," if in_braces else "|"):
            parts.append("|")
        elif re.fullmatch(r"\[!?(\w(-\w)?)+\]", token):
            parts.append(token.replace("!", "^"))
        else:
            parts.append(_PLAIN.get(token) or re.escape(token))
    try:
        return re.compile("".join(parts))
    except re.error:
        return re.compile(re.escape(pattern))


def select(paths: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """Those that match a pattern, and none that starts with `!`."""
    wanted = [compiled(each) for each in patterns if not each.startswith("!")]
    unwanted = [compiled(each[1:]) for each in patterns if each.startswith("!")]
    return [
        path
        for path in paths
        if any(each.fullmatch(path) for each in wanted) and not any(each.fullmatch(path) for each in unwanted)
    ]
