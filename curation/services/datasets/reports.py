"""What pages and the API show of imported datasets."""

from typing import Literal

from django.db.models import Count, Q, QuerySet
from pydantic import BaseModel, Field

from curation.models import Dataset, Entry, Job
from curation.services import listings
from harness.records import printable

State = Literal["unverified", "verified", "rejected", "lacking", "leaks"]
_PACKED = ("packed_claim", "packed_earlier_claim", "packed_setup", "packed_fields")


class EntryFilter(BaseModel):
    outcome: Entry.Outcome | None = None
    state: State | None = Field(default=None, description="Of its task; `lacking` is of the row itself.")
    q: str = Field(default="", max_length=300, description="Part of the row's id.")


def _states(prefix: str = "") -> dict[str, Q]:
    def where(**columns: object) -> Q:
        return Q(**{prefix + name: value for name, value in columns.items()})

    return {
        "unverified": where(task__untried=True),
        "verified": where(task__verified=True),
        "rejected": where(task__untried=False, task__verified=False),
        "lacking": where(lacks__0__isnull=False),
        "leaks": where(task__leaks=True),
    }


def datasets() -> QuerySet[Dataset]:
    """Newest first, each with the number of its rows of every outcome and in every state."""
    outcomes = {"imported": "imported", "duplicates": "duplicate", "errors": "error"}
    parts = {name: Q(entries__outcome=outcome) for name, outcome in outcomes.items()} | _states("entries__")
    counts = {name: Count("entries", filter=part) for name, part in parts.items()}
    found: QuerySet[Dataset] = Dataset.objects.select_related("created_by").annotate(rows=Count("entries"), **counts)
    return found.order_by("-pk")


def entries(dataset: Dataset, wanted: EntryFilter) -> QuerySet[Entry]:
    found = dataset.entries.select_related("task__repository").defer(*_PACKED).order_by("pk")
    if wanted.outcome:
        found = found.filter(outcome=wanted.outcome)
    if wanted.q:
        found = found.filter(source_id__icontains=printable(wanted.q.strip()))
    return found.filter(_states()[wanted.state]) if wanted.state else found


def import_jobs() -> list[Job]:
    """Those at work, and the latest that ended."""
    every = listings.jobs().filter(kind=Job.Kind.IMPORT)
    active = list(listings.active_jobs().filter(kind=Job.Kind.IMPORT))
    return [*active, *every.exclude(pk__in=[job.pk for job in active]).filter(finished_at__isnull=False)[:1]]


def verify_jobs(dataset: Dataset) -> list[Job]:
    """The latest, unless it is done and has nothing to say."""
    latest = listings.jobs().filter(kind=Job.Kind.VERIFY, options__dataset=dataset.name)[:1]
    return [job for job in latest if job.state != Job.State.DONE or job.remarks]
