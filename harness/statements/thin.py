"""Does a statement say enough for a solver? The rules are for English; other text is judged by its length."""

import re

_FEWEST_WORDS = 6
_FEWEST_WITH_EXAMPLE = 4
_PLENTY = 30
_LONGEST = 20_000

_MERGE = re.compile(r"^Merged? (?:pull request|PR|(?:remote-tracking )?branch|tag|commit|[0-9a-f]{7,40})\b.*", re.M)
_TRAILER = re.compile(r"^(?:[\w-]+-by|change-id|git-svn-id|cc):.*|^\(cherry picked from.*", re.I | re.M)
_REFERENCE = re.compile(
    r"""(?:\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see)(?:\ for)?:?\ )?(?:\b(?:issue|bug|pr):?\ ?)?
    [(\[]?(?:https?://\S+|(?<![\w/.-])(?:[\w.-]+/[\w.-]+)?\#\d+|(?<=[a-z])\#\d+|\bgh-\d+|\bissue\ ?\d+
    |(?-i:\b(?!UTF|ISO|RFC|SHA|UTC|GMT|IEEE)[A-Z]{2,10}-\d+\b)|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b)[)\]]?""",
    re.I | re.X,
)
_LABEL = re.compile(
    r"^(?:[*-] )?(?:(?:fix|feat|chore|refactor|perf|tests?|docs|style|build|ci)(?:\([^)\n]*\))?!?:|\[\w+\]) *",
    re.I | re.M,
)
# Scripts without spaces have about two characters to a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[^\W_][^\s\u3040-\u30ff\u4e00-\u9fff]*")
_EXAMPLE = re.compile(r"""\w\([^()\n]+\)|`[^`\n]*[^\w`\n][^`\n]*`|"[^"\n]+"|(?<!\w)'[^'\n]+'|\b\d""")
_BEHAVIOUR = re.compile(
    r"""\b(?:should|must|expect\w*|instead|rather|when\w*|if|unless|but|because|so\ that|now|no\ longer|not|never|only
    |always|cannot|can|\w+n['’]t|without|even|before|after|until|than|returns?|returned|returning|gives?|throw\w*
    |rais\w+|panic\w*|crash\w*|hang\w*|fail\w*|errors?|\w*exception|overflow\w*|wrong\w*|incorrect\w*|invalid|empty
    |missing|(?:dis)?allow\w*|accept\w*|reject\w*|ignor\w+|treat\w*|preserv\w+|keeps?|prevent\w*|support\w*|respect\w*
    |prints?|shows?|los[et]s?|drops?|breaks?|becomes?|twice|is|are)\b""",
    re.I | re.X,
)
_CHORE = re.compile(
    r"""(?:\w+\ )?(?:refactor|clean|tidy|bump|migrat|upgrad|renam|simplif|reformat|lint|wip\b|typo|revert|rewrit)
    |.*\b(?:tests?|testing|docs?|readme|coverage|review|comments?\ from|dependenc\w+|benchmarks?)\b""",
    re.I | re.X,
)


def thinness(statement: str) -> str:
    """Why the statement says too little, in one sentence. Empty if it says enough."""
    statement = statement[:_LONGEST]
    if not statement.strip():
        return "It is empty."
    lines = substance(statement)
    text = "\n".join(lines)
    words = _WORD.findall(text)
    if len(words) < 3 and _MERGE.search(statement):
        return "It is only a merge line."
    if len(words) < 3 and _REFERENCE.search(statement):
        return "It only refers to an issue, which a solver cannot open."
    if len(words) < (_FEWEST_WITH_EXAMPLE if _EXAMPLE.search(text) else _FEWEST_WORDS):
        return "It is too short to describe a behaviour."
    if 2 * sum(word.isascii() for word in words) < len(words):
        return ""
    telling = [line for line in lines if not is_chore(line)]
    if not telling and len(words) < _PLENTY and not re.search(r"\b(?:should|when|instead)\b", text):
        return "It describes upkeep of the code or its tests, not a behaviour."
    if len(_WORD.findall("\n".join(telling))) < _PLENTY and not _BEHAVIOUR.search("\n".join(telling or lines)):
        return "It says what was changed, but not what happens or should happen."
    return ""


def substance(statement: str) -> list[str]:
    """The distinct lines, without merge lines, trailers, labels such as `fix:` and references to elsewhere."""
    text = statement[:_LONGEST]
    for noise in (_MERGE, _TRAILER, _LABEL, _REFERENCE):
        text = noise.sub("", text)
    lines = (" ".join(line.split()).lstrip("*:,- ").rstrip(":, ") for line in text.splitlines())
    return list({line.lower(): line for line in lines if _WORD.search(line)}.values())


def is_chore(line: str) -> bool:
    return bool(_CHORE.match(line))
