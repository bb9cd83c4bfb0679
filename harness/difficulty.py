"""How hard a task is: by the shape of its fix, until enough patches have been scored."""

from dataclasses import dataclass
from typing import Literal

from harness import diffs
from harness.languages.syntax import family_of

Level = Literal["easy", "medium", "hard"]
FEWEST_ANSWERS = 3


@dataclass(frozen=True)
class Spread:
    lines: int
    files: int
    places: int


def code_changes(patch: bytes) -> list[diffs.FileDiff]:
    """Without the changelog and the docs, unless the patch changes no code at all."""
    files = diffs.parse(patch)
    return [file for file in files if family_of(file.path)] or files


def spread_of(gold_patch: bytes) -> Spread:
    files = code_changes(gold_patch)
    written = [
        [lines for edit in diffs.edits(file) if (lines := sum(bool(line.text.strip()) for line in edit.lines))]
        for file in files
    ]
    return Spread(sum(map(sum, written)), len({file.path for file in files}), sum(map(len, written)))


def level(spread: Spread, resolved: int = 0, answers: int = 0) -> Level:
    if answers >= FEWEST_ANSWERS:
        return "easy" if 3 * resolved >= 2 * answers else "medium" if 3 * resolved >= answers else "hard"
    if spread.files >= 3 or spread.lines > 100 or spread.places > 8:
        return "hard"
    return "easy" if spread.files <= 1 and spread.places <= 1 and spread.lines <= 6 else "medium"
