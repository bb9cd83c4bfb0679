from datetime import datetime
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate

from curation.api.access import caller
from curation.api.paging import Pages
from curation.api.runs import VerificationOut
from curation.models import Decision, Finding, Task
from curation.services import listings, reviews
from curation.views.common import download

router = Router(tags=["tasks"])


class FindingOut(Schema):
    id: int
    kind: str
    severity: str
    start: int = Field(description="In code points, as is `end`.")
    end: int
    text: str
    evidence: str
    dismissed_by: str | None = Field(None, alias="dismissed_by.name")


class FindingIn(Schema):
    dismissed: bool


class DecisionOut(Schema):
    reviewer: str = Field(alias="reviewer.name")
    revision: int = Field(alias="revision.number")
    verdict: Decision.Verdict
    reason: str
    decided_at: datetime


class DecisionIn(Schema):
    verdict: Decision.Verdict
    reason: str = Field("", max_length=reviews.LONGEST_REASON, description="Needed to reject.")
    revision: int | None = Field(None, description="If given, the decision is refused for any other revision.")


class TaskOut(Schema):
    id: str = Field(alias="public_id")
    repository_id: int
    repo: str = Field(alias="repository.name")
    language: str
    source: str
    origin: str
    revision: int = Field(alias="revision.number")
    statement: str = Field(alias="revision.statement")
    verified: bool
    leaks: bool
    review: Task.Review
    created_at: datetime


class TaskDetail(TaskOut):
    base_commit: str = Field(alias="revision.base_commit")
    fix_commit: str = Field(alias="revision.fix_commit")
    gold_patch: str
    test_patch: str
    bug_patch: str
    findings: list[FindingOut] = Field(alias="revision.findings")
    decisions: list[DecisionOut] = Field(alias="revision.decisions")
    verification: VerificationOut | None

    @staticmethod
    def resolve_gold_patch(task: Task) -> str:
        return task.current.candidate.gold_patch.decode(errors="replace")

    @staticmethod
    def resolve_test_patch(task: Task) -> str:
        return task.current.candidate.test_patch.decode(errors="replace")

    @staticmethod
    def resolve_bug_patch(task: Task) -> str:
        return task.current.candidate.bug_patch.decode(errors="replace")


@router.get("/tasks", response=list[TaskOut])
@paginate(Pages)
def list_tasks(request: HttpRequest, wanted: Query[listings.TaskFilter]) -> QuerySet[Task]:
    return listings.tasks(wanted)


@router.get("/tasks/{task_id}", response=TaskDetail)
def get_task(request: HttpRequest, task_id: str) -> Task:
    return get_object_or_404(Task, public_id=task_id)


@router.get("/tasks/{task_id}/patches/{kind}")
def get_patch(request: HttpRequest, task_id: str, kind: Literal["gold", "test", "bug"]) -> HttpResponse:
    """The patch's exact bytes, which JSON cannot carry unless they are UTF-8."""
    task = get_object_or_404(Task, public_id=task_id)
    return download(bytes(getattr(task.current, f"{kind}_patch")), f"{task.public_id}-{kind}.patch")


@router.get("/tasks/{task_id}/decisions", response=list[DecisionOut])
@paginate(Pages)
def list_decisions(request: HttpRequest, task_id: str) -> QuerySet[Decision]:
    task = get_object_or_404(Task, public_id=task_id)
    return task.current.decisions.select_related("reviewer").order_by("pk")


@router.post("/tasks/{task_id}/decisions", response=DecisionOut)
def decide(request: HttpRequest, task_id: str, body: DecisionIn) -> Decision:
    """Replaces the caller's earlier decision on this revision."""
    task = get_object_or_404(Task, public_id=task_id)
    return reviews.decide(task, caller(request), body.verdict, body.reason, revision=body.revision)


@router.patch("/tasks/{task_id}/findings/{int:finding_id}", response=FindingOut)
def dismiss_or_restore_finding(request: HttpRequest, task_id: str, finding_id: int, body: FindingIn) -> Finding:
    finding = get_object_or_404(Finding, pk=finding_id, revision__task__public_id=task_id)
    reviews.set_dismissed(finding, caller(request), body.dismissed)
    return finding
