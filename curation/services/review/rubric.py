"""What reviewers rate. A decision records the version, so reword a scale only by adding a version."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.errors import PatchmillError

FAULT = 2
"""From this rating on, the task has a fault that needs a reason."""


@dataclass(frozen=True)
class Scale:
    key: str
    title: str
    levels: tuple[str, str, str, str]


RUBRICS = {
    1: (
        Scale(
            "clarity",
            "Clarity",
            ("Says what is wanted", "Has gaps, but one sensible reading", "Can be read several ways", "Unusable"),
        ),
        Scale(
            "fairness",
            "Test fairness",
            ("Any right fix passes", "Only odd fixes fail", "Sensible fixes fail", "They test something else"),
        ),
        Scale("leak", "Leak", ("Gives nothing away", "Hints at the place", "Names the place", "Gives the fix")),
        Scale(
            "weak_tests",
            "Weak tests",
            ("Wrong fixes fail", "An edge case is missing", "A partial fix passes", "Almost anything passes"),
        ),
    )
}
VERSION = max(RUBRICS)
SCALES = RUBRICS[VERSION]


def checked(ratings: Mapping[str, int]) -> dict[str, int]:
    """A scale may be left unrated."""
    keys = [scale.key for scale in SCALES]
    for key, rating in ratings.items():
        if key not in keys:
            raise PatchmillError(f"The rubric has no scale {key!r}. Its scales are {', '.join(keys)}.")
        if rating not in range(4):
            raise PatchmillError(f"Rate {key} from 0, the best, to 3.")
    return {key: ratings[key] for key in keys if key in ratings}


def describe(ratings: Mapping[str, int]) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {rating}" for key, rating in ratings.items())
