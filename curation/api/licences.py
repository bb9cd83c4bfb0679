from typing import Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.schemas import Strict
from curation.models import Dataset, Job, Licence, Release, Repository
from curation.services.licences import auditing, reports, settings
from curation.services.releases import pushing
from harness.records import printable

router = Router(tags=["licences"])


class LicenceEvidence(Schema):
    path: str
    says: str


class LicenceOut(Schema):
    id: int
    spdx: str | None = Field(description="Null while it is in doubt.")
    allowed: bool
    ruled: bool = Field(description="`spdx` is a curator's reading.")
    doubt: str | None
    only_bundled: bool = Field(description="It is that of the whole tree, which only a bundled release passes on.")
    tasks: int
    evidence: list[LicenceEvidence]


class _Tallied(Schema):
    id: int
    name: str
    tasks: int
    passing: int = Field(description="How many a public release could take.")
    objections: dict[str, int] = Field(description="Why not the rest, with how many.")


class RepositoryLicences(_Tallied):
    visibility: Literal["public", "private", "unknown"]
    visibility_reason: str
    licences: list[LicenceOut]
    error: str | None = Field(description="Why a licence could not be read. Shown to curators only.")


class DatasetLicence(_Tallied):
    spdx: str | None
    allowed: bool


class LicencesOut(Schema):
    allowed: list[str]
    repositories: list[RepositoryLicences]
    datasets: list[DatasetLicence]


class AllowListIn(Strict):
    allowed: list[str] = Field(max_length=1000, description="SPDX ids. `default` stands for the permissive ones.")


class VisibilityIn(Strict):
    public: bool | None = Field(description="Null takes the declaration back.")


class SpdxIn(Strict):
    spdx: str | None = Field(description="Null clears it.")


@router.get("/licences", response=LicencesOut)
def get_licences(request: HttpRequest) -> dict[str, object]:
    """As the last scan left them."""
    found = reports.report(with_errors=caller(request).may_curate)
    return {
        "allowed": found.allowed,
        "repositories": [each.as_json() for each in found.repositories],
        "datasets": [each.as_json() for each in found.datasets],
    }


@router.post("/licences/scan", response={202: JobOut}, auth=CURATOR)
def scan_licences(request: HttpRequest, body: auditing.ScanOptions | None = None) -> Status[Job]:
    return Status(202, auditing.submit(body or auditing.ScanOptions(), caller(request)))


@router.put("/licences/allowed", response=LicencesOut, auth=CURATOR)
def set_the_allow_list(request: HttpRequest, body: AllowListIn) -> dict[str, object]:
    settings.set_allowed(body.allowed, caller(request))
    return get_licences(request)


@router.put("/licences/{int:licence_id}/ruling", response=LicencesOut, auth=CURATOR)
def rule_on_a_licence(request: HttpRequest, licence_id: int, body: SpdxIn) -> dict[str, object]:
    settings.rule(get_object_or_404(Licence, pk=licence_id), body.spdx or "", caller(request))
    return get_licences(request)


@router.put("/repositories/{int:repository_id}/visibility", response=LicencesOut, auth=CURATOR)
def declare_visibility(request: HttpRequest, repository_id: int, body: VisibilityIn) -> dict[str, object]:
    settings.declare(get_object_or_404(Repository, pk=repository_id), body.public, caller(request))
    return get_licences(request)


@router.put("/datasets/{int:dataset_id}/licence", response=LicencesOut, auth=CURATOR)
def correct_a_datasets_terms(request: HttpRequest, dataset_id: int, body: SpdxIn) -> dict[str, object]:
    settings.set_terms(get_object_or_404(Dataset, pk=dataset_id), body.spdx or "", caller(request))
    return get_licences(request)


@router.post("/releases/{name}/push", response={202: JobOut}, auth=CURATOR)
def push_a_release(request: HttpRequest, name: str, body: pushing.Targets) -> Status[Job]:
    """With the HF_TOKEN of the worker."""
    release = get_object_or_404(Release, name=printable(name))
    return Status(202, pushing.submit(pushing.PushOptions(release=release.name, **body.model_dump()), caller(request)))
