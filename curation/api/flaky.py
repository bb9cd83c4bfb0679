from typing import Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status
from pydantic import Field

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.models import Commit, FlakyTest, Investigation, Job, Repository
from curation.services.flaky import history, investigating, lookup, quarantine, records, reports
from curation.services.options import InvestigateOptions
from curation.views.common import task_named

router = Router(tags=["flaky tests"])


class Window(Schema):
    limit: int = Field(100, ge=1, le=500)
    offset: int = Field(0, ge=0, le=10**12)


class ReportOut(Schema):
    items: list[reports.Summary]
    count: int
    unread: int = Field(description="Verifications that the figures do not cover yet. Each call reads some more.")


class InvestigateIn(InvestigateOptions):
    sandbox: Literal["auto"] = Field("auto", description="Only the command line can choose another.")


class QuarantineIn(Schema):
    reason: str = ""


class AffectedOut(Schema):
    detail: str
    commits: list[str]
    tasks: list[str]
    fail_to_pass_in: list[str] = Field(description=quarantine.NEVER_FAIL_TO_PASS)
    jobs: list[int]


@router.get("/repositories/{int:repository_id}/flaky-tests", response=ReportOut)
def list_flaky_tests(request: HttpRequest, repository_id: int, window: Query[Window], commit: str = "") -> ReportOut:
    """With `commit`, a hash or the start of one, only those that ran there."""
    repository = get_object_or_404(Repository, pk=repository_id)
    return _report(repository, lookup.find_commit(repository, commit) if commit else None, window)


@router.get("/tasks/{task_id}/flaky-tests", response=ReportOut)
def list_flaky_tests_of_task(request: HttpRequest, task_id: str, window: Query[Window]) -> ReportOut:
    """For a task that was not mined from a commit, those of its repository."""
    task = task_named(task_id)
    return _report(task.repository, Commit.objects.filter(task=task).first(), window)


def _report(repository: Repository, commit: Commit | None, window: Window) -> ReportOut:
    unread = history.catch_up(repository, first=commit)
    tests = reports.tests_of(repository, commit)
    items = reports.summaries(repository, list(tests[window.offset : window.offset + window.limit]))
    return ReportOut(items=items, count=tests.count(), unread=unread)


@router.get("/flaky-tests/{int:test_id}", response=records.Detail)
def get_flaky_test(request: HttpRequest, test_id: int) -> records.Detail:
    """Each run of the history has its log at `/runs/{id}/log`."""
    test = get_object_or_404(FlakyTest, pk=test_id)
    history.catch_up(test.repository)
    return records.detail(test)


@router.post("/flaky-tests/{int:test_id}/quarantine", response=AffectedOut, auth=CURATOR)
def quarantine_test(request: HttpRequest, test_id: int, body: QuarantineIn) -> AffectedOut:
    test = get_object_or_404(FlakyTest, pk=test_id)
    return _queued(request, test, quarantine.impose(test, body.reason, caller(request)))


@router.delete("/flaky-tests/{int:test_id}/quarantine", response=AffectedOut, auth=CURATOR)
def lift_quarantine(request: HttpRequest, test_id: int) -> AffectedOut:
    test = get_object_or_404(FlakyTest, pk=test_id)
    return _queued(request, test, quarantine.lift(test, caller(request)))


def _queued(request: HttpRequest, test: FlakyTest, affected: quarantine.Affected) -> AffectedOut:
    return AffectedOut(
        detail=str(affected),
        commits=list(affected.commits),
        tasks=list(affected.tasks),
        fail_to_pass_in=list(affected.unexcused),
        jobs=[job.pk for job in quarantine.queue(test, affected, caller(request))],
    )


@router.post("/repositories/{int:repository_id}/investigations", response={202: JobOut}, auth=CURATOR)
def investigate(request: HttpRequest, repository_id: int, body: InvestigateIn) -> Status[Job]:
    """When the job is done, the result is at `/jobs/{id}/investigation`."""
    repository = get_object_or_404(Repository, pk=repository_id)
    return Status(202, investigating.submit(repository, body, caller(request)))


@router.get("/investigations/{int:investigation_id}", response=records.Inquiry)
def get_investigation(request: HttpRequest, investigation_id: int) -> records.Inquiry:
    return records.inquiry(get_object_or_404(Investigation, pk=investigation_id))


@router.get("/jobs/{int:job_id}/investigation", response=records.Inquiry)
def get_investigation_of_job(request: HttpRequest, job_id: int) -> records.Inquiry:
    return records.inquiry(get_object_or_404(Investigation, job=job_id))
