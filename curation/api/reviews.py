from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate

from curation.api.access import ADMIN, CURATOR, caller
from curation.api.paging import Pages
from curation.api.schemas import DecisionOut, SettlementOut, Strict
from curation.api.tasks import DraftOut, TaskDetail, detail
from curation.models import Decision, Settlement, Verdict
from curation.services.review import agreement, decisions, queue, rubric, settings
from curation.services.review.policy import Policy, Rules
from curation.services.workbench import bench
from curation.views.common import task_named

router = Router(tags=["review"])


class DraftIn(Strict):
    reason: str = ""
    ratings: dict[str, int] = Field({}, description="From 0, the best, to 3, by the keys of the rubric's scales.")


class DecisionIn(DraftIn):
    verdict: Verdict
    revision: int | None = Field(None, description="If given, the decision is refused for any other revision.")


class AdjudicationIn(Strict):
    verdict: Verdict
    reason: str
    revision: int | None = None
    replaces: int | None = Field(None, description="The id of the task's earlier adjudication, if it has one.")


class ReasonIn(Strict):
    reason: str


class KnownAnswerIn(Strict):
    verdict: Literal["accept", "reject", ""]
    reason: str = ""


class UnfinishedOut(DraftOut):
    task: str = Field(alias="task.public_id")
    saved_at: datetime


class QueueOut(Schema):
    waiting: int
    unfinished: list[UnfinishedOut]


class NextOut(Schema):
    task: TaskDetail | None


class PolicyOut(Schema):
    policy: Policy
    version: int


class PolicyIn(Strict):
    policy: Policy
    version: int | None = Field(None, description="If given, the change is refused for any other version.")


@router.get("/review/queue", response=QueueOut)
def get_queue(request: HttpRequest, scope: Query[queue.Scope]) -> dict[str, Any]:
    user = caller(request)
    return {"waiting": queue.waiting_count(user, scope), "unfinished": queue.unfinished(user)[:500]}


@router.post("/review/next", response=NextOut)
def lease_the_next_task(request: HttpRequest, scope: Query[queue.Scope]) -> dict[str, Any]:
    task = queue.take_next(caller(request), scope)
    return {"task": task and detail(bench(task, caller(request)))}


@router.get("/review/rubric")
def get_rubric(request: HttpRequest) -> dict[str, Any]:
    return {"version": rubric.VERSION, "scales": list(map(asdict, rubric.SCALES))}


@router.get("/review/agreement", response=agreement.Agreement)
def get_agreement(request: HttpRequest) -> agreement.Agreement:
    return agreement.agreement(caller(request))


@router.get("/review/policy", response=PolicyOut)
def get_policy(request: HttpRequest) -> Rules:
    return Rules.now()


@router.put("/review/policy", response=PolicyOut, auth=ADMIN)
def set_policy(request: HttpRequest, body: PolicyIn) -> Rules:
    """What is not given stays as it is."""
    return settings.set_policy(body.policy.model_dump(exclude_unset=True), caller(request), version=body.version)


@router.post("/tasks/{task_id}/lease", response=queue.Hold)
def take_or_renew_lease(request: HttpRequest, task_id: str) -> queue.Hold:
    return queue.hold(task_named(task_id), caller(request))


@router.put("/tasks/{task_id}/draft", response={204: None})
def save_unfinished_review(request: HttpRequest, task_id: str, body: DraftIn) -> Status[None]:
    queue.save_draft(task_named(task_id), caller(request), body.ratings, body.reason)
    return Status(204, None)


@router.post("/tasks/{task_id}/skip", response={204: None})
def skip(request: HttpRequest, task_id: str, body: ReasonIn) -> Status[None]:
    queue.skip(task_named(task_id), caller(request), body.reason)
    return Status(204, None)


@router.post("/tasks/{task_id}/undo", response={204: None})
def undo_decision_or_skip(request: HttpRequest, task_id: str) -> Status[None]:
    decisions.undo(task_named(task_id), caller(request))
    return Status(204, None)


@router.get("/tasks/{task_id}/decisions", response=list[DecisionOut])
@paginate(Pages)
def list_decisions(request: HttpRequest, task_id: str) -> list[Decision]:
    return decisions.opinions(task_named(task_id), caller(request)).current


@router.post("/tasks/{task_id}/decisions", response=DecisionOut)
def decide(request: HttpRequest, task_id: str, body: DecisionIn) -> Decision:
    """Takes the place of the caller's earlier decision on this revision."""
    return decisions.decide(task_named(task_id), caller(request), **body.model_dump())


@router.post("/tasks/{task_id}/adjudication", response=SettlementOut, auth=CURATOR)
def adjudicate(request: HttpRequest, task_id: str, body: AdjudicationIn) -> Settlement:
    return decisions.adjudicate(task_named(task_id), caller(request), **body.model_dump())


@router.put("/tasks/{task_id}/known-answer", response={204: None}, auth=CURATOR)
def set_known_answer(request: HttpRequest, task_id: str, body: KnownAnswerIn) -> Status[None]:
    settings.set_known_answer(task_named(task_id), caller(request), body.verdict, body.reason)
    return Status(204, None)
