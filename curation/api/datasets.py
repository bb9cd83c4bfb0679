from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.paging import Pages
from curation.models import Dataset, Entry, Job
from curation.services.datasets import importing, reports
from curation.services.datasets.options import ImportRequest
from harness.formats.published import Claim

router = Router(tags=["datasets"])


class HubIn(ImportRequest):
    hub: str = Field(max_length=200, description="OWNER/NAME on Hugging Face.")


class DatasetOut(Schema):
    """The counts are of rows. A duplicate counts with the task that it repeats."""

    id: int
    name: str
    format: str
    licence: str
    created_at: datetime
    rows: int
    imported: int
    duplicates: int
    errors: int
    lacking: int
    leaks: int
    unverified: int
    verified: int
    rejected: int


class RowOut(Schema):
    id: int
    place: str
    source_id: str
    outcome: Entry.Outcome
    reason: str
    lacks: list[str]
    task: str | None = Field(description="The id of the task that it made or repeats.")

    @staticmethod
    def resolve_task(entry: Entry) -> str | None:
        return entry.task.public_id if entry.task else None


class RowDetail(RowOut):
    claim: Claim = Field(description="The test lists that the row gives.")
    fields: dict[str, Any] = Field(description="Its other fields. Some tell the fix.")


@router.get("/datasets", response=list[DatasetOut])
@paginate(Pages)
def list_datasets(request: HttpRequest) -> QuerySet[Dataset]:
    return reports.datasets()


@router.post("/datasets", response={202: JobOut}, auth=CURATOR)
def upload_dataset(request: HttpRequest, file: File[list[UploadedFile]], asked: Form[ImportRequest]) -> Status[Job]:
    """Several files are read as one folder."""
    return Status(202, importing.submit(asked, file, "", caller(request)))


@router.post("/datasets/hub", response={202: JobOut}, auth=CURATOR)
def import_from_the_hub(request: HttpRequest, body: HubIn) -> Status[Job]:
    return Status(202, importing.submit(body, [], body.hub, caller(request)))


@router.get("/datasets/{int:dataset_id}", response=DatasetOut)
def get_dataset(request: HttpRequest, dataset_id: int) -> Dataset:
    return get_object_or_404(reports.datasets(), pk=dataset_id)


@router.get("/datasets/{int:dataset_id}/rows", response=list[RowOut])
@paginate(Pages)
def list_rows(request: HttpRequest, dataset_id: int, wanted: Query[reports.EntryFilter]) -> QuerySet[Entry]:
    return reports.entries(get_object_or_404(Dataset, pk=dataset_id), wanted)


@router.get("/datasets/{int:dataset_id}/rows/{int:row_id}", response=RowDetail)
def get_row(request: HttpRequest, dataset_id: int, row_id: int) -> Entry:
    return get_object_or_404(Entry, dataset=dataset_id, pk=row_id)
