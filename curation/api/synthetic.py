from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import ConfigDict

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.paging import Pages
from curation.models import Attempt, Job, Repository
from curation.services import generating, injecting, listings, yields
from curation.views.common import download

router = Router(tags=["synthetic tasks"])


class InjectIn(injecting.InjectOptions):
    sandbox: Literal["auto"] = Field("auto", description="Only the command line can choose another.")


class GenerateIn(generating.GenerateRequest):
    model_config = ConfigDict(extra="forbid")


class AttemptOut(Schema):
    id: int
    method: Attempt.Method
    kind: str
    subject: str
    base_commit: str
    outcome: str
    reason: str
    cause: str
    detail: str
    seconds: float
    task: str | None = Field(None, alias="task.public_id")
    verification_id: int | None
    tried_at: datetime

    @staticmethod
    def resolve_detail(attempt: Attempt, context: dict[str, Any]) -> str:
        return listings.text_for(caller(context["request"]), attempt.detail, attempt.repository)


@router.post("/repositories/{int:repository_id}/inject", response={202: JobOut}, auth=CURATOR)
def inject_bugs(request: HttpRequest, repository_id: int, body: InjectIn) -> Status[Job]:
    return Status(202, injecting.submit(get_object_or_404(Repository, pk=repository_id), body, caller(request)))


@router.post("/repositories/{int:repository_id}/generate", response={202: JobOut}, auth=CURATOR)
def generate_features(request: HttpRequest, repository_id: int, body: GenerateIn) -> Status[Job]:
    return Status(202, generating.submit(get_object_or_404(Repository, pk=repository_id), body, caller(request)))


@router.get("/repositories/{int:repository_id}/yields", response=list[yields.Yield])
def list_yields(request: HttpRequest, repository_id: int) -> list[yields.Yield]:
    return yields.yields(get_object_or_404(Repository, pk=repository_id))


@router.get("/repositories/{int:repository_id}/attempts", response=list[AttemptOut])
@paginate(Pages)
def list_attempts(request: HttpRequest, repository_id: int, wanted: Query[yields.AttemptFilter]) -> QuerySet[Attempt]:
    return yields.attempts(get_object_or_404(Repository, pk=repository_id), wanted)


@router.get("/repositories/{int:repository_id}/features/{name}.jsonl", auth=CURATOR)
def get_feature_records(request: HttpRequest, repository_id: int, name: Literal["tasks", "failures"]) -> HttpResponse:
    """In FeatureBench's format."""
    return download(generating.records_of(get_object_or_404(Repository, pk=repository_id), name), f"{name}.jsonl")
