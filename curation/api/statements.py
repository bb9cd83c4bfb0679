from datetime import datetime
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from curation.api.access import caller
from curation.api.paging import Pages
from curation.api.schemas import SpanOut, Strict
from curation.models import Revision
from curation.services import statements
from curation.views.common import task_named

router = Router(tags=["statements"])


class RevisionOut(Schema):
    number: int
    statement: str
    origin: Revision.Origin
    author: str | None = Field(None, alias="author.name")
    code_hash: str
    statement_hash: str
    created_at: datetime


class RevisionIn(Strict):
    statement: str
    revision: int = Field(description="The number that the edit starts from. It is refused if there is a later one.")
    origin: Literal["edit", "redaction", "tests", "model"] = "edit"


class ProposalIn(Strict):
    origin: Literal["edit", "redaction", "tests", "model"]
    statement: str = Field("", description="For `edit`: the text to screen.")
    findings: list[int] = Field([], description="For `redaction`: these, in place of every leak.")


class ProposalOut(Schema):
    statement: str
    origin: str
    findings: list[SpanOut]
    leaks: bool
    thin: str


@router.get("/tasks/{task_id}/revisions", response=list[RevisionOut])
@paginate(Pages)
def list_revisions(request: HttpRequest, task_id: str) -> QuerySet[Revision]:
    return statements.revisions(task_named(task_id))


@router.post("/tasks/{task_id}/revisions", response=RevisionOut)
def edit_statement(request: HttpRequest, task_id: str, body: RevisionIn) -> Revision:
    task = task_named(task_id)
    proposal = statements.propose(task, body.statement, body.origin)
    return statements.save(task, caller(request), proposal, revision=body.revision)


@router.post("/tasks/{task_id}/proposals", response=ProposalOut)
def draft_redact_or_screen_without_saving(request: HttpRequest, task_id: str, body: ProposalIn) -> statements.Proposal:
    task = task_named(task_id)
    if body.origin == "edit":
        return statements.propose(task, body.statement)
    if body.origin == "redaction":
        return statements.propose_redaction(task, caller(request), body.findings)
    return statements.propose_draft(task, body.origin)
