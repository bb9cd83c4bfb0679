"""The recipes that have worked on a repository."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from curation.models import Repository
from curation.services.tasks import setup_of
from harness.builder.amendments import Amendment
from harness.builder.records import Session
from harness.records import Recipe


@dataclass(frozen=True)
class Remembered:
    """What the agents wrote for a commit that then verified."""

    date: datetime
    component: str
    amendment: Amendment
    recipe: Recipe

    @classmethod
    def of(cls, date: datetime, session: Session) -> "Remembered":
        assert session.recipe is not None
        return cls(date, session.component, Amendment.model_validate(session.amendment), session.recipe)


def remembered(repository: Repository) -> list[Remembered]:
    return [
        Remembered.of(row.committed_at, row.record) for row in repository.builder_sessions.filter(ending="verified")
    ]


def closest(memory: Iterable[Remembered], date: datetime) -> Remembered | None:
    return min(memory, key=lambda each: abs(each.date - date), default=None)


def nearest(repository: Repository, date: datetime) -> Recipe | None:
    """Of those that the agents made."""
    found = closest(remembered(repository), date)
    return found.recipe if found else None


def nearest_verified(repository: Repository, date: datetime) -> Recipe | None:
    """Of any task, whoever made it."""
    rows = repository.commits.filter(task__verified=True).select_related("task__verification__environment")
    around = (
        rows.filter(committed_at__lte=date).order_by("committed_at").last(),
        rows.filter(committed_at__gt=date).order_by("committed_at").first(),
    )
    row = min(filter(None, around), key=lambda each: abs(each.committed_at - date), default=None)
    return setup_of(row.task).recipe if row and row.task else None
