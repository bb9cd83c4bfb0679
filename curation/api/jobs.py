from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Body, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import Field, RootModel

from curation.api.access import CURATOR, caller
from curation.api.paging import Pages
from curation.models import Job, Repository
from curation.services import jobs, listings, reruns, verifying, workers
from curation.services.options import MineOptions, VerifyOptions
from curation.services.tasks import find_task
from curation.views.common import task_named

router = Router(tags=["jobs"])


class MineRequest(MineOptions):
    sandbox: Literal["auto"] = Field("auto", description="Only the command line can choose another.")

    def options(self) -> MineOptions:
        return MineOptions(**self.model_dump(include=set(MineOptions.model_fields)))


class MineJobIn(MineRequest):
    kind: Literal["mine"]
    repository: int


class VerifyJobIn(VerifyOptions):
    kind: Literal["verify"]
    sandbox: Literal["auto"] = Field("auto", description="Only the command line can choose another.")


class JobIn(RootModel[Annotated[MineJobIn | VerifyJobIn, Field(discriminator="kind")]]):
    pass


class JobOut(Schema):
    id: int
    kind: Job.Kind
    repository_id: int | None
    options: dict[str, Any]
    state: Job.State
    cancel_requested: bool
    urgent: bool = Field(description="A rerun or repair of a few named tasks, which goes before other jobs.")
    waiting: str = Field(description="Why a queued job has not started, such as that no worker has its language.")
    done: int
    total: int
    activity: str
    error: str
    remarks: str
    created_at: datetime
    not_before: datetime | None = Field(description="A queued job waits until then, for a rate limit.")
    started_at: datetime | None
    finished_at: datetime | None

    @staticmethod
    def resolve_options(job: Job, context: dict[str, Any]) -> dict[str, Any]:
        """Statements are only counted: a job is polled, and they can be megabytes. Paths are for curators."""
        hidden = () if caller(context["request"]).may_curate else jobs.PATH_OPTIONS
        shown = {name: value for name, value in job.options.items() if name not in hidden}
        return {name: len(value) if name == "statements" else value for name, value in shown.items()}

    @staticmethod
    def resolve_waiting(job: Job) -> str:
        return workers.why_waiting(job)

    @staticmethod
    def resolve_activity(job: Job, context: dict[str, Any]) -> str:
        return listings.job_text(job.activity, job, caller(context["request"]))

    @staticmethod
    def resolve_remarks(job: Job, context: dict[str, Any]) -> str:
        return listings.job_text(job.remarks, job, caller(context["request"]))

    @staticmethod
    def resolve_error(job: Job, context: dict[str, Any]) -> str:
        return listings.job_text(job.error, job, caller(context["request"]))


@router.get("/jobs", response=list[JobOut])
@paginate(Pages)
def list_jobs(request: HttpRequest, state: Job.State | None = None) -> QuerySet[Job]:
    return listings.jobs().filter(state=state) if state else listings.jobs()


@router.post("/jobs", response={202: JobOut}, auth=CURATOR)
def create_job(request: HttpRequest, body: Body[JobIn]) -> Status[Job]:
    wanted = body.root
    if isinstance(wanted, MineJobIn):
        repository = get_object_or_404(Repository, pk=wanted.repository)
        return Status(202, jobs.submit_mine(repository, wanted.options(), caller(request)))
    ids = tuple(find_task(each).public_id for each in wanted.tasks)
    options = VerifyOptions(tasks=ids, **wanted.model_dump(exclude={"kind", "tasks"}))
    if options.dataset:
        verifying.chosen(options)  # An unknown dataset is refused now, not by a failed job.
    return Status(202, jobs.submit_verify(options, caller(request)))


@router.post("/tasks/{task_id}/verify", response={202: JobOut})
def rerun_task(request: HttpRequest, task_id: str) -> Status[Job]:
    return Status(202, reruns.submit(task_named(task_id), caller(request)))


@router.get("/jobs/{int:job_id}", response=JobOut)
def get_job(request: HttpRequest, job_id: int) -> Job:
    return get_object_or_404(Job, pk=job_id)


@router.post("/jobs/{int:job_id}/cancel", response=JobOut, auth=CURATOR)
def cancel_job(request: HttpRequest, job_id: int) -> Job:
    job = get_object_or_404(Job, pk=job_id)
    jobs.cancel(job)
    return job


@router.post("/jobs/{int:job_id}/retry", response={202: JobOut}, auth=CURATOR)
def retry_job(request: HttpRequest, job_id: int) -> Status[Job]:
    return Status(202, jobs.retry(get_object_or_404(Job, pk=job_id)))
