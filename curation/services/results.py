"""What `mine` and `verify` report of each commit."""

from dataclasses import dataclass

from curation.models import Commit
from harness.records import Evidence


@dataclass(frozen=True)
class Result:
    commit: str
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
    """True when it is reported from an earlier mining."""


def result_of(commit: Commit, *, stored: bool = False) -> Result:
    evidence = commit.verification.evidence if commit.verification else Evidence()
    return Result(
        commit=commit.sha,
        subject=commit.subject,
        outcome=commit.outcome,
        reason=commit.reason or None,
        detail=commit.detail,
        id=commit.task.public_id if commit.task else None,
        language=commit.language or None,
        fail_to_pass=evidence.fail_to_pass,
        pass_to_pass=evidence.pass_to_pass,
        flaky=evidence.flaky,
        dragged_down=evidence.dragged_down,
        broken=evidence.broken,
        labels=evidence.labels,
        leaks=bool(commit.task and commit.task.leaks),
        thin=bool(commit.task and commit.task.thin),
        stored=stored,
    )
