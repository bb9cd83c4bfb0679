"""Storing injected bugs and removed features, and making tasks of those that verify."""

from collections.abc import Sequence
from dataclasses import dataclass

from curation.exclusion import writing
from curation.models import Attempt, Repository, Revision, Task
from curation.services.results import Result, result_of
from curation.services.tasks import create_task
from curation.services.verifications import Unsaved
from harness.records import Candidate, Finding, Outcome, Reason, printable


@dataclass(frozen=True)
class Proof:
    """A candidate that went through the contract, whatever came of it."""

    candidate: Candidate
    change_hash: str
    found: Unsaved
    findings: Sequence[Finding] = ()
    statement_origin: str = Revision.Origin.TESTS


def stored(repository: Repository, method: Attempt.Method, key: str, conditions: str) -> Attempt | None:
    """An earlier try that still holds: it made a task, or nothing that could change its result has changed."""
    row = repository.attempts.select_related("task", "verification").filter(method=method, key=key).first()
    return row if row and (row.task or row.conditions == conditions) else None


@writing()
def save(row: Attempt, proof: Proof | None = None) -> Result:
    """Stores an unsaved row in place of an earlier try. A `reason` that is set overrules the proof's."""
    rows = row.repository.attempts.filter(method=row.method, key=row.key)
    if earlier := rows.first():
        if earlier.task:  # Another process got here first.
            return result_of(earlier, stored=True)
        row.pk = earlier.pk
    assert proof or row.reason, "Only the contract verifies a candidate."
    if proof:
        row.verification = verification = proof.found.save(row.repository)
        if not row.reason:
            row.reason, row.detail = verification.reason, row.detail or verification.detail
    if proof and not row.reason:
        if twin := Task.objects.filter(repository=row.repository, change_hash=proof.change_hash).first():
            row.reason, row.cause = Reason.DUPLICATE.value, "same_change"
            row.detail = f"It makes the same change as {twin}."
        else:
            made = (proof.candidate, proof.change_hash, verification, proof.findings)
            row.task = create_task(row.repository, *made, row.method, proof.statement_origin, source="synthetic")
    row.outcome = (Reason(row.reason).outcome if row.reason else Outcome.VERIFIED).value
    row.subject, row.detail = printable(row.subject)[:500], printable(row.detail)
    row.save()
    return result_of(row)
