"""What `mine`, `inject` and `verify` report of each candidate."""

from dataclasses import dataclass

from curation.models import Attempt, Commit
from harness.records import Evidence


@dataclass(frozen=True)
class Result:
    commit: str
    """The fixing commit or, of a synthetic task, the base."""
    subject: str
    outcome: str
    reason: str | None
    detail: str
    id: str | None = None
    language: str | None = None
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    dragged_down: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    leaks: bool = False
    thin: bool = False
    repair: str = ""
    """What `--draft` did with the statement."""
    statement: str = ""
    """What became of the statement that an issue or a file gave for an existing task, and warnings about it."""
    stored: bool = False
    """True when it is reported from an earlier run."""
    kind: str = ""
    """Of a synthetic task: the kind of edit."""
    cause: str = ""
    """Of a synthetic candidate that was dropped: finer than `reason`."""


def result_of(row: Commit | Attempt, *, stored: bool = False) -> Result:
    evidence = row.verification.evidence if row.verification else Evidence()
    commit, kind, cause = (row.sha, "", "") if isinstance(row, Commit) else (row.base_commit, row.kind, row.cause)
    return Result(
        commit=commit,
        subject=row.subject,
        outcome=row.outcome,
        reason=row.reason or None,
        detail=row.detail,
        id=row.task.public_id if row.task else None,
        language=row.language or None,
        fail_to_pass=evidence.fail_to_pass,
        pass_to_pass=evidence.pass_to_pass,
        flaky=evidence.flaky,
        dragged_down=evidence.dragged_down,
        broken=evidence.broken,
        labels=evidence.labels,
        leaks=bool(row.task and row.task.leaks),
        thin=bool(row.task and row.task.thin),
        stored=stored,
        kind=kind,
        cause=cause,
    )
