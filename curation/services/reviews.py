"""What reviewers say about a task, and the task's flags that follow from it."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from django.db import transaction

from curation.models import Decision, Finding, Task, User
from harness.errors import PatchmillError

LONGEST_REASON = 4000
_SAME_FINDING = ("kind", "severity", "text", "evidence")


@transaction.atomic
def decide(task: Task, reviewer: User, verdict: str, reason: str = "", *, revision: int | None = None) -> Decision:
    """Records the reviewer's verdict in place of their earlier one. `revision` is the number that they saw."""
    task.refresh_from_db()
    reason = reason.strip()
    if verdict not in Decision.Verdict.values:
        raise PatchmillError("The verdict must be accept or reject.")
    if revision not in (None, task.current.number):
        raise PatchmillError("The task has changed since you opened it. Load it again before you decide.")
    if verdict == Decision.Verdict.REJECT and not reason:
        raise PatchmillError("Give a reason for rejecting the task.")
    if verdict == Decision.Verdict.ACCEPT and not task.verified:
        raise PatchmillError("The task failed its last verification. Verify it again before you accept it.")
    if len(reason) > LONGEST_REASON:
        raise PatchmillError(f"The reason is too long. Keep it to {LONGEST_REASON:,} characters.")

    decision, _ = task.current.decisions.update_or_create(
        reviewer=reviewer, defaults={"verdict": verdict, "reason": reason}
    )
    rejected = task.current.decisions.filter(verdict=Decision.Verdict.REJECT).exists()
    task.review = Task.Review.REJECTED if rejected else Task.Review.ACCEPTED
    task.save(update_fields=["review"])
    return decision


@transaction.atomic
def set_dismissed(finding: Finding, reviewer: User, dismissed: bool) -> None:
    """Dismisses a finding as a false alarm, or restores it, wherever the statement repeats it."""
    finding.dismissed_by = reviewer if dismissed else None
    repeats = finding.revision.findings.filter(**{name: getattr(finding, name) for name in _SAME_FINDING})
    repeats.update(dismissed_by=finding.dismissed_by)
    leaks = finding.revision.findings.filter(severity="leak", dismissed_by=None).exists()
    Task.objects.filter(revision=finding.revision).update(leaks=leaks)


def group_repeats(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings that differ only in their place, and so are dismissed together."""
    groups = defaultdict(list)
    for finding in findings:
        groups[attrgetter(*_SAME_FINDING)(finding)].append(finding)
    return list(groups.values())


def next_pending(after: Task | None = None) -> Task | None:
    """The next verified task that nobody has decided on, starting over from the first at the end."""
    pending = Task.objects.filter(verified=True, review=Task.Review.PENDING).order_by("pk")
    if after is None:
        return pending.first()
    return pending.filter(pk__gt=after.pk).first() or pending.filter(pk__lt=after.pk).first()
