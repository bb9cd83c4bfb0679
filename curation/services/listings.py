"""The lists of tasks and jobs, filtered the same way for pages and the API."""

from typing import Literal

from django.db.models import Prefetch, Q, QuerySet
from pydantic import BaseModel, Field

from curation.models import Decision, Entry, Job, Repository, Revision, Task, User, Verification
from curation.services import sites
from curation.services.review.policy import Rules

_FEW = 2000
_NOT_COLUMNS = {"q", "environment", "dataset", "release", "reviewer", "sort", "audited", "alike"}
_ORDERS = {
    "oldest": ("pk",),
    "newest": ("-pk",),
    "smallest": ("size", "pk"),
    "largest": ("-size", "-pk"),
    "repository": ("repository_id", "pk"),
}


class TaskFilter(BaseModel):
    repository: int | None = Field(default=None, ge=1, lt=2**63)
    environment: int | None = Field(default=None, ge=1, lt=2**63)
    language: str | None = Field(default=None, max_length=16)
    source: str | None = Field(default=None, max_length=16)
    review: Literal["pending", "accepted", "rejected", "disputed"] | None = None
    basis: Literal["review", "adjudication", "spot", "bulk"] | None = None
    verified: bool | None = None
    untried: bool | None = Field(default=None, description="Imported, and neither verified nor rejected by a run yet.")
    dataset: int | None = Field(default=None, ge=1, lt=2**63, description="A row of it made or repeats the task.")
    release: str | None = Field(default=None, max_length=100, description="The name of a release that has the task.")
    leaks: bool | None = None
    thin: bool | None = None
    weak: bool | None = Field(default=None, description="A wrong patch passes. Neither value takes in the unaudited.")
    unfair: bool | None = Field(default=None, description="The tests need what the statement does not give.")
    audited: bool | None = Field(default=None, description="Both `weak` and `unfair` are known.")
    difficulty: Literal["easy", "medium", "hard"] | None = None
    alike: str | None = Field(default=None, max_length=80, description="A task's id: its group of near-duplicates.")
    reviewer: str | None = Field(default=None, max_length=150, description="Whose decision stands on the task.")
    q: str | None = Field(default=None, max_length=200, description="Text in an id or the statement.")
    sort: Literal["oldest", "newest", "smallest", "largest", "repository"] = "oldest"


def tasks(wanted: TaskFilter, viewer: User) -> QuerySet[Task]:
    found = Task.objects.filter(**wanted.model_dump(exclude_none=True, exclude=_NOT_COLUMNS))
    if wanted.dataset:
        found = found.filter(pk__in=Entry.objects.filter(dataset=wanted.dataset).values("task"))
    if wanted.release:
        found = found.filter(memberships__release__name=wanted.release)
    if wanted.environment:
        found = found.filter(verification__environment=wanted.environment)
    if wanted.reviewer:
        decided = Decision.objects.filter(reviewer__name=wanted.reviewer, stands=True).values("revision")
        found = found.filter(revision__in=decided).exclude(Rules.now().sealed(viewer))
    if wanted.audited is not None:
        known = Q(weak__isnull=False, unfair__isnull=False)
        found = found.filter(known if wanted.audited else ~known)
    if wanted.alike:
        named = Task.objects.filter(public_id=wanted.alike)
        found = found.filter(Q(pk__in=named.values("pk")) | Q(first_alike__in=named.values("first_alike")))
    if wanted.q:
        found = found.filter(_has_text(wanted.q))
    return with_details(found.order_by(*_ORDERS[wanted.sort]))


def with_details(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Prefetched, since a join would be made for every row that a late page skips."""
    return tasks.prefetch_related(
        "repository",
        "first_alike",
        Prefetch("revision", Revision.objects.defer(*Revision.patch_fields())),
        Prefetch("verification", Verification.objects.defer("packed_evidence")),
    )


def near_duplicates(task: Task) -> QuerySet[Task]:
    if task.first_alike_id is None:
        return Task.objects.none()
    return Task.objects.filter(first_alike=task.first_alike_id).exclude(pk=task.pk).order_by("pk")


def entries_of(task: Task) -> QuerySet[Entry]:
    """The rows of datasets that made or repeat the task, oldest first."""
    return task.entries.select_related("dataset").defer("packed_claim", "packed_setup", "packed_fields").order_by("pk")


def _has_text(text: str) -> Q:
    """A rare text takes a read of every statement. That is done once here, not for the count and again for the page."""
    named = Task.objects.filter(public_id__icontains=text).values_list("pk", flat=True)
    saying = Revision.objects.filter(statement__icontains=text).values_list("pk", flat=True)
    imported = Entry.objects.filter(source_id__icontains=text).values_list("task", flat=True)
    found = Q()
    for column, matches in (("pk", named), ("pk", imported), ("revision", saying)):
        few = list(matches[:_FEW])
        found |= Q(**{f"{column}__in": few if len(few) < _FEW else matches})
    return found


def task_languages() -> list[str]:
    """Steps from one to the next in the index, as DISTINCT would read every task."""
    names, found = Task.objects.order_by("language").values_list("language", flat=True), []
    name = names.first()
    while name is not None:
        found.append(name)
        name = names.filter(language__gt=name).first()
    return found


def jobs() -> QuerySet[Job]:
    return Job.objects.select_related("repository", "created_by").order_by("-pk")


def active_jobs() -> QuerySet[Job]:
    return jobs().filter(state__in=(Job.State.QUEUED, Job.State.RUNNING))


def job_text(text: str, job: Job, reader: User) -> str:
    return text_for(reader, text, job.repository)


def text_for(reader: User, text: str, repository: Repository | None) -> str:
    """An error can quote the repository's location or a file of the home, which only curators may see."""
    if reader.may_curate:
        return text
    text = text.replace(str(sites.home()), "PATCHMILL_HOME")
    return without_location(text, repository) if repository else text


def without_location(text: str, repository: Repository) -> str:
    return text.replace(repository.location, repository.name)
