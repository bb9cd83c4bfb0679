"""The flaky-test reports, investigations and quarantine."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from curation.models import Commit, FlakyTest, Investigation, Job, Observation, Repository, Verification
from curation.models.packing import read_log
from curation.services import jobs
from curation.services.flaky import history, investigating, quarantine, reports
from curation.services.flaky.comparison import Row, compare
from curation.services.options import InvestigateOptions
from curation.services.texts import validated
from curation.views import logs
from curation.views.common import given, page_of, render, require_curator, task_named
from harness.flaky.records import Sample

_LISTED = 10


@require_safe
def of_repository(request: HttpRequest, pk: int) -> HttpResponse:
    return _report(request, get_object_or_404(Repository, pk=pk), None)


@require_safe
def of_commit(request: HttpRequest, pk: int, sha: str) -> HttpResponse:
    commit = get_object_or_404(Commit, repository=pk, sha=sha)
    return _report(request, commit.repository, commit)


@require_safe
def of_task(request: HttpRequest, task_id: str) -> HttpResponse:
    task = task_named(task_id)
    return _report(request, task.repository, Commit.objects.filter(task=task).first())


@require_safe
def of_verification(request: HttpRequest, pk: int) -> HttpResponse:
    """For the grid's rows, which know nothing else."""
    verification = get_object_or_404(Verification, pk=pk)
    if commit := Commit.objects.filter(verification=verification).first():
        return _report(request, commit.repository, commit)
    if verification.environment is None:
        raise Http404
    return _report(request, verification.environment.repository, None)


def _report(request: HttpRequest, repository: Repository, commit: Commit | None) -> HttpResponse:
    unread = history.catch_up(repository, first=commit)
    if named := history.find(repository, request.GET.get("test", "")):
        return redirect("flaky-test", named.pk)
    page = page_of(request, reports.tests_of(repository, commit), 25)
    rows = reports.summaries(repository, list(page))
    here: dict[int, Observation] = {}
    context: dict[str, Any] = {"repository": repository, "commit": commit, "page": page, "unread": unread}
    if commit:
        seen = Observation.objects.filter(verification__in=history.tries_of(commit), test__in=list(page))
        here = {each.test_id: each for each in seen.order_by("verification_id")}
        context |= _flip(seen.filter(flips__gt=0).order_by("verification_id").last())
    return render(request, "flaky/report.html", context | {"rows": [(row, here.get(row.id)) for row in rows]})


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    test = get_object_or_404(FlakyTest, pk=pk)
    # Jobs are read first: one that ends while the page is built then costs one more poll, not its result.
    shown = investigating.jobs_about(test)
    unread = history.catch_up(test.repository)
    page = page_of(request, reports.observations(test), 10)
    flips = reports.observations(test).filter(flips__gt=0)
    wanted = request.GET.get("logs", "")
    chosen = flips.filter(verification=int(wanted)).first() if wanted.isdecimal() and len(wanted) < 18 else None
    costs, repaired = reports.commits_with(test, blamed=True), reports.commits_with(test, repaired=True)
    found = reports.investigations(test)
    context = {
        "repository": test.repository,
        "flaky": test,
        "summary": reports.summary_of(test),
        "quarantine": reports.quarantine_of(test),
        "never": quarantine.NEVER_FAIL_TO_PASS,
        "jobs": shown,
        "live": any(job.active for job in shown),
        "unread": unread,
        "page": page,
        "sightings": reports.sightings(test, list(page)),
        "costs": costs[:_LISTED],
        "more_costs": max(0, costs.count() - _LISTED),
        "repaired": repaired[:_LISTED],
        "places": investigating.places(test),
        "investigation": found.first(),
        "earlier": found.defer("packed_diagnosis")[1:_LISTED],
    }
    # A poll takes only the live part.
    polling = request.headers.get("HX-Request")
    return render(request, "flaky/test.html", context | _flip(None if polling else chosen or flips.first()))


def _flip(observation: Observation | None) -> dict[str, Any]:
    runs = reports.differing_runs(observation) if observation else None
    if observation is None or runs is None:
        return {}
    name = observation.test.test
    passing, failing = (Sample("", run.record.result(name).message, logs.readable(read_log(run.log))) for run in runs)
    return {"flip": observation, "runs": runs, "failure": failing.message, "compared": _compared(passing, failing)}


def _compared(passing: Sample | None, failing: Sample | None) -> list[Row]:
    return compare(*(logs.plain(sample.log) if sample else "" for sample in (passing, failing)))


@require_safe
def investigation(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Investigation, pk=pk)
    tallies, wanted = found.diagnosis.tallies, request.GET.get("condition")
    # A condition that has only one kind of run is set against the other kind from the control, or from any.
    ordered = sorted(tallies, key=lambda each: (each.condition != wanted, each.condition != "control"))
    passing = next((each.passing for each in ordered if each.passing), None)
    failing = next((each.failing for each in ordered if each.failing), None)
    context = {
        "repository": found.test.repository,
        "investigation": found,
        "passing": passing,
        "failing": failing,
        "failure": failing.message if failing else "",
        "compared": _compared(passing, failing) if passing and failing else None,
        "only": passing or failing,
    }
    return render(request, "flaky/investigation.html", context)


@require_POST
def investigate(request: HttpRequest, pk: int) -> HttpResponse:
    user, repository = require_curator(request), get_object_or_404(Repository, pk=pk)
    values = given(request.POST, InvestigateOptions) | {"sandbox": "auto"}
    # By its number where it has one: a form changes the line ends in an id.
    if (number := request.POST.get("flaky", "")).isdecimal():
        values["test"] = get_object_or_404(FlakyTest, repository=repository, pk=number[:18]).test
    job = investigating.submit(repository, validated(InvestigateOptions, values), user)
    test = history.find(repository, job.options["test"])
    assert test is not None
    return redirect("flaky-test", test.pk)


@require_POST
def change_quarantine(request: HttpRequest, pk: int, lifting: bool) -> HttpResponse:
    user, test = require_curator(request), get_object_or_404(FlakyTest, pk=pk)
    reason = request.POST.get("reason", "")
    affected = quarantine.lift(test, user) if lifting else quarantine.impose(test, reason, user)
    quarantine.queue(test, affected, user)
    messages.success(request, f"{'Quarantine lifted' if lifting else 'Quarantined'}. {affected}")
    return redirect("flaky-test", pk)


@require_POST
def change_job(request: HttpRequest, pk: int, job_id: int) -> HttpResponse:
    """As on the page of jobs, but it comes back to the test."""
    require_curator(request)
    test, job = get_object_or_404(FlakyTest, pk=pk), get_object_or_404(Job, pk=job_id)
    if "retry" in request.POST:
        jobs.retry(job)
    else:
        jobs.cancel(job)
    return redirect("flaky-test", test.pk)
