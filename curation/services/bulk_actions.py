"""One action on the tasks chosen in a list."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from curation.models import Job, Task, User
from curation.services import auditing, jobs, listings
from curation.services.options import RepairOptions, VerifyOptions
from curation.services.review import bulk
from curation.services.review.decisions import require_curator
from harness.errors import PatchmillError


class ExactFilter(listings.TaskFilter):
    # A mistyped key would match every task.
    model_config = ConfigDict(extra="forbid")


class BulkAction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: Literal["accept", "reject", "reopen", "verify", "audit", "tests", "model", "redact", "judge", "interface"]
    tasks: list[Annotated[str, Field(max_length=80)]] = Field(default=[], max_length=10_000)
    filter: ExactFilter | None = Field(default=None, description="All that match, in place of `tasks`.")
    reason: str = Field(default="", description="Needed to accept or reject.")


@dataclass(frozen=True)
class Done:
    chosen: int
    settled: int = 0
    job: Job | None = None


def act(wanted: BulkAction, curator: User) -> Done:
    require_curator(curator)
    if wanted.filter is not None and wanted.tasks:
        raise PatchmillError("Give either tasks or a filter, not both.")
    tasks = listings.tasks(wanted.filter, curator) if wanted.filter else Task.objects.filter(public_id__in=wanted.tasks)
    ids = tuple(tasks.values_list("public_id", flat=True))
    if unknown := set(wanted.tasks).difference(ids):
        raise PatchmillError(f"There is no task {min(unknown)!r}. Nothing was done.")
    if not ids:
        raise PatchmillError("No task is chosen. Tick some, or choose all that match.")
    if wanted.action == "accept" or wanted.action == "reject":
        return Done(len(ids), settled=bulk.settle_unseen(tasks, curator, wanted.action, wanted.reason))
    if wanted.action == "reopen":
        return Done(len(ids), settled=bulk.reopen(tasks, curator))
    if wanted.action == "verify":
        return Done(len(ids), job=jobs.submit_verify(VerifyOptions(tasks=ids), curator))
    if wanted.action == "audit":
        return Done(len(ids), job=auditing.submit(auditing.AuditOptions(tasks=ids), curator))
    return Done(len(ids), job=jobs.submit_repair(RepairOptions(how=wanted.action, tasks=ids), curator))
