"""Named runs: starting them, their figures, and comparing them."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.models import Evaluation, Release, User
from curation.services.evaluations import reports, runs, uploads
from curation.services.evaluations.figures import Result
from curation.services.evaluations.options import SolveRequest, SolverOptions, UploadRequest
from curation.services.evaluations.solver import Solver
from curation.services.options import RunOptions
from curation.services.texts import validated
from curation.views.common import download, filter_of, form_of, given, page_of, render, require_curator, signed_in
from harness.errors import PatchmillError
from harness.llm.settings import configured_model
from harness.records import printable

_RUNS_A_PAGE = 25
_FLAGS = {"introduced_bug": "Introduced a bug", "tampered": "Edits undone", "far": "Far from gold"}


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    release = printable(request.GET.get("release", ""))
    page = page_of(request, runs.runs().filter(release__name=release) if release else runs.runs(), _RUNS_A_PAGE)
    used = Release.objects.exclude(evaluations=None).order_by("-pk").values_list("name", flat=True)
    context = {"page": page, "tables": _by_method(list(map(Result.of, page))), "releases": used, "release": release}
    return render(request, "results/index.html", context)


def _by_method(results: list[Result]) -> list[tuple[str, list[Result]]]:
    tables = ((label, [each for each in results if each.run.method == key]) for key, label in Evaluation.Method.choices)
    return [(label, found) for label, found in tables if found]


@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    user, error = require_curator(request), ""
    if request.method == "POST":
        try:
            timeout = request.POST.get("timeout")
            options = validated(RunOptions, {"timeout": timeout} if timeout else {})
            run = _solving(request, user) if request.POST.get("how") == "solve" else _uploaded(request, user)
            runs.submit(run, options, user)
            return redirect("evaluation", run.name)
        except PatchmillError as refusal:
            error = str(refusal)
    context = {
        "releases": Release.objects.order_by("-pk").values_list("name", "size"),
        "model": configured_model(),
        "largest": uploads.LARGEST_UPLOAD >> 20,
        "error": error,
        # Each form shows only what was typed into it.
        "typed": {request.POST.get("how") or "upload": request.POST.dict()} if error else {},
    }
    return render(request, "results/new.html", context, 400 if error else 200)


def _uploaded(request: HttpRequest, user: User) -> Evaluation:
    added = uploads.add_upload(form_of(request, UploadRequest), request.FILES.get("file"), user)
    for warning in added.warnings:
        messages.warning(request, warning)
    return added.run


def _solving(request: HttpRequest, user: User) -> Evaluation:
    lines = filter(None, map(str.strip, request.POST.get("agent_env", "").splitlines()))
    variables = {name if sign else "": value for name, sign, value in (line.partition("=") for line in lines)}
    # The host's files are for a command alone to give away.
    solver = validated(SolverOptions, given(request.POST, SolverOptions) | {"agent_env": variables, "agent_mount": ()})
    return runs.start_solving(form_of(request, SolveRequest), Solver.of(solver), user)


@require_safe
def detail(request: HttpRequest, name: str) -> HttpResponse:
    run, wanted = run_named(name), filter_of(request, reports.SampleFilter)
    # Jobs are read first: one that ends meanwhile then costs one more poll, not its result.
    recent = list(runs.jobs_of(run)[:1])
    context = {
        "run": run,
        "jobs": [job for job in recent if job.state != job.State.DONE],
        "live": any(job.active for job in recent),
        "result": Result.of(run),
        "page": page_of(request, reports.samples([run], wanted)),
        "flags": _FLAGS,
        "others": runs.runs().exclude(pk=run.pk).values_list("name", flat=True)[:100],
    }
    return render(request, "results/detail.html", context)


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    found = reports.compare(_chosen(request))
    everything = "all" in request.GET
    context = {
        "tables": _by_method(found.results),
        "results": found.results,
        "pairs": found.pairs,
        "groups": reports.side_by_side(found.results),
        "page": page_of(request, reports.task_rows(found.results, differing=not everything)),
        "everything": everything,
    }
    return render(request, "results/compare.html", context)


@require_safe
def figures_csv(request: HttpRequest) -> HttpResponse:
    return csv_download(reports.figures_csv(reports.compare(_chosen(request)).results), "figures.csv")


@require_safe
def attempts_csv(request: HttpRequest) -> HttpResponse:
    found = reports.samples(_chosen(request), filter_of(request, reports.SampleFilter))
    return csv_download(reports.samples_csv(found, signed_in(request)), "attempts.csv")


@require_POST
def resume(request: HttpRequest, name: str) -> HttpResponse:
    user = require_curator(request)
    runs.resume(run_named(name), user)
    return redirect("evaluation", name)


@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    user = require_curator(request)
    runs.delete(run_named(name), user)
    messages.success(request, f"Deleted the run {name}.")
    return redirect("results")


def run_named(name: str) -> Evaluation:
    try:
        return runs.find_run(name)
    except PatchmillError as error:
        raise Http404(str(error)) from error


def _chosen(request: HttpRequest) -> list[Evaluation]:
    if not (names := request.GET.getlist("run")):
        raise PatchmillError("No run is chosen. Tick one or more on the Results page.")
    return list(map(run_named, names))


def csv_download(text: str, name: str) -> HttpResponse:
    response = download(text.encode(), name)
    response["Content-Type"] = "text/csv; charset=utf-8"
    return response
