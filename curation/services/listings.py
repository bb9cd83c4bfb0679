"""The lists of tasks and jobs, filtered the same way for pages and the API."""

from typing import Literal

from django.db.models import Q, QuerySet
from pydantic import BaseModel, Field

from curation.models import Job, Task, User


class TaskFilter(BaseModel):
    repository: int | None = Field(default=None, ge=1, lt=2**63)
    environment: int | None = Field(default=None, ge=1, lt=2**63)
    language: str | None = None
    review: Literal["pending", "accepted", "rejected"] | None = None
    verified: bool | None = None
    leaks: bool | None = None
    q: str | None = Field(default=None, max_length=200, description="Text in the id or the statement.")


def tasks(wanted: TaskFilter) -> QuerySet[Task]:
    found = Task.objects.filter(**wanted.model_dump(exclude_none=True, exclude={"q", "environment"}))
    if wanted.environment:
        found = found.filter(verification__environment=wanted.environment)
    if wanted.q:
        found = found.filter(Q(public_id__icontains=wanted.q) | Q(revision__statement__icontains=wanted.q))
    return (
        found.select_related("repository", "revision", "verification")
        .defer("revision__test_patch", "revision__gold_patch", "revision__bug_patch")
        .defer("verification__packed_evidence")
        .order_by("pk")
    )


def task_languages() -> list[str]:
    return list(Task.objects.order_by("language").values_list("language", flat=True).distinct())


def jobs() -> QuerySet[Job]:
    return Job.objects.select_related("repository", "created_by").order_by("-pk")


def active_jobs() -> QuerySet[Job]:
    return jobs().filter(state__in=(Job.State.QUEUED, Job.State.RUNNING))


def job_text(text: str, job: Job, reader: User) -> str:
    """A job's error or activity. It can quote the repository's location, which only curators may see."""
    if reader.may_curate or job.repository is None:
        return text
    return text.replace(job.repository.location, job.repository.name)
