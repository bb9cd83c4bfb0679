"""The queue of tasks that runs cast doubt on, and every run's attempts at one task."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_safe

from curation.errors import status_of
from curation.models import Suspect
from curation.services.evaluations import reports, suspects
from curation.views.common import filter_of, page_of, render, signed_in, task_named
from harness.errors import PatchmillError


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    wanted = filter_of(request, suspects.SuspectFilter)
    context = {"page": page_of(request, suspects.suspects(wanted, signed_in(request))), "wanted": wanted}
    return render(request, "results/suspects.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def of_task(request: HttpRequest, task_id: str) -> HttpResponse:
    task, error, status = task_named(task_id), "", 200
    if request.method == "POST":
        ruling = request.POST.get("ruling", "")
        try:
            suspects.rule(task, signed_in(request), ruling, request.POST.get("reason", ""))
        except PatchmillError as refusal:
            error, status = str(refusal), status_of(refusal)
        else:
            messages.success(request, f"{task} is {'kept' if ruling == 'keep' else 'rejected'}.")
            return redirect("suspects")
    doubts = list(suspects.seen_by(signed_in(request)).filter(task=task).select_related("ruled_by").order_by("pk"))
    context = {
        "task": task,
        "doubts": doubts,
        "is_open": any(each.state == Suspect.State.OPEN for each in doubts),
        "page": page_of(request, reports.samples(None, reports.SampleFilter(task=task.public_id))),
        "error": error,
    }
    return render(request, "results/task.html", context, status)
