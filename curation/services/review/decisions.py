"""Giving, changing and taking back a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass

from curation.errors import ConflictError, NotAllowedError
from curation.exclusion import writing
from curation.models import Decision, Lease, Settlement, Task, Unfinished, User, Verdict
from curation.services import trail
from curation.services.leaks.seen import findings_of
from curation.services.review import rubric
from curation.services.review.policy import Rules
from curation.services.review.settling import reread, settle
from curation.services.texts import typed
from harness.errors import PatchmillError


@dataclass(frozen=True)
class Opinions:
    """What one viewer may know of a task's review."""

    sealed: bool
    own: Decision | None
    current: list[Decision]
    stale: list[Decision]
    """Those on earlier revisions."""
    settlement: Settlement | None


def opinions(task: Task, viewer: User) -> Opinions:
    found = Decision.objects.filter(revision__task=task, stands=True).select_related("reviewer", "revision")
    sealed = Rules.now().is_sealed(task, viewer)
    seen = list((found.filter(reviewer=viewer) if sealed else found).order_by("pk"))
    current = [each for each in seen if each.revision_id == task.revision_id]
    settlements = Settlement.objects.filter(revision=task.revision_id).select_related("curator").order_by("pk")
    return Opinions(
        sealed=sealed,
        own=next((each for each in current if each.reviewer_id == viewer.pk), None),
        current=current,
        stale=[each for each in seen if each.revision_id != task.revision_id],
        settlement=None if sealed else settlements.last(),
    )


@writing()
def decide(
    task: Task,
    reviewer: User,
    verdict: str,
    reason: str = "",
    ratings: Mapping[str, int] | None = None,
    *,
    revision: int | None = None,
    replaces: int | None = None,
) -> Decision:
    """Takes the place of the reviewer's earlier one.

    `revision` is the number that they saw, and `replaces` the id of their decision then, or 0 if they had none.
    """
    reread(task, revision)
    earlier = task.current.decisions.filter(reviewer=reviewer, stands=True).first()
    if earlier and replaces not in (None, earlier.pk):
        raise ConflictError(f"You {earlier.verdict}ed this task since this page was loaded. Load it again.")
    reason, rated = typed(reason), rubric.checked(ratings or {})
    check_verdict(verdict, task)
    if verdict == Verdict.REJECT and not reason:
        raise PatchmillError("Give a reason for rejecting the task.")
    if max(rated.values(), default=0) >= rubric.FAULT and not reason:
        raise PatchmillError(f"Give a reason for a rating of {rubric.FAULT} or more.")
    rules = Rules.now()
    if verdict == Verdict.ACCEPT and rated.get("leak", 0) >= rubric.FAULT:
        _require_a_marked_leak(task, reviewer, rules)
    _retire(task, reviewer)
    blind = rules.is_first_look(task, reviewer)
    decision = task.current.decisions.create(
        reviewer=reviewer, verdict=verdict, reason=reason, ratings=rated, rubric=rubric.VERSION, blind=blind
    )
    Unfinished.objects.filter(task=task, reviewer=reviewer).delete()
    Lease.objects.filter(task=task, reviewer=reviewer).delete()
    settle(task, rules)
    words = filter(None, (f"{verdict} on revision {task.current.number}", rubric.describe(rated), reason))
    trail.record(reviewer, "decided", "; ".join(words), task)
    return decision


def _require_a_marked_leak(task: Task, reviewer: User, rules: Rules) -> None:
    if not any(each.leaks for each in findings_of(task, reviewer, sealed=rules.is_sealed(task, reviewer))):
        raise PatchmillError("You rated it as leaking, yet it would be exported. Mark the leak first, or reject it.")


@writing()
def undo(task: Task, reviewer: User) -> None:
    """Takes back the reviewer's skip or decision. Its ratings and reason become their draft."""
    reread(task)
    if Unfinished.objects.filter(task=task, reviewer=reviewer, skipped=True).update(skipped=False):
        trail.record(reviewer, "withdrew", "skip", task)
        return
    decision = _retire(task, reviewer)
    if decision is None:
        raise PatchmillError(f"You have no decision or skip on this revision of {task} to undo.")
    draft = {"ratings": decision.ratings, "reason": decision.reason}
    Unfinished.objects.update_or_create(task=task, reviewer=reviewer, defaults=draft)
    settle(task)
    trail.record(reviewer, "withdrew", f"{decision.verdict} on revision {task.current.number}", task)


def _retire(task: Task, reviewer: User) -> Decision | None:
    decisions = task.current.decisions
    if decision := decisions.filter(reviewer=reviewer, stands=True).first():
        # A slip of the finger costs nothing while there is no other answer to have been swayed by.
        could_be_swayed = bool(task.known_answer) or decisions.exclude(reviewer=reviewer).exists()
        decision.stands, decision.blind = False, decision.blind and could_be_swayed
        decision.save(update_fields=["stands", "blind"])
    return decision


@writing()
def adjudicate(
    task: Task, curator: User, verdict: str, reason: str, *, revision: int | None = None, replaces: int | None = None
) -> Settlement:
    """Stands over every decision on this revision. `replaces` is the id of the adjudication that the curator saw."""
    require_curator(curator)
    reread(task, revision)
    check_verdict(verdict, task)
    seen = opinions(task, curator)
    if not (reason := typed(reason)):
        raise PatchmillError("Give the reason for your ruling, for the reviewers to learn from.")
    if task.known_answer or not seen.current:
        raise PatchmillError("You can see no decision to adjudicate on this task. Review it instead.")
    earlier = seen.settlement
    if earlier and earlier.basis == Task.Basis.ADJUDICATION and earlier.pk != replaces:
        raise ConflictError(f"{earlier.curator} has adjudicated this task already. Load it again to see how.")
    settlement = task.current.settlements.create(
        curator=curator, basis=Task.Basis.ADJUDICATION, verdict=verdict, reason=reason
    )
    settle(task)
    trail.record(curator, "adjudicated", f"{verdict} on revision {task.current.number}; {reason}", task)
    return settlement


def check_verdict(verdict: str, task: Task | None = None) -> None:
    if verdict not in Verdict.values:
        raise PatchmillError("The verdict must be accept or reject.")
    if verdict == Verdict.ACCEPT and task and not task.standing:
        raise PatchmillError("The task failed its last verification. Verify it again before you accept it.")


def require_curator(user: User, action: str = "do this") -> None:
    if not user.may_curate:
        raise NotAllowedError(f"Only curators and admins can {action}.")
