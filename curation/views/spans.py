"""A statement cut into plain and marked pieces. That is done here, as a browser counts an emoji as two characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from curation.models import Finding
from curation.services.leaks.seen import Seen
from curation.services.statements import Proposal

_WORST_FIRST = ("leak", "hint", "dismissed")


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    tone: str
    title: str


@dataclass(frozen=True)
class Segment:
    start: int
    text: str
    span: Span | None
    """The most serious of those that cover the text."""


def of_task(statement: str, findings: Sequence[Seen]) -> list[Segment]:
    spans = [
        Span(each.finding.start, each.finding.end, tone(each), each.finding.evidence)
        for each in findings
        if each.finding.target == Finding.Target.STATEMENT and not each.finding.orphaned
    ]
    return _segments(statement, spans)


def of_proposal(proposal: Proposal) -> list[Segment]:
    return _segments(proposal.statement, [Span(f.start, f.end, f.severity, f.evidence) for f in proposal.findings])


def tone(seen: Seen) -> str:
    return "dismissed" if seen.state == Finding.State.DISMISSED else seen.severity


def _segments(statement: str, spans: Sequence[Span]) -> list[Segment]:
    edges = {0, len(statement)} | {min(at, len(statement)) for each in spans for at in (each.start, each.end)}
    worst_first = sorted(spans, key=lambda each: _WORST_FIRST.index(each.tone))
    return [
        Segment(
            start, statement[start:end], next((each for each in worst_first if each.start <= start < each.end), None)
        )
        for start, end in pairwise(sorted(edges))
    ]
