"""How many of a repository's commits reach each stage, and where the others were lost."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from curation.models import Commit, Entry, Repository, Task
from harness.errors import PatchmillError
from harness.records import NOT_CANDIDATES, Reason

JUDGED_BY_TESTS = (Reason.NO_FAIL_TO_PASS, Reason.BREAKS_TESTS, Reason.FLAKY)
NOT_RUN = tuple(reason for reason in Reason if reason not in NOT_CANDIDATES + JUDGED_BY_TESTS)
_VERIFIED = Q(task__verified=True)
_CLEAN = _VERIFIED & Q(task__leaks=False)

# Each stage's commits, and the keys of the ways to miss it.
_STAGES: dict[str, tuple[Q, tuple[str, ...]]] = {
    "commits": (Q(), ()),
    "candidates": (~Q(reason__in=NOT_CANDIDATES), NOT_CANDIDATES),
    "ran": (~Q(reason__in=NOT_CANDIDATES + NOT_RUN), NOT_RUN),
    "verified": (_VERIFIED, JUDGED_BY_TESTS),
    "clean": (_CLEAN, ("leaks",)),
    "accepted": (_CLEAN & Q(task__review=Task.Review.ACCEPTED), ("pending", "disputed", "rejected_in_review")),
}
_LOSSES: dict[str, Q] = {reason.value: Q(reason=reason) for reason in Reason} | {
    "leaks": _VERIFIED & Q(task__leaks=True),
    "pending": _CLEAN & Q(task__review=Task.Review.PENDING),
    "disputed": _CLEAN & Q(task__review=Task.Review.DISPUTED),
    "rejected_in_review": _CLEAN & Q(task__review=Task.Review.REJECTED),
}
_SELECTIONS = {key: selection for key, (selection, _) in _STAGES.items()} | _LOSSES


@dataclass(frozen=True)
class Loss:
    key: str
    count: int


@dataclass(frozen=True)
class Stage:
    key: str
    count: int
    losses: tuple[Loss, ...]
    """Commits that reached the stage before, but not this one."""


def stages(repository: Repository) -> tuple[Stage, ...]:
    counts = repository.commits.aggregate(
        **{key: Count("pk", filter=selection) for key, selection in _SELECTIONS.items()}
    )
    return tuple(
        Stage(key, counts[key], tuple(Loss(str(loss), counts[loss]) for loss in losses if counts[loss]))
        for key, (_, losses) in _STAGES.items()
    )


def imported_tasks(repository: Repository) -> int:
    return Entry.objects.filter(outcome=Entry.Outcome.IMPORTED, task__repository=repository).count()


def commits(repository: Repository, show: str = "commits") -> QuerySet[Commit]:
    """The commits that a stage's or a loss's key counts, newest first."""
    if show not in _SELECTIONS:
        raise PatchmillError(f"Commits cannot be filtered by {show!r}. Choose one of {', '.join(_SELECTIONS)}.")
    return repository.commits.filter(_SELECTIONS[show]).select_related("task").order_by("-committed_at", "pk")
