from types import SimpleNamespace
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.paging import Pages
from curation.api.runs import VerificationOut
from curation.api.schemas import DecisionOut, FindingOut, SettlementOut, TaskOut
from curation.models import Task
from curation.services import bulk_actions, exports, listings, offers, overview
from curation.services.leaks import board
from curation.services.workbench import Bench, bench
from curation.views.common import download, task_named
from harness.context import ContextFile

router = Router(tags=["tasks"])


class DraftOut(Schema):
    ratings: dict[str, int]
    reason: str
    skipped: bool


class KnownAnswerOut(Schema):
    verdict: str
    reason: str


class TaskDetail(TaskOut):
    base_commit: str = Field(alias="revision.base_commit")
    fix_commit: str = Field(alias="revision.fix_commit")
    verification: VerificationOut | None
    gold_patch: str
    test_patch: str
    bug_patch: str
    sealed: bool = Field(description="Colleagues' decisions and marks are left out until the caller has decided.")
    findings: list[FindingOut]
    decisions: list[DecisionOut]
    stale_decisions: list[DecisionOut]
    settlement: SettlementOut | None
    draft: DraftOut | None = Field(description="The caller's unfinished review.")
    known_answer: KnownAnswerOut | None
    pull_request: offers.Provenance | None


class BulkOut(Schema):
    chosen: int
    settled: int
    job: JobOut | None


@router.get("/tasks", response=list[TaskOut])
@paginate(Pages)
def list_tasks(request: HttpRequest, wanted: Query[listings.TaskFilter]) -> QuerySet[Task]:
    return listings.tasks(wanted, caller(request))


@router.post("/bulk", response=BulkOut, auth=CURATOR)
def act_on_many_tasks(request: HttpRequest, body: bulk_actions.BulkAction) -> bulk_actions.Done:
    return bulk_actions.act(body, caller(request))


@router.get("/overview", response=overview.Overview)
def get_overview(request: HttpRequest) -> overview.Overview:
    return overview.overview()


@router.get("/tasks/{task_id}", response=TaskDetail)
def get_task(request: HttpRequest, task_id: str) -> SimpleNamespace:
    return detail(bench(task_named(task_id), caller(request)))


def detail(seen: Bench) -> SimpleNamespace:
    """Not a dict, in which the schema's dotted names would not be followed."""
    task, known = seen.task, seen.known_answer
    patches = ("gold_patch", "test_patch", "bug_patch")
    values = {
        **{field.name: getattr(task, field.name) for field in Task._meta.concrete_fields},
        **{name: bytes(getattr(task.current, name)).decode(errors="replace") for name in patches},
        "repository_id": task.repository_id,
        "leaks": seen.leaks,
        "sealed": seen.opinions.sealed,
        "findings": list(map(board.annotation, seen.findings)),
        "decisions": seen.opinions.current,
        "stale_decisions": seen.opinions.stale,
        "settlement": seen.opinions.settlement,
        "draft": seen.draft,
        "known_answer": {"verdict": known, "reason": task.known_reason} if known else None,
        "pull_request": offers.provenance(task),
    }
    return SimpleNamespace(**values)


@router.get("/tasks/{task_id}/patches/{kind}")
def get_patch(request: HttpRequest, task_id: str, kind: Literal["gold", "test", "bug"]) -> HttpResponse:
    """The patch's exact bytes, which JSON cannot carry unless they are UTF-8."""
    task = task_named(task_id)
    return download(bytes(getattr(task.current, f"{kind}_patch")), f"{task.public_id}-{kind}.patch")


@router.get("/tasks/{task_id}/context", response=list[ContextFile])
def get_context_window(request: HttpRequest, task_id: str) -> list[ContextFile]:
    # Ninja would take a tuple of two files for a status and a body.
    return list(exports.window_for(task_named(task_id), caller(request)))
