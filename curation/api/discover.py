from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut, MineRequest
from curation.api.paging import Pages
from curation.api.repositories import RepositoryAndJob
from curation.models import Job
from curation.models.github import Discovered, Discovery
from curation.services import discovering
from harness.github.filters import Search

# Reading is for curators too: the results can name private repositories that nobody has added.
router = Router(tags=["discover"], auth=CURATOR)


class DiscoveryOut(Schema):
    id: int
    search: dict[str, Any]
    found: int
    matches: int | None = Field(description="As GitHub counts them, whatever the limit.")
    finished: bool
    warnings: list[str]
    job: JobOut | None
    created_at: datetime

    @staticmethod
    def resolve_finished(discovery: Discovery) -> bool:
        return not discovery.left

    @staticmethod
    def resolve_job(discovery: Discovery) -> Job | None:
        return discovering.job_of(discovery)


class DiscoveredOut(Schema):
    record: dict[str, Any] = Field(description="Its line of repositories.jsonl.")
    repository_id: int | None = Field(description="Null until it is added.")


class PickIn(MineRequest):
    names: list[str] = Field(description="The `full_name` of each result to mine.")


@router.get("/discoveries", response=list[DiscoveryOut])
@paginate(Pages)
def list_discoveries(request: HttpRequest) -> QuerySet[Discovery]:
    return discovering.discoveries()


@router.post("/discoveries", response={202: DiscoveryOut})
def search_github(request: HttpRequest, body: Search) -> Status[Discovery]:
    return Status(202, discovering.discoveries().get(pk=discovering.submit(body, caller(request)).pk))


@router.get("/discoveries/{int:discovery_id}", response=DiscoveryOut)
def get_discovery(request: HttpRequest, discovery_id: int) -> Discovery:
    return get_object_or_404(discovering.discoveries(), pk=discovery_id)


@router.get("/discoveries/{int:discovery_id}/results", response=list[DiscoveredOut])
@paginate(Pages)
def list_discovered(request: HttpRequest, discovery_id: int) -> QuerySet[Discovered]:
    return get_object_or_404(Discovery, pk=discovery_id).results.all()


@router.post("/discoveries/{int:discovery_id}/mine", response={202: list[RepositoryAndJob]})
def mine_discovered(request: HttpRequest, discovery_id: int, body: PickIn) -> Status[list[dict[str, Any]]]:
    started = discovering.mine(
        get_object_or_404(Discovery, pk=discovery_id), body.names, body.options(), caller(request)
    )
    return Status(202, [{"repository": repository, "job": job} for repository, job in started])
