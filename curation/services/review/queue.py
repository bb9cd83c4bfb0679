"""Which task a reviewer gets next. A lease only steers the queue: it never refuses or replaces a decision."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max, Model, QuerySet
from django.utils import timezone
from pydantic import BaseModel, Field

from curation.exclusion import writing
from curation.models import Decision, Lease, SpotMember, Task, Unfinished, User
from curation.services import trail
from curation.services.review import rubric
from curation.services.review.policy import Rules
from curation.services.review.settling import reread
from curation.services.texts import typed
from harness.errors import PatchmillError

LEASE = timedelta(minutes=5)
_GOLDEN_RATIO = 0.6180339887


class Scope(BaseModel):
    repository: int | None = Field(default=None, ge=1, lt=2**63)
    language: str | None = Field(default=None, max_length=16)
    source: str | None = Field(default=None, max_length=16)
    spot: int | None = Field(default=None, ge=1, lt=2**63, description="The sample of this spot review.")

    def tasks(self) -> QuerySet[Task]:
        found = Task.objects.filter(**self.model_dump(exclude_none=True, exclude={"spot"}))
        if self.spot:
            found = found.filter(pk__in=SpotMember.objects.filter(spot=self.spot, sampled=True).values("task"))
        return found


@dataclass(frozen=True)
class Hold:
    expires_at: datetime | None
    """None if the task does not wait for this reviewer, or others hold all its places."""
    others: list[str]
    """Those who hold them."""


@writing()
def take_next(reviewer: User, scope: Scope) -> Task | None:
    """Leases it. Asking again gives the same task until it is decided or skipped."""
    rules = Rules.now()
    leased = dict(Lease.objects.filter(expires_at__gt=timezone.now()).values_list("reviewer", "task"))
    own = leased.pop(reviewer.pk, None)
    taken = Counter(leased.values())
    for candidates in _in_order(reviewer, scope, rules, own):
        # Each lease fills at most one task, so one more than those is enough to find a free one.
        for task in candidates[: len(taken) + 1]:
            if taken[task.pk] < _places(task, rules):
                _lease(task, reviewer)
                return task
    return None


def _in_order(reviewer: User, scope: Scope, rules: Rules, leased: int | None) -> Iterator[QuerySet[Task]]:
    waiting = _waiting(reviewer, scope.tasks())
    if leased:
        yield waiting.filter(pk=leased)
    if known_answers().exists() and _calibration_is_due(reviewer, rules):
        yield _waiting(reviewer, Task.objects.filter(pk__in=known_answers().values("pk"))).order_by("pk")
    waiting = waiting.filter(known_answer="")
    # Each person starts somewhere else, so that order and tiredness do not strike the same tasks for all.
    last = Task.objects.aggregate(last=Max("pk"))["last"] or 0
    start = int((reviewer.pk - 1) * _GOLDEN_RATIO % 1 * last)
    # Untried imports come last, as a run may yet reject them.
    for verified in (True, False):
        # `verified=True` becomes a bare column in SQL, for which SQLite uses no index.
        alike = waiting.filter(verified__in=[verified])
        yield alike.filter(opinions__gt=0).order_by("opinions", "pk")
        yield alike.filter(opinions=0, pk__gt=start).order_by("pk")
        yield alike.filter(opinions=0, pk__lte=start).order_by("pk")


def known_answers() -> QuerySet[Task]:
    return Task.objects.exclude(known_answer="")


def _open(tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.filter(Task.STANDING, review=Task.Review.PENDING)


def _waiting(reviewer: User, tasks: QuerySet[Task]) -> QuerySet[Task]:
    decided = reviewer.decisions.filter(stands=True).values("revision")
    skipped = reviewer.unfinished.filter(skipped=True).values("task")
    return _open(tasks).exclude(revision__in=decided).exclude(pk__in=skipped)


def waiting_count(reviewer: User, scope: Scope) -> int:
    return _waiting(reviewer, scope.tasks()).filter(known_answer="").count()


def _calibration_is_due(reviewer: User, rules: Rules) -> bool:
    decided = Decision.objects.filter(reviewer=reviewer, stands=True)
    answered = decided.filter(revision__in=known_answers().values("revision")).count()
    every = rules.policy.calibration_every
    return answered < rules.policy.calibration_entry + (decided.count() // every if every else 0)


def _places(task: Task, rules: Rules) -> int:
    return rules.people if task.known_answer else max(1, rules.reviews_wanted(task) - task.opinions)


def _lease(task: Task, reviewer: User) -> datetime:
    until = timezone.now() + LEASE
    _put(Lease(reviewer=reviewer, task=task, expires_at=until), key=["reviewer"], changed=["task", "expires_at"])
    return until


def _put(row: Model, key: list[str], changed: list[str]) -> None:
    """One statement, where `update_or_create` makes up to six while every other writer waits."""
    type(row)._default_manager.bulk_create([row], update_conflicts=True, unique_fields=key, update_fields=changed)


@writing()
def hold(task: Task, reviewer: User) -> Hold:
    """Takes or renews the lease on a task that the reviewer has open."""
    reread(task)
    if not _waiting(reviewer, Task.objects.filter(pk=task.pk)).exists():
        return Hold(None, [])
    leases = task.leases.filter(expires_at__gt=timezone.now()).exclude(reviewer=reviewer)
    others = list(leases.values_list("reviewer__name", flat=True))
    return Hold(None, others) if len(others) >= _places(task, Rules.now()) else Hold(_lease(task, reviewer), [])


@writing()
def save_draft(task: Task, reviewer: User, ratings: Mapping[str, int], reason: str) -> None:
    """A page's last autosave can arrive after its verdict, which is then left alone."""
    reread(task)
    if not task.current.decisions.filter(reviewer=reviewer, stands=True).exists():
        draft = Unfinished(task=task, reviewer=reviewer, ratings=rubric.checked(ratings), reason=typed(reason))
        _put(draft, key=["reviewer", "task"], changed=["ratings", "reason", "saved_at"])


@writing()
def skip(task: Task, reviewer: User, reason: str) -> None:
    """The task goes to someone else."""
    reread(task)
    if not (reason := typed(reason)):
        raise PatchmillError("Give a reason for skipping the task.")
    if task.current.decisions.filter(reviewer=reviewer, stands=True).exists():
        raise PatchmillError("You have decided on this task. Undo that before you skip it.")
    Unfinished.objects.update_or_create(task=task, reviewer=reviewer, defaults={"reason": reason, "skipped": True})
    Lease.objects.filter(task=task, reviewer=reviewer).delete()
    trail.record(reviewer, "skipped", reason, task)


def unfinished(reviewer: User) -> QuerySet[Unfinished]:
    found = reviewer.unfinished.filter(task__review=Task.Review.PENDING)
    return found.select_related("task__revision").order_by("-saved_at")
