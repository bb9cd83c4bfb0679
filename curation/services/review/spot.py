"""Spot review: people review a random sample, and the rest of the batch is accepted if the sample is sound."""

import secrets
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import F, QuerySet
from pydantic import BaseModel, ConfigDict, Field

from curation.errors import ConflictError
from curation.exclusion import writing
from curation.models import Decision, Repository, Revision, SpotMember, SpotReview, Task, User, Verdict
from curation.services import trail
from curation.services.review import bulk, rubric
from curation.services.review.decisions import require_curator
from curation.services.review.policy import Rules
from curation.services.review.queue import Scope
from harness.errors import PatchmillError
from harness.records import digest
from harness.statistics import smallest_sample, upper_bound
from harness.wording import count

Result = Literal["waiting", "sound", "rejected", "leaks", "faulted", "repaired", "unverified"]


class Draw(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repository: int | None = Field(default=None, ge=1, lt=2**63)
    language: str | None = Field(default=None, max_length=16)
    source: str | None = Field(default=None, max_length=16)
    size: int | None = Field(default=None, ge=1, le=5000, description="Default: the least that can pass the limit.")
    seed: int | None = Field(default=None, ge=0, lt=2**53, description="Default: a random one, which is recorded.")


@dataclass(frozen=True)
class Standing:
    sample: list[tuple[Task, Result]]
    judged: int
    faults: int
    rate: float | None
    bound: float
    """On the batch's fault rate, from the tasks judged so far."""
    overturned: bool
    """The batch was accepted, and the bound has passed the limit since."""
    refusal: str
    """Why the rest cannot be accepted now. Empty when it can."""


@writing()
def draw(wanted: Draw, curator: User) -> SpotReview:
    """The batch is the verified tasks, neither leaking nor thin, that nobody has decided on and no open one holds."""
    require_curator(curator)
    if wanted.repository and not Repository.objects.filter(pk=wanted.repository).exists():
        raise PatchmillError(f"There is no repository {wanted.repository}.")
    scope = Scope(**wanted.model_dump(exclude={"size", "seed"}))
    held = SpotMember.objects.filter(spot__state=SpotReview.State.OPEN).values("task")
    tasks = bulk.untouched(scope.tasks()).filter(verified=True, leaks=False, thin=False).exclude(pk__in=held)
    batch = list(tasks.values_list("public_id", "pk", "revision"))
    limit = Rules.now().policy.spot_limit
    least = smallest_sample(limit)
    size = wanted.size or least
    if size < least:
        raise PatchmillError(
            f"A sample of {size} cannot show a fault rate under {percent(limit)}. Draw {least} or more."
        )
    if len(batch) <= size:
        raise PatchmillError(
            f"The batch has {count(len(batch), 'task')} to review, and a sample takes {size}. "
            "Leaking and thin ones do not count until they are repaired. "
            "Review them all, choose a wider batch, or raise the limit in the policy."
        )
    seed = secrets.randbelow(10**9) if wanted.seed is None else wanted.seed
    # By hash and not by `random`, whose samples may change with the version of Python.
    batch.sort(key=lambda row: digest(str(seed), row[0]))
    spot = SpotReview.objects.create(
        repository_id=wanted.repository,
        language=wanted.language or "",
        source=wanted.source or "",
        seed=seed,
        batch_size=len(batch),
        limit=limit,
        created_by=curator,
    )
    SpotMember.objects.bulk_create(
        SpotMember(spot=spot, task_id=pk, revision_id=revision, sampled=place < size)
        for place, (_, pk, revision) in enumerate(batch)
    )
    trail.record(curator, "spot_review", f"drew {spot}: {size} of {len(batch):,} tasks, seed {seed}")
    return spot


def standing(spot: SpotReview) -> Standing:
    members = spot.members.filter(sampled__in=[True]).select_related("task__revision").order_by("task")
    patches = Revision.patch_fields("task__revision__")
    decided = Decision.objects.filter(revision__in=members.values("revision"), stands=True)
    ratings = decided.values_list("revision", "ratings")
    faulted = {revision for revision, rated in ratings if max(rated.values(), default=0) >= rubric.FAULT}
    sample = [(member.task, _result(member, faulted)) for member in members.defer(*patches)]
    results = [result for _, result in sample]
    judged = len(results) - results.count("waiting")
    faults = judged - results.count("sound")
    best_bound = upper_bound(faults, len(sample))
    overturned = spot.state == SpotReview.State.ACCEPTED and best_bound >= spot.limit
    if overturned:
        refusal = "Its sample has shown faults since. Exports leave out what it accepted: close it to review those."
    elif spot.state != SpotReview.State.OPEN:
        refusal = f"It is {spot.state} already."
    elif best_bound >= spot.limit:
        refusal = (
            f"With {count(faults, 'fault')}, the bound cannot come under {percent(spot.limit)}. "
            "Close this spot review, and review or repair the batch."
        )
    elif judged < len(sample):
        # Stopping as soon as the bound looks good would make it untrue.
        refusal = f"The sample has {count(len(sample) - judged, 'task')} left to review."
    else:
        refusal = ""
    rate = faults / judged if judged else None
    return Standing(sample, judged, faults, rate, upper_bound(faults, judged), overturned, refusal)


def report(spot: SpotReview) -> dict[str, Any]:
    """For the API and the command line."""
    found = standing(spot)
    own = ("id", "repository_id", "language", "source", "seed", "batch_size", "limit", "state", "accepted")
    return {
        **{name: getattr(spot, name) for name in own},
        **{name: getattr(found, name) for name in ("judged", "faults", "rate", "bound", "overturned", "refusal")},
        "created_at": spot.created_at.isoformat(),
        "sample": {task.public_id: result for task, result in found.sample},
    }


def _result(member: SpotMember, faulted: set[int]) -> Result:
    """A task that had to be repaired is a fault: those of the batch that nobody sees are not repaired."""
    task = member.task
    if not task.verified:
        return "unverified"
    if task.revision_id != member.revision_id:
        return "repaired"
    if task.review == Task.Review.REJECTED:
        return "rejected"
    if task.basis not in (Task.Basis.REVIEW, Task.Basis.ADJUDICATION):
        return "waiting"
    if task.leaks:
        return "leaks"
    return "faulted" if task.basis == Task.Basis.REVIEW and member.revision_id in faulted else "sound"


@writing()
def accept_rest(spot: SpotReview, curator: User) -> None:
    """Passes over the tasks that have been edited, marked as leaking or decided on since the draw."""
    require_curator(curator)
    _reread_or_refuse(spot)
    found = standing(spot)
    if found.refusal:
        raise PatchmillError(found.refusal)
    unchanged = spot.members.filter(sampled=False, revision=F("task__revision")).values("task")
    reason = f"Spot review {spot.pk}: {count(found.faults, 'fault')} in {found.judged}, at most {percent(found.bound)}"
    rest = Task.objects.filter(pk__in=unchanged, leaks=False)
    spot.accepted = bulk.settle_unseen(rest, curator, Verdict.ACCEPT, reason, Task.Basis.SPOT)
    spot.state = SpotReview.State.ACCEPTED
    spot.save()
    trail.record(curator, "spot_review", f"accepted {count(spot.accepted, 'task')} unseen. {reason}")


@writing()
def abandon(spot: SpotReview, curator: User) -> None:
    """What it accepted unseen, if anything, goes back in the queue."""
    require_curator(curator)
    _reread_or_refuse(spot, SpotReview.State.ACCEPTED)
    if spot.state == SpotReview.State.ACCEPTED:
        bulk.reopen(_accepted_by(spot), curator)
    spot.state = SpotReview.State.ABANDONED
    spot.save()
    trail.record(curator, "spot_review", f"abandoned {spot}, at {count(standing(spot).faults, 'fault')}")


def overturned_tasks() -> set[int]:
    """Those accepted unseen on a sample that no longer bears it out."""
    accepted = SpotReview.objects.filter(state=SpotReview.State.ACCEPTED)
    failed = (spot for spot in accepted if standing(spot).overturned)
    return {pk for spot in failed for pk in _accepted_by(spot).values_list("pk", flat=True)}


def _accepted_by(spot: SpotReview) -> QuerySet[Task]:
    """A task that was reopened may have been drawn again, and then belongs to the later batch."""
    later = SpotMember.objects.filter(spot__gt=spot.pk, spot__state=SpotReview.State.ACCEPTED).values("task")
    return Task.objects.filter(basis=Task.Basis.SPOT, pk__in=spot.members.values("task")).exclude(pk__in=later)


def _reread_or_refuse(spot: SpotReview, *also: str) -> None:
    spot.refresh_from_db()
    if spot.state not in (SpotReview.State.OPEN, *also):
        raise ConflictError(f"Spot review {spot.pk} is {spot.state} already.")


def percent(share: float) -> str:
    return f"{share * 100:.3g}%"
