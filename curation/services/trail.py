"""The audit trail: who did what, and when."""

from typing import Literal, get_args

from django.db.models import Q, QuerySet
from pydantic import BaseModel, Field

from curation.models import Event, Task, User
from curation.services.review.policy import Rules
from harness.records import printable

Opinion = Literal[
    "decided",
    "withdrew",
    "skipped",
    "marked",
    "unmarked",
    "ruled",
    "adjudicated",
    "settled",
    "set_known_answer",
    "suspect",
]
"""What a blind reviewer must not learn of a colleague."""
Action = Literal[
    Opinion,
    "edited",
    "judged",
    "spot_review",
    "policy",
    "account",
    "token",
    "invitation",
    "repository",
    "recipe",
    "quarantine",
    "release",
    "run",
]


class TrailFilter(BaseModel):
    actor: str | None = Field(default=None, max_length=150)
    action: Action | None = None
    task: str | None = Field(default=None, max_length=80)


def record(actor: User | None, action: Action, detail: str, task: Task | None = None) -> None:
    """Call it in the transaction that makes the change."""
    Event.objects.create(actor=actor, action=action, detail=printable(detail), task=task)


def events(viewer: User, wanted: TrailFilter) -> QuerySet[Event]:
    """Newest first. Reviewers see what was done to tasks, and curators the rest too."""
    names = {"actor__name": wanted.actor, "action": wanted.action, "task__public_id": wanted.task}
    found = Event.objects.filter(**{name: value for name, value in names.items() if value})
    sealed = Q(task__isnull=False) & Rules.now().sealed(viewer, "task__")
    found = found.filter(Q(actor=viewer) | ~Q(action__in=get_args(Opinion)) | ~sealed)
    if not viewer.may_curate:
        found = found.exclude(task=None).exclude(action="set_known_answer")
    return found.select_related("actor", "task").order_by("-pk")
