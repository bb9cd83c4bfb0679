"""The reports as plain records, which the API and `--json` both give."""

from dataclasses import dataclass
from datetime import datetime

from curation.models import Commit, FlakyTest, Investigation
from curation.services.flaky import reports
from curation.services.flaky.reports import Sighting, Summary
from harness.flaky.records import Tally

MOST_LISTED = 100


@dataclass(frozen=True)
class Place:
    commit: str
    subject: str
    task: str | None


@dataclass(frozen=True)
class RunResult:
    id: int
    side: str
    status: str


@dataclass(frozen=True)
class Try:
    verification: int
    at: datetime
    place: Place | None
    outcome: str
    reason: str | None
    flipped: bool
    runs: list[RunResult]


@dataclass(frozen=True)
class Inquiry:
    id: int
    test: str
    commit: str
    side: str
    job: int | None
    cause: str
    cause_title: str
    evidence: tuple[str, ...]
    conditions: tuple[Tally, ...]
    out_of_time: bool
    seconds: float


@dataclass(frozen=True)
class Detail(Summary):
    """The lists hold the latest 100."""

    quarantine_reason: str
    costs: list[Place]
    fail_to_pass_in: list[Place]
    """Where no quarantine applies."""
    history: list[Try]
    investigations: list[int]


def detail(test: FlakyTest) -> Detail:
    quarantine = reports.quarantine_of(test)
    return Detail(
        **vars(reports.summary_of(test)),
        quarantine_reason=quarantine.reason if quarantine else "",
        costs=list(map(_place, reports.commits_with(test, blamed=True)[:MOST_LISTED])),
        fail_to_pass_in=list(map(_place, reports.commits_with(test, repaired=True)[:MOST_LISTED])),
        history=list(map(_try, reports.sightings(test, list(reports.observations(test)[:MOST_LISTED])))),
        investigations=list(reports.investigations(test).values_list("pk", flat=True)[:MOST_LISTED]),
    )


def inquiry(row: Investigation) -> Inquiry:
    found = row.diagnosis
    return Inquiry(
        id=row.pk,
        test=row.test.test,
        commit=row.commit.sha,
        side=row.side,
        job=row.job_id,
        cause=row.cause,
        cause_title=row.title,
        evidence=found.evidence,
        conditions=found.tallies,
        out_of_time=found.out_of_time,
        seconds=found.seconds,
    )


def _place(commit: Commit) -> Place:
    return Place(commit.sha, commit.subject, commit.task.public_id if commit.task else None)


def _try(sighting: Sighting) -> Try:
    seen, verification = sighting.observation, sighting.observation.verification
    return Try(
        verification=verification.pk,
        at=verification.created_at,
        place=_place(sighting.commit) if sighting.commit else None,
        outcome=verification.outcome,
        reason=verification.reason or None,
        flipped=bool(seen.flips),
        runs=[RunResult(**run) for run in seen.runs],
    )
