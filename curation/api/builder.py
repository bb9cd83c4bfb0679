from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Body, Field, Router, Schema
from ninja.pagination import paginate

from curation.api.access import CURATOR, caller
from curation.api.paging import Pages
from curation.models import BuilderSession, Repository
from curation.services.builder import sessions, settings
from harness.builder.records import Ending, Round, Spent

router = Router(tags=["builder"])


class BuilderOut(Schema):
    settings: settings.Settings
    spent: Spent


class SessionOut(Schema):
    id: int
    repository_id: int
    sha: str
    model: str
    ending: Ending
    detail: str
    spent: Spent
    created_at: datetime


class SessionDetail(SessionOut):
    rounds: list[Round] = Field(alias="record.rounds")


@router.get("/repositories/{int:repository_id}/builder", response=BuilderOut)
def get_builder(request: HttpRequest, repository_id: int) -> dict[str, object]:
    repository = get_object_or_404(Repository, pk=repository_id)
    return {"settings": settings.settings_of(repository), "spent": settings.spent_on(repository)}


@router.patch("/repositories/{int:repository_id}/builder", response=settings.Settings, auth=CURATOR)
def change_builder(request: HttpRequest, repository_id: int, body: Body[dict[str, Any]]) -> settings.Settings:
    """The body has any of the keys of the answer."""
    return settings.change(get_object_or_404(Repository, pk=repository_id), body, caller(request))


@router.get("/repositories/{int:repository_id}/builder-sessions", response=list[SessionOut])
@paginate(Pages)
def list_builder_sessions(request: HttpRequest, repository_id: int) -> QuerySet[BuilderSession]:
    return sessions.sessions_of(get_object_or_404(Repository, pk=repository_id))


@router.get("/builder-sessions/{int:session_id}", response=SessionDetail)
def get_builder_session(request: HttpRequest, session_id: int) -> BuilderSession:
    return get_object_or_404(BuilderSession, pk=session_id)
