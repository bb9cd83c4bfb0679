"""The language of a row's task. A row's own word is often its repository's, so the patch has the last say."""

import posixpath
import re
from collections import Counter

from harness import diffs
from harness.formats.published import Published
from harness.languages.registry import task_languages

_UNKNOWN = "other"
_SPELLINGS = {"js": "javascript", "ts": "typescript", "golang": "go", "py": "python", "c++": "cpp", "c#": "csharp"}
_FOREIGN = {
    **dict.fromkeys((".c", ".h"), "c"),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".hh", ".hpp"), "cpp"),
    ".cs": "csharp",
    ".dart": "dart",
    ".ex": "elixir",
    ".hs": "haskell",
    ".kt": "kotlin",
    ".php": "php",
    ".rb": "ruby",
    ".scala": "scala",
    ".swift": "swift",
}


def language_of(task: Published, stated: str) -> str:
    stated = _SPELLINGS.get(stated.lower(), stated.lower())
    stated = stated if re.fullmatch(r"[a-z]{1,16}", stated) else ""
    fix, tests = _languages(task.candidate.gold_patch), _languages(task.candidate.test_patch)
    runs_on_pytest = any(".py::" in test for test in task.claim.fail_to_pass)
    if stated in fix:
        return stated
    found = next(iter(fix or tests), None) or stated or ("python" if runs_on_pytest else _UNKNOWN)
    if found in ("c", "cpp") and runs_on_pytest:
        return "python"  # An extension module.
    return "cpp" if found == "c" and "cpp" in (*fix, *tests, stated) else found


def _languages(patch: bytes) -> list[str]:
    """That of the most files first."""
    names = _FOREIGN | {suffix: name for each in task_languages().values() for suffix, name in each.SUFFIXES.items()}
    paths = {file.path: None for file in diffs.parse(patch) if not file.path.endswith((".d.ts", ".d.mts", ".d.cts"))}
    counts = Counter(filter(None, (names.get(posixpath.splitext(path)[1]) for path in paths)))
    return [name for name, _ in counts.most_common()]
