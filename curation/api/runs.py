from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from curation.models import Run, Verification
from curation.models.packing import read_log
from curation.views.common import download
from harness.records import Evidence, TestResult

router = Router(tags=["runs"])


class RunOut(Schema):
    id: int
    side: str
    early: bool
    problem: str = Field(description="Why the tests could not be run. Empty when they ran, even if they failed.")
    seconds: float


class RunDetail(RunOut):
    results: dict[str, TestResult] = Field(alias="record.results")
    load_errors: dict[str, str] = Field(alias="record.load_errors")


class VerificationOut(Schema):
    id: int
    outcome: str
    reason: str
    detail: str
    environment_id: int | None
    evidence: Evidence
    runs: list[RunOut]
    created_at: datetime


@router.get("/verifications/{int:verification_id}", response=VerificationOut)
def get_verification(request: HttpRequest, verification_id: int) -> Verification:
    return get_object_or_404(Verification, pk=verification_id)


@router.get("/verifications/{int:verification_id}/log")
def get_setup_log(request: HttpRequest, verification_id: int) -> HttpResponse:
    """The output of the install and build steps, as plain text."""
    verification = get_object_or_404(Verification, pk=verification_id)
    return download(read_log(verification.log), f"setup-{verification_id}.log")


@router.get("/runs/{int:run_id}", response=RunDetail)
def get_run(request: HttpRequest, run_id: int) -> Run:
    return get_object_or_404(Run, pk=run_id)


@router.get("/runs/{int:run_id}/log")
def get_run_log(request: HttpRequest, run_id: int) -> HttpResponse:
    """The test runner's output, as plain text."""
    return download(read_log(get_object_or_404(Run, pk=run_id).log), f"run-{run_id}.log")
