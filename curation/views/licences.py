"""The licences page, and the push of a release."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import BaseModel

from curation.models import Dataset, Job, Licence, Release, Repository
from curation.services import listings
from curation.services.licences import auditing, reports, settings
from curation.services.releases import pushing
from curation.views.common import form_of, page_of, render, require_curator, signed_in
from harness.records import printable


class Declaration(BaseModel):
    public: bool | None = None


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    """Posting starts a scan."""
    if request.method == "POST":
        user = require_curator(request)
        auditing.submit(form_of(request, auditing.ScanOptions), user)
        return redirect("licences")
    job = listings.jobs().filter(kind=Job.Kind.LICENCES).first()
    report = reports.report(with_errors=signed_in(request).may_curate)
    context = {
        "report": report,
        "page": page_of(request, report.repositories, 25),
        "job": job if job and job.state != Job.State.DONE else None,
        "live": job and job.active,
    }
    return render(request, "licences/index.html", context)


@require_POST
def allow(request: HttpRequest) -> HttpResponse:
    settings.set_allowed([request.POST.get("allowed", "")], require_curator(request))
    return _saved(request)


@require_POST
def rule(request: HttpRequest, pk: int) -> HttpResponse:
    user = require_curator(request)
    settings.rule(get_object_or_404(Licence, pk=pk), request.POST.get("spdx", ""), user)
    return _saved(request)


@require_POST
def declare(request: HttpRequest, pk: int) -> HttpResponse:
    user = require_curator(request)
    settings.declare(get_object_or_404(Repository, pk=pk), form_of(request, Declaration).public, user)
    return _saved(request)


@require_POST
def terms(request: HttpRequest, pk: int) -> HttpResponse:
    user = require_curator(request)
    settings.set_terms(get_object_or_404(Dataset, pk=pk), request.POST.get("spdx", ""), user)
    return _saved(request)


@require_POST
def push(request: HttpRequest, name: str) -> HttpResponse:
    user, release = require_curator(request), get_object_or_404(Release, name=printable(name))
    targets = form_of(request, pushing.Targets)
    job = pushing.submit(pushing.PushOptions(release=release.name, **targets.model_dump()), user)
    messages.success(request, f"The push of {release} is job {job.pk}.")
    return redirect("jobs")


def _saved(request: HttpRequest) -> HttpResponse:
    messages.success(request, "Saved. Releases that are already cut do not change.")
    back = redirect("licences")
    if (page := request.GET.get("page", "")).isascii() and page.isdigit():
        back["Location"] += f"?page={page}"
    return back
