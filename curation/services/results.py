"""What `mine`, `inject` and `verify` report of each candidate."""

from dataclasses import dataclass, replace
from typing import Any

from curation.models import Attempt, Commit, Task, Verification
from curation.services.datasets.comparing import Compared
from harness.records import Evidence

NOT_AT_HAND = "not_at_hand"
"""The `cause` for an imported task that `verify` passed over, as nothing asked it to clone the repository."""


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
    """Of a synthetic candidate that was dropped: finer than `reason`. See also NOT_AT_HAND."""


@dataclass(frozen=True)
class RowResult(Result):
    """Of a task that is in a dataset."""

    source_id: str = ""
    mended: tuple[str, ...] = ()
    """What had to be changed in the row's code, in words."""
    comparison: dict[str, Any] | None = None


def result_of(row: Commit | Attempt, *, stored: bool = False) -> Result:
    evidence = row.verification.evidence if row.verification else Evidence()
    commit, kind, cause = (row.sha, "", "") if isinstance(row, Commit) else (row.base_commit, row.kind, row.cause)
    result = _result(commit, row.subject, row.language, row, evidence, row.task)
    return replace(result, stored=stored, kind=kind, cause=cause)


def result_of_import(task: Task, verification: Verification) -> Result:
    revision, evidence = task.current, verification.evidence if verification.pk else Evidence()
    subject = revision.statement.strip().partition("\n")[0].strip()[:500]
    return _result(revision.fix_commit or revision.base_commit, subject, task.language, verification, evidence, task)


def with_row(result: Result, compared: Compared, mended: tuple[str, ...]) -> RowResult:
    return RowResult(**vars(result), source_id=compared.entry.source_id, mended=mended, comparison=compared.as_json())


def _result(
    commit: str,
    subject: str,
    language: str,
    verdict: Commit | Attempt | Verification,
    evidence: Evidence,
    task: Task | None,
) -> Result:
    return Result(
        commit=commit,
        subject=subject,
        outcome=verdict.outcome,
        reason=verdict.reason or None,
        detail=verdict.detail,
        id=task.public_id if task else None,
        language=language or None,
        fail_to_pass=evidence.fail_to_pass,
        pass_to_pass=evidence.pass_to_pass,
        flaky=evidence.flaky,
        dragged_down=evidence.dragged_down,
        broken=evidence.broken,
        labels=evidence.labels,
        leaks=bool(task and task.leaks),
        thin=bool(task and task.thin),
    )
