"""A statement cut into plain and marked pieces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from curation.models import Finding


@dataclass(frozen=True)
class Segment:
    text: str
    finding: Finding | None
    """The most serious of the findings that cover the text."""


def segments(statement: str, findings: Sequence[Finding]) -> list[Segment]:
    """Cut here and not in the browser, which counts an emoji as two characters. Findings may overlap."""
    edges = {0, len(statement)} | {min(at, len(statement)) for each in findings for at in (each.start, each.end)}
    worst_first = sorted(findings, key=lambda each: (each.dismissed_by_id is not None, each.severity != "leak"))
    return [
        Segment(statement[start:end], next((each for each in worst_first if each.start <= start < each.end), None))
        for start, end in pairwise(sorted(edges))
    ]
