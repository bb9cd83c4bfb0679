from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate
from pydantic import BaseModel, ConfigDict

from curation.api.access import CURATOR
from curation.api.paging import Pages
from curation.models import Environment
from curation.services import disk, environments, sites
from curation.services.repositories import describe_recipe
from curation.views.common import download
from curation.views.environments import lock_download
from harness.environments.disk import Usage

router = Router(tags=["environments"])


class ComponentOut(Schema):
    name: str
    language: str
    folder: str
    version: str
    runner: str
    resolved_at: datetime | None
    pinned: bool
    lock_size: int | None = Field(description="Null if the install never succeeded.")
    on_disk: bool
    size: int
    system_packages: list[str]
    image: str | None = Field(description="The id of the Docker image that its copy on disk runs in, if any.")
    platform: str | None = Field(description="Of that image, such as linux/amd64.")


class EnvironmentOut(Schema):
    id: int = Field(alias="row.pk")
    repository_id: int = Field(alias="row.repository_id")
    state: Literal["on_disk", "evicted", "failed"]
    size: int = Field(description="Bytes on disk, counting the files that other environments share.")
    components: list[ComponentOut] = Field(alias="parts")
    task_count: int
    last_used: datetime
    created_at: datetime = Field(alias="row.created_at")


class EnvironmentDetail(EnvironmentOut):
    recipe: str = Field(description="As TOML.")
    dockerfiles: dict[str, str] = Field(description="By component: the image that the Docker sandbox runs it in.")

    @staticmethod
    def resolve_dockerfiles(environment: environments.Listed) -> dict[str, str]:
        return environments.dockerfiles(environment.row)

    @staticmethod
    def resolve_recipe(environment: environments.Listed) -> str:
        return describe_recipe(environment.row.setup)


class UsageOut(Schema):
    used: int
    environments: int
    downloads: int
    quota: int
    free: int


class CollectIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    quota: int | None = Field(default=None, ge=0, description="Bytes to keep. Default: the server's quota.")
    all: bool = False
    dry_run: bool = False


class ListedPages(Pages):
    """Looks on the disk for one page's rows only."""

    def paginate_queryset(self, *arguments: Any, **options: Any) -> Any:
        page = super().paginate_queryset(*arguments, **options)
        return page | {"items": environments.listed(page["items"])}


@router.get("/environments", response=list[EnvironmentOut])
@paginate(ListedPages)
def list_environments(request: HttpRequest, wanted: Query[environments.EnvironmentFilter]) -> QuerySet[Environment]:
    return environments.rows(wanted)


@router.get("/environments/{int:environment_id}", response=EnvironmentDetail)
def get_environment(request: HttpRequest, environment_id: int) -> environments.Listed:
    return environments.listed([get_object_or_404(Environment, pk=environment_id)])[0]


@router.get("/environments/{int:environment_id}/lock")
def get_lock(request: HttpRequest, environment_id: int, component: str | None = None) -> HttpResponse:
    """The exact versions that were installed, as plain text. Default: those of the first component."""
    return lock_download(get_object_or_404(Environment, pk=environment_id), component)


@router.get("/environments/{int:environment_id}/log")
def get_build_log(request: HttpRequest, environment_id: int) -> HttpResponse:
    """The output of the install and build steps, as plain text."""
    log = environments.build_log(get_object_or_404(Environment, pk=environment_id))
    return download(log, f"environment-{environment_id}.log")


@router.post("/environments/{int:environment_id}/evict", response=disk.Collected, auth=CURATOR)
def evict_environment(request: HttpRequest, environment_id: int) -> disk.Collected:
    """Removes the built copy, unless a job is using it."""
    return disk.evict(get_object_or_404(Environment, pk=environment_id))


@router.get("/disk", response=UsageOut)
def get_disk_usage(request: HttpRequest) -> Usage:
    """In bytes."""
    return sites.disk().usage()


@router.post("/disk/gc", response=disk.Collected, auth=CURATOR)
def collect_garbage(request: HttpRequest, body: CollectIn) -> disk.Collected:
    return disk.collect(body.quota, everything=body.all, dry_run=body.dry_run)
