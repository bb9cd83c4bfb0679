from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import ConfigDict

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.paging import Pages
from curation.models import Job
from curation.models.builds import Build
from curation.services import builds
from curation.views.builds import part_download

router = Router(tags=["builds"])


class BuildIn(builds.BuildRequest):
    model_config = ConfigDict(extra="forbid")

    location: str = Field(max_length=2000, description="owner/name, a git URL, or a path on the server.")


class BuildOut(Schema):
    id: int
    run_id: str
    repository_id: int | None = Field(description="Null if the input's row named none.")
    url: str
    commit: str
    language: str
    outcome: Build.Outcome
    category: str
    error: str
    environment_id: str
    image: str
    points: int
    sandbox: str
    seconds: float
    finished_at: datetime


class BuildDetail(BuildOut):
    record: dict[str, Any] = Field(description="Its line of environments.jsonl or failures.jsonl.")


@router.get("/builds", response=list[BuildOut], auth=CURATOR)
@paginate(Pages)
def list_builds(request: HttpRequest, wanted: Query[builds.BuildFilter]) -> QuerySet[Build]:
    return builds.rows(wanted)


@router.post("/builds", response={202: JobOut}, auth=CURATOR)
def start_build(request: HttpRequest, body: BuildIn) -> Status[Job]:
    return Status(202, builds.submit(body.location, body, caller(request)))


@router.get("/builds/{int:build_id}", response=BuildDetail, auth=CURATOR)
def get_build(request: HttpRequest, build_id: int) -> Build:
    return get_object_or_404(Build, pk=build_id)


@router.get("/builds/{int:build_id}/{part}", auth=CURATOR)
def get_build_part(request: HttpRequest, build_id: int, part: builds.Part) -> HttpResponse:
    """As plain text. A failure has only `record` and `log`."""
    return part_download(build_id, part)
