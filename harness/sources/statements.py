"""A task's statement, from commit messages."""

import re
from collections.abc import Sequence

_TRAILER = re.compile(
    r"([\w-]+-(by|to|id|on|url|with|from)|cc|change-id|git-svn-id|bug|issue|refs?|link|pr|ticket|see-also): .*"
    r"|[\w-]+: .*<\S+@\S+>|\(cherry picked from .*|see merge request .*|[-_=*]{4,}|#? ?conflicts:|#\t.*"
    r"|(\W+ )?generated (with|by) \[.*\]\(.*\)",
    re.IGNORECASE,
)
_MERGE_SUBJECT = re.compile(r"Merged? (pull request|branch|remote-tracking branch|tag|commit|in|PR)\b(?!.*\d: ).*")
_NUMBER = r"(?:(?:[\w.-]+/[\w.-]+)?(?<!&)#\d+|\bGH-\d+|(?<!\w)!\d+|\b(?:PR|pull request|issue) ?#?\d+)\b"
_LINK = r"<?https?://\S+/(?:pulls?|commits?|merge_requests|issues|compare|pull-requests)/[^\s)>]*[\w/]>?"
# A hash has digits and letters, which keeps out both "1000000" and "defaced".
_HASH = r"(?:\bcommit )?(?<![\w#.-])(?=[a-f]*\d)(?=\d*[a-f])(?!\d+e\d+\b)[0-9a-f]{7,64}(?![\w-]|\.\w)"
_VERB = r"\b(?:fix(?:e[sd]|ing)?|close[sd]?|resolve[sd]?|refs?|see(?: also)?|related to|addresses|part of)"
_REFERENCE = rf"(?:{_LINK}|{_NUMBER}|{_HASH})"
_REFERENCES = rf"(?:{_VERB}:?\s*)?{_REFERENCE}(?:(?:,| and|, and|;)?\s+(?:{_VERB}:?\s*)?{_REFERENCE})*"
_FOR_DETAILS = r"(?: for (?:more )?(?:details|context|info\w*|background))?"
_ONLY_REFERENCES = (
    re.compile(rf" ?[(\[]{_REFERENCES}[)\]]", re.IGNORECASE),
    re.compile(
        rf"(?:^[*-]? ?|(?<=[.!]) |[,;] ){_REFERENCES}{_FOR_DETAILS}(?:\.(?= )|\.?$)",
        re.IGNORECASE,
    ),
)
_IN_A_SENTENCE = re.compile(rf"(?: (?:in|from|by|of|for|since))? ?{_REFERENCE}", re.IGNORECASE)


def statement(message: str, merged: Sequence[str] = ()) -> str:
    """The message without trailers, hashes and PR numbers. A merge that says nothing uses the merged commits'."""
    lines = message.strip().splitlines()
    if lines and merged and _MERGE_SUBJECT.fullmatch(lines[0]):
        own = _clean(lines[1:])
        return own or "\n\n".join(dict.fromkeys(filter(None, map(statement, merged))))
    return _clean(lines)


def _clean(lines: Sequence[str]) -> str:
    kept = []
    for index, line in enumerate(lines):
        if index and _TRAILER.fullmatch(line.strip()) and not _is_prose(line):
            continue
        cleaned = line.rstrip()[:10_000]
        for pattern in (*_ONLY_REFERENCES, _IN_A_SENTENCE):
            cleaned = pattern.sub("", cleaned)
        if cleaned != line.rstrip():
            cleaned = re.sub(r"^[\s:,-]+|[\s:,]+$", "", cleaned)
        if cleaned or not line.strip():
            kept.append(cleaned)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def _is_prose(line: str) -> bool:
    """`Bug: 1234` is a trailer, and `Bug: the total is wrong` is not."""
    key, _, value = line.strip().partition(": ")
    return key.lower() in ("bug", "issue") and len(value.split()) > 2
