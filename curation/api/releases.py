from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from ninja import Field, File, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.paging import Pages
from curation.models import Job, Member, Release
from curation.services.releases import checking, choosing, cutting, reports
from curation.services.releases.options import ReleaseOptions, Wanted
from curation.views.releases import card_response, manifest_response, release_named
from harness.formats.manifest import Change
from harness.formats.release_card import Summary
from harness.formats.release_check import Fault

router = Router(tags=["releases"])


class ReleaseOut(Schema):
    name: str
    tasks: int = Field(alias="size")
    decayed: int = Field(description="How many of its tasks no longer hold. Nothing else here ever changes.")
    public: bool
    bundled: bool
    hash: str = Field(alias="digest")
    options: dict[str, Any]
    created_by: str | None = Field(None, alias="created_by.name")
    created_at: datetime


class ReleaseDetail(ReleaseOut):
    summary: Summary


class DecayOut(Schema):
    verification: int
    reason: str
    detail: str
    found_at: datetime


class MemberOut(Schema):
    id: str = Field(alias="public_id")
    language: str
    source: str
    origin: str
    repo: str
    licence: str
    dataset_licence: str
    code: str = Field(alias="code_hash")
    statement: str = Field(alias="statement_hash")
    tests: str = Field(alias="tests_hash")
    environment: str = Field(alias="environment_hash")
    accepted_by: str = Field(alias="basis")
    decay: DecayOut | None

    @staticmethod
    def resolve_decay(member: Member, context: dict[str, Any]) -> dict[str, Any] | None:
        return reports.decay_json(member, caller(context["request"]))


class PreviewOut(Schema):
    tasks: int
    left_out: dict[str, int] = Field(description="How many of the home's other tasks are out, by reason.")
    shortfall: list[str] = Field(description="What the sourcing plan wants and would not get.")


class DifferenceOut(Schema):
    added: int
    removed: int
    changed: int
    unchanged: int
    changes: list[Change]


class CheckOut(Schema):
    release: str
    hash: str
    format: str
    tasks: int
    files: int
    left_out: dict[str, str]
    faults: list[Fault]
    intact: bool
    same_as_home: bool | None = Field(description="Whether this home's release of that name has the same hash.")


@router.get("/releases", response=list[ReleaseOut])
@paginate(Pages)
def list_releases(request: HttpRequest) -> QuerySet[Release]:
    return reports.releases()


@router.post("/releases", response={202: JobOut}, auth=CURATOR)
def cut_a_release(request: HttpRequest, body: ReleaseOptions) -> Status[Job]:
    return Status(202, cutting.submit(body, caller(request)))


@router.post("/release-previews", response=PreviewOut, auth=CURATOR)
def preview_a_release(request: HttpRequest, body: Wanted) -> dict[str, Any]:
    """Reads no repository, so it knows only the licences that have been read before."""
    return choosing.choose(body).as_json()


@router.post("/release-checks", response=CheckOut, auth=CURATOR)
def check_an_export(request: HttpRequest, file: File[UploadedFile]) -> dict[str, Any]:
    """`file` is the zip of a release's export."""
    return checking.check_zip(file, file.name or "the file").as_json()


@router.get("/releases/{name}", response=ReleaseDetail)
def get_release(request: HttpRequest, name: str) -> Release:
    return release_named(name)


@router.get("/releases/{name}/tasks", response=list[MemberOut])
@paginate(Pages)
def list_release_tasks(request: HttpRequest, name: str, decayed: bool | None = None) -> QuerySet[Member]:
    return reports.members(release_named(name), decayed=decayed).prefetch_related("task__repository")


@router.get("/releases/{name}/manifest")
def get_manifest(request: HttpRequest, name: str) -> HttpResponseBase:
    return manifest_response(release_named(name))


@router.get("/releases/{name}/card")
def get_card(request: HttpRequest, name: str) -> HttpResponseBase:
    """As Markdown."""
    return card_response(release_named(name))


@router.get("/releases/{name}/diff", response=DifferenceOut)
def compare_releases(request: HttpRequest, name: str, since: str) -> dict[str, Any]:
    """What it adds to the release `since`, removes and changes."""
    found = reports.compare(release_named(since), release_named(name))
    return {**found.tally, "changes": list(map(asdict, found.changes))}
