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
from curation.models import Commit, Repository
from curation.services import curating, funnel
from curation.services.repositories import add_repository

router = Router(tags=["repositories"])


class RepositoryIn(MineRequest):
    location: str = Field(max_length=2000, description="A git URL, owner/name, or a path on the server.")
    mine: bool = Field(True, description="False only adds it, for making synthetic tasks.")


class RepositoryOut(Schema):
    id: int
    name: str
    location: str | None = Field(description="Null for reviewers, since it can be a path on the server.")
    created_at: datetime

    @staticmethod
    def resolve_location(repository: Repository, context: dict[str, Any]) -> str | None:
        return repository.location if caller(context["request"]).may_curate else None


class RepositoryDetail(RepositoryOut):
    funnel: list[funnel.Stage]
    recipe: str = Field(description="The recipe in use, as TOML.")
    override: str

    @staticmethod
    def resolve_funnel(repository: Repository) -> Any:
        return funnel.stages(repository)

    @staticmethod
    def resolve_recipe(repository: Repository) -> str:
        return curating.recipe_in_use(repository)


class RepositoryAndJob(Schema):
    repository: RepositoryOut
    job: JobOut | None


class OverrideIn(Schema):
    override: str = Field(max_length=100_000, description="TOML. Empty removes the override.")


class CommitOut(Schema):
    sha: str
    subject: str
    committed_at: datetime
    outcome: str
    reason: str
    detail: str
    task: str | None = Field(None, alias="task.public_id")
    verification_id: int | None


@router.get("/repositories", response=list[RepositoryOut])
@paginate(Pages)
def list_repositories(request: HttpRequest) -> QuerySet[Repository]:
    return Repository.objects.order_by("pk")


@router.post("/repositories", response={202: RepositoryAndJob}, auth=CURATOR)
def add_and_mine_repository(request: HttpRequest, body: RepositoryIn) -> Status[dict[str, Any]]:
    if not body.mine:
        return Status(202, {"repository": add_repository(body.location, caller(request)), "job": None})
    repository, job = curating.add_and_mine(body.location, body.options(), caller(request))
    return Status(202, {"repository": repository, "job": job})


@router.get("/repositories/{int:repository_id}", response=RepositoryDetail)
def get_repository(request: HttpRequest, repository_id: int) -> Repository:
    return get_object_or_404(Repository, pk=repository_id)


@router.get("/repositories/{int:repository_id}/commits", response=list[CommitOut])
@paginate(Pages)
def list_commits(request: HttpRequest, repository_id: int, show: str = "commits") -> QuerySet[Commit]:
    """`show` is the key of one of the funnel's stages or losses."""
    return funnel.commits(get_object_or_404(Repository, pk=repository_id), show)


@router.put("/repositories/{int:repository_id}/override", response=RepositoryAndJob, auth=CURATOR)
def override_recipe(request: HttpRequest, repository_id: int, body: OverrideIn) -> dict[str, Any]:
    """Starts a job that tries the unverified commits again, if there are any."""
    repository = get_object_or_404(Repository, pk=repository_id)
    job = curating.override_and_retry(repository, body.override, caller(request))
    return {"repository": repository, "job": job}
