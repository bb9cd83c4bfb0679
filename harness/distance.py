"""Whether a patch that resolves a task does so in quite another way than the fix. Then the tests may be too weak."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from harness import diffs
from harness.difficulty import code_changes

_NEAR_LINES = 30
_LEAST_LANDMARK = 20
_SMALLER, _LEAST_GOLD_LINES = 4, 8
_LEAST_SHARED_WORDS = 0.2


def far_from_gold(patch: bytes, gold_patch: bytes, undone: Collection[str] = ()) -> str:
    """Why, in words, or "". `undone` are the paths where the patch's edits did not count."""
    gold = code_changes(gold_patch)
    paths = {file.path for file in gold}
    files = [file for file in code_changes(patch) if file.path in paths or file.path not in undone]
    if not files:
        return ""
    shared = [file for file in files if file.path in paths]
    if not shared:
        return f"It changes {_named(file.path for file in files)}, and the fix changes {_named(paths)}."
    fixed = _places(gold)
    gaps = (abs(line - other) for path, line in _places(shared) for where, other in fixed if where == path)
    # A model's line numbers can be far out, and git places a hunk by its text.
    if (gap := min(gaps, default=0)) > _NEAR_LINES and _landmarks(shared).isdisjoint(_landmarks(gold)):
        return f"Its nearest change is {gap:,} lines from any of the fix's."
    # Agents leave scripts of their own behind.
    own, theirs = _changed([file for file in files if file.old_path or file in shared]), _changed(gold)
    if len(theirs) >= max(_LEAST_GOLD_LINES, _SMALLER * len(own)):
        return f"It changes {len(own):,} where the fix changes {len(theirs):,} lines."
    one, other = (set(re.findall(r"\w+", " ".join(lines))) for lines in (own, theirs))
    if len(one & other) < _LEAST_SHARED_WORDS * min(len(one), len(other)):
        return "Its changed lines have hardly a word in common with the fix's."
    return ""


def _places(files: Iterable[diffs.FileDiff]) -> set[tuple[str, int]]:
    """Old lines of each edit, close enough together to stand for it."""
    edits = ((file.path, edit.old_numbers) for file in files for edit in diffs.edits(file))
    return {(path, line) for path, lines in edits for line in (*lines[::_NEAR_LINES], lines[-1])}


def _landmarks(files: Iterable[diffs.FileDiff]) -> set[tuple[str, ...]]:
    """Each two neighbouring old lines, where they say more than a brace does."""
    hunks = ([line.text.strip() for line in hunk.lines if line.old_number] for file in files for hunk in file.hunks)
    return {pair for lines in hunks for pair in pairwise(lines) if len("".join(pair)) >= _LEAST_LANDMARK}


def _changed(files: Iterable[diffs.FileDiff]) -> list[str]:
    return [line.text for file in files for edit in diffs.edits(file) for line in edit.lines if line.text.strip()]


def _named(paths: Iterable[str]) -> str:
    first, *others = sorted(set(paths))
    return first + (f" and {len(others)} more" if others else "")
