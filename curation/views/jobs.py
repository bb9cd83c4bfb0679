from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from curation.models import Job
from curation.services import jobs, listings, workers
from curation.views.common import page_of, render, require_curator


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    context = {"live": listings.active_jobs().exists(), "page": page_of(request, listings.jobs(), 25)}
    return render(request, "jobs/index.html", context)


@require_safe
def board(request: HttpRequest) -> HttpResponse:
    return render(request, "jobs/workers.html", {"board": workers.board()})


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    require_curator(request)
    job = get_object_or_404(Job, pk=pk)
    jobs.cancel(job)
    return _back(request, job)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    require_curator(request)
    return _back(request, jobs.retry(get_object_or_404(Job, pk=pk)))


def _back(request: HttpRequest, job: Job) -> HttpResponse:
    page = request.POST.get("from", "")
    if job.repository_id and page in ("repository", "synthetic"):
        return redirect(page, job.repository_id)
    if page == "evaluation" and job.kind == Job.Kind.EVALUATE:
        return redirect(page, job.options["name"])
    return redirect(page if page in ("datasets", "releases", "licences", "watch", "workers") else "jobs")
