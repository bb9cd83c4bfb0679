from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Field, Query, Router, Schema, Status

from curation.api.access import caller
from curation.api.paging import Pages
from curation.api.schemas import FindingOut, Strict
from curation.models import Finding
from curation.services.leaks import board, marks, screening
from curation.services.leaks.seen import as_seen
from curation.views.common import task_named
from curation.views.leaks import annotations_file, visible_finding

router = Router(tags=["leaks"])


class RulingIn(Strict):
    state: Finding.State = Field(description="`open` takes the caller's ruling back.")
    overrule: bool = Field(False, description="For curators: drop everyone else's ruling.")


class FindingPage(Schema):
    items: list[FindingOut]
    count: int


class JudgedOut(Schema):
    added: int


@router.get("/leaks", response=FindingPage)
def list_leaks(request: HttpRequest, wanted: Query[board.BoardFilter], page: Query[Pages.Input]) -> dict[str, Any]:
    user = caller(request)
    found = board.findings(user, wanted)
    shown = found[page.offset : page.offset + page.limit]
    return {"items": [board.annotation(as_seen(each, user)) for each in shown], "count": found.count()}


@router.get("/leaks/precision", response=list[board.Precision])
def get_precision(request: HttpRequest) -> list[board.Precision]:
    return board.precision(caller(request))


@router.get("/leaks/export")
def download_annotations(request: HttpRequest, wanted: Query[board.BoardFilter]) -> StreamingHttpResponse:
    """As JSON Lines."""
    return annotations_file(caller(request), wanted)


@router.post("/tasks/{task_id}/findings", response=FindingOut)
def mark_a_span(request: HttpRequest, task_id: str, body: marks.Mark) -> dict[str, Any]:
    return board.annotation(as_seen(marks.mark(task_named(task_id), caller(request), body), caller(request)))


@router.patch("/tasks/{task_id}/findings/{int:finding_id}", response=FindingOut)
def rule_on_finding(request: HttpRequest, task_id: str, finding_id: int, body: RulingIn) -> dict[str, Any]:
    user = caller(request)
    marks.rule(visible_finding(task_id, finding_id, user).finding, user, body.state, overrule=body.overrule)
    return board.annotation(visible_finding(task_id, finding_id, user))


@router.delete("/tasks/{task_id}/findings/{int:finding_id}", response={204: None})
def remove_mark(request: HttpRequest, task_id: str, finding_id: int) -> Status[None]:
    marks.unmark(visible_finding(task_id, finding_id, caller(request)).finding, caller(request))
    return Status(204, None)


@router.post("/tasks/{task_id}/judge", response=JudgedOut)
def ask_the_model_judge(request: HttpRequest, task_id: str) -> dict[str, int]:
    return {"added": screening.ask_the_judge(task_named(task_id), caller(request))}
