from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import ValidationError

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.paging import Pages
from curation.models import Evaluation, Job, Suspect
from curation.services.evaluations import reports, runs, suspects, uploads
from curation.services.evaluations.figures import Figures, Paired, Result
from curation.services.evaluations.options import SolveRequest, SolverOptions, UploadRequest
from curation.services.evaluations.solver import Solver
from curation.services.options import RunOptions
from curation.views.common import task_named
from curation.views.evaluations import csv_download, run_named
from curation.views.samples import part_download, sample_at

router = Router(tags=["results"])


class _JobIn(RunOptions):
    sandbox: Literal["auto"] = Field("auto", description="Only the command line can choose another.")


class UploadIn(UploadRequest, _JobIn):
    pass


class SolveIn(SolveRequest, SolverOptions, _JobIn):
    agent_mount: tuple[()] = Field((), description="Only the command line can show the agent files of the host.")


class Started(Schema):
    run: str
    job: JobOut
    warnings: list[str] = Field(default_factory=list)


class NamedRunOut(Schema):
    name: str
    release: str | None
    model: str
    agent: str
    method: Evaluation.Method
    attempts: int
    created_at: datetime
    figures: Figures
    languages: list[Figures]
    sources: list[Figures]


class NamedRuns(Schema):
    items: list[NamedRunOut]
    count: int


class RunsCompared(Schema):
    runs: list[NamedRunOut]
    pairs: list[Paired]


class SampleOut(Schema):
    id: int
    run: str
    model: str
    method: Evaluation.Method
    task: str
    repo: str
    language: str
    source: str
    attempt: int
    verdict: reports.Verdict
    detail: str
    introduced_bug: bool
    tampered: bool
    distance: str = Field(description="Why it is far from gold, if it resolved and is.")
    ending: str = Field(description="Of its solver: finished, timeout or failed. Empty if that ran elsewhere.")
    seconds: float | None
    tokens_in: int | None
    tokens_out: int | None
    dollars: float | None


class Samples(Schema):
    items: list[SampleOut]
    count: int


class SampleDetail(SampleOut):
    patch: str | None
    remark: str
    tampering: list[str]
    repairs: list[str]
    tests: list[reports.ListedTest]


class SuspectOut(Schema):
    task: str
    revision: int
    kind: Suspect.Kind
    evidence: str
    state: Suspect.State
    reason: str
    ruled_by: str | None


class Suspects(Schema):
    items: list[SuspectOut]
    count: int


class SuspectRuling(Schema):
    ruling: Literal["keep", "reject"]
    reason: str


def _page(found: Any, page: Pages.Input, shown: Any) -> dict[str, object]:
    return {"items": list(map(shown, found[page.offset : page.offset + page.limit])), "count": found.count()}


@router.get("/results/runs", response=NamedRuns)
def list_named_runs(request: HttpRequest, page: Query[Pages.Input]) -> dict[str, object]:
    return _page(runs.runs(), page, lambda run: reports.result_json(Result.of(run)))


@router.post("/results/runs", response={202: Started}, auth=CURATOR)
def upload_predictions(request: HttpRequest, file: File[UploadedFile], asked: Form[UploadIn]) -> Status[Any]:
    """Starts a run, or fills what one of that name lacks, and queues its grading."""
    if unknown := sorted(request.POST.keys() - UploadIn.model_fields.keys()):
        raise ValidationError([{"type": "extra_forbidden", "loc": ["form", unknown[0]], "msg": "No such field"}])
    added = uploads.add_upload(asked, file, caller(request))
    job = runs.submit(added.run, asked, caller(request))
    return Status(202, {"run": added.run.name, "job": job, "warnings": added.warnings})


@router.post("/results/solve", response={202: Started}, auth=CURATOR)
def solve(request: HttpRequest, body: SolveIn) -> Status[Any]:
    """Starts a run whose patches are made, and graded, here."""
    solver = Solver.of(SolverOptions(**body.model_dump(include={*SolverOptions.model_fields})))
    run = runs.start_solving(body, solver, caller(request))
    return Status(202, {"run": run.name, "job": runs.submit(run, body, caller(request))})


@router.get("/results/runs/{name}", response=NamedRunOut)
def get_named_run(request: HttpRequest, name: str) -> dict[str, Any]:
    return reports.result_json(Result.of(run_named(name)))


@router.delete("/results/runs/{name}", response={204: None}, auth=CURATOR)
def delete_named_run(request: HttpRequest, name: str) -> Status[None]:
    runs.delete(run_named(name), caller(request))
    return Status(204, None)


@router.post("/results/runs/{name}/resume", response={202: JobOut}, auth=CURATOR)
def resume_named_run(request: HttpRequest, name: str) -> Status[Job]:
    """Queues the attempts that are waiting, or ended in an error."""
    return Status(202, runs.resume(run_named(name), caller(request)))


@router.get("/results/comparison", response=RunsCompared)
def compare_runs(request: HttpRequest, run: Query[list[str]]) -> dict[str, object]:
    found = reports.compare(list(map(run_named, run)))
    return {"runs": list(map(reports.result_json, found.results)), "pairs": found.pairs}


@router.get("/results/figures.csv")
def get_figures_csv(request: HttpRequest, run: Query[list[str]]) -> HttpResponse:
    return csv_download(reports.figures_csv(reports.compare(list(map(run_named, run))).results), "figures.csv")


@router.get("/results/attempts.csv")
def get_attempts_csv(request: HttpRequest, run: Query[list[str]], wanted: Query[reports.SampleFilter]) -> HttpResponse:
    found = reports.samples(list(map(run_named, run)), wanted)
    return csv_download(reports.samples_csv(found, caller(request)), "attempts.csv")


@router.get("/results/attempts", response=Samples)
def list_run_attempts(
    request: HttpRequest, wanted: Query[reports.SampleFilter], page: Query[Pages.Input], run: str | None = None
) -> dict[str, object]:
    found = reports.samples([run_named(run)] if run else None, wanted)
    return _page(found, page, lambda sample: reports.sample_json(sample, caller(request)))


@router.get("/results/attempts/{int:attempt_id}", response=SampleDetail)
def get_run_attempt(request: HttpRequest, attempt_id: int) -> dict[str, Any]:
    sample = sample_at(attempt_id)
    evidence = reports.evidence_json(sample, caller(request)) | {"tests": reports.tests_of(sample)}
    return reports.sample_json(sample, caller(request)) | evidence


@router.get("/results/attempts/{int:attempt_id}/{part}")
def get_attempt_part(
    request: HttpRequest, attempt_id: int, part: Literal["candidate", "gold", "log", "transcript"]
) -> HttpResponse:
    """A patch or a log, byte for byte."""
    return part_download(sample_at(attempt_id), part)


@router.get("/suspects", response=Suspects)
def list_suspects(
    request: HttpRequest, wanted: Query[suspects.SuspectFilter], page: Query[Pages.Input]
) -> dict[str, object]:
    return _page(suspects.suspects(wanted, caller(request)), page, suspects.suspect_json)


@router.post("/suspects/{task_id}/ruling", response={204: None}, auth=CURATOR)
def rule_on_suspect(request: HttpRequest, task_id: str, body: SuspectRuling) -> Status[None]:
    suspects.rule(task_named(task_id), caller(request), body.ruling, body.reason)
    return Status(204, None)
