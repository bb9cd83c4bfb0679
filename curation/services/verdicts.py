"""Making a new verification a task's own."""

from curation.exclusion import writing
from curation.models import Attempt, Commit, Task, Verification
from curation.services import audits
from curation.services.releases import decay
from curation.services.results import Result, result_of, result_of_import
from curation.services.review.settling import reread
from curation.services.tasks import setup_of
from curation.services.verifications import Unsaved
from harness.records import Outcome, Reason


@writing()
def record(task: Task, found: Unsaved) -> Result:
    started_from = task.verification_id
    reread(task)
    if task.verification_id != started_from and _would_undo(found, task):
        reason, detail = Reason.NO_RESULTS, "Another job judged the task meanwhile, and that stands. Verify it again."
        found.row.outcome, found.row.reason, found.row.detail = reason.outcome.value, reason.value, detail
    verification = found.save(task.repository)
    decay.note(task, verification)
    if verification.outcome != Outcome.ERROR:
        adopt(task, verification)
    row = _row_with(task, verification)
    return result_of(row) if row else result_of_import(task, verification)


def _would_undo(found: Unsaved, task: Task) -> bool:
    """Whether a pass that was planned before the task's latest verdict would replace one that it does not repeat."""
    if found.row.outcome != Outcome.VERIFIED or task.verification is None:
        return False
    same_tests = found.row.evidence.targets == task.verification.evidence.targets
    return not (task.verified and same_tests and found.setup == setup_of(task))


def adopt(task: Task, verification: Verification) -> None:
    """Makes a stored verdict the task's own. Call it inside a transaction."""
    if row := _row_with(task, verification):
        row.save()
    task.verification, task.verified, task.untried = verification, verification.outcome == Outcome.VERIFIED, False
    task.save(update_fields=["verification", "verified", "untried"])
    audits.settle(task)


def _row_with(task: Task, verification: Verification) -> Commit | Attempt | None:
    """What made the task, with the result set on it and not saved. An imported task has neither."""
    row: Commit | Attempt | None = getattr(task, "commit", None) or getattr(task, "attempt", None)
    if row:
        row.verification = verification
        row.outcome, row.reason, row.detail = verification.outcome, verification.reason, verification.detail
    return row
