"""A task's state, from its decisions and findings. Every change to those ends here."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import Q

from curation.errors import ConflictError
from curation.models import Decision, Finding, Settlement, Task, Verdict
from curation.services.leaks.seen import gives_away
from curation.services.review import rubric
from curation.services.review.policy import Rules

REVIEW_OF: dict[str, str] = {Verdict.ACCEPT: Task.Review.ACCEPTED, Verdict.REJECT: Task.Review.REJECTED}


def reread(task: Task, revision: int | None = None) -> None:
    """Inside `writing`, the task then stays as read. `revision` is the number that the user saw."""
    task.refresh_from_db(from_queryset=Task.objects.select_related("revision"))
    if revision not in (None, task.current.number):
        raise ConflictError("The task has changed since you opened it. Load it again.")


def settle(task: Task, rules: Rules | None = None) -> None:
    rules = rules or Rules.now()
    decisions = list(Decision.objects.filter(revision=task.revision_id, stands=True))
    settlement = Settlement.objects.filter(revision=task.revision_id).order_by("pk").last()
    task.review, task.basis = _outcome(task, [each.verdict for each in decisions], settlement, rules)
    task.opinions = len(decisions)
    task.fault = _worst_scale(decisions) if task.review == Task.Review.REJECTED else ""
    findings = Finding.objects.filter(revision=task.revision_id, orphaned=False)
    if rules.is_blind(task):
        task.leaks = findings.filter(severity="leak").exclude(origin=Finding.Origin.PERSON).exists()
    else:
        task.leaks = any(gives_away(finding, finding.state) for finding in findings)
    task.save(update_fields=["review", "basis", "opinions", "fault", "leaks"])


def settle_open_tasks() -> None:
    """After a change to the policy or the team. What is accepted or rejected stays so."""
    rules = Rules.now()
    ruled_on = Finding.objects.exclude(state=Finding.State.OPEN).values("revision")
    begun = Q(opinions__gt=0) | Q(revision__in=ruled_on)
    for task in Task.objects.filter(begun, review__in=(Task.Review.PENDING, Task.Review.DISPUTED)):
        settle(task, rules)


def _outcome(task: Task, verdicts: Sequence[str], settlement: Settlement | None, rules: Rules) -> tuple[str, str]:
    if task.known_answer:
        return Task.Review.PENDING, ""
    if settlement and (settlement.basis == Task.Basis.ADJUDICATION or not verdicts):
        return REVIEW_OF[settlement.verdict], settlement.basis
    # A task that was open to all is not hidden again to wait for more reviews.
    is_open = settlement is not None or task.review != Task.Review.PENDING
    wanted = 1 if is_open and len(verdicts) >= task.opinions else rules.reviews_wanted(task)
    if len(verdicts) < wanted:
        return Task.Review.PENDING, ""
    (verdict, most), *others = Counter(verdicts).most_common()
    policy = rules.policy
    if others and policy.on_split == "worst":
        return Task.Review.REJECTED, Task.Basis.REVIEW
    if others and policy.extra_reviewer and len(verdicts) == wanted < rules.people:
        return Task.Review.PENDING, ""
    if others and (policy.on_split == "adjudicate" or most == others[0][1]):
        return Task.Review.DISPUTED, ""
    return REVIEW_OF[verdict], Task.Basis.REVIEW


def _worst_scale(decisions: Sequence[Decision]) -> str:
    """Of equals, the first in the rubric."""
    worst = {
        scale.key: max((each.ratings.get(scale.key, 0) for each in decisions), default=0) for scale in rubric.SCALES
    }
    key = max(worst, key=worst.__getitem__)
    return key if worst[key] >= rubric.FAULT else "other"
