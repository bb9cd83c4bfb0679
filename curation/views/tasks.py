from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from curation.models import Finding, Repository, Task
from curation.services import jobs, listings, reviews
from curation.services.options import VerifyOptions
from curation.services.tasks import failed_recheck
from curation.views import diffs, statements
from curation.views.common import download, filter_of, page_of, render, require_curator, signed_in
from curation.views.forms import DecisionForm, checked
from curation.views.runs import grid_context

_PATCHES = {"gold": "Gold patch", "test": "Test patch", "bug": "Bug patch"}


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    wanted = filter_of(request, listings.TaskFilter)
    context = {
        "page": page_of(request, listings.tasks(wanted)),
        "wanted": wanted,
        "filtered": wanted != listings.TaskFilter(),
        "repositories": Repository.objects.order_by("name"),
        "languages": listings.task_languages(),
        "next": reviews.next_pending(),
    }
    return render(request, "tasks/index.html", context)


@require_safe
def detail(request: HttpRequest, task_id: str) -> HttpResponse:
    task = get_object_or_404(Task, public_id=task_id)
    revision = task.current
    findings = list(revision.findings.select_related("dismissed_by"))
    decisions = list(revision.decisions.select_related("reviewer").order_by("decided_at"))
    context = {
        "task": task,
        "revision": revision,
        "findings": [(repeats[0], len(repeats)) for repeats in reviews.group_repeats(findings)],
        "segments": statements.segments(revision.statement, findings),
        "patches": [
            (kind, title, diffs.display(patch)) for kind, title in _PATCHES.items() if (patch := _patch(task, kind))
        ],
        "failed_recheck": failed_recheck(task),
        "decisions": decisions,
        "own": next((each for each in decisions if each.reviewer == request.user), None),
        "next": reviews.next_pending(task),
    }
    return render(request, "tasks/detail.html", context | grid_context(task.verification))


@require_safe
def patch(request: HttpRequest, task_id: str, kind: str) -> HttpResponse:
    task = get_object_or_404(Task, public_id=task_id)
    if kind not in _PATCHES:
        raise Http404
    return download(_patch(task, kind), f"{task.public_id}-{kind}.patch")


@require_POST
def decide(request: HttpRequest, task_id: str) -> HttpResponse:
    task = get_object_or_404(Task, public_id=task_id)
    reviews.decide(task, signed_in(request), **checked(DecisionForm(request.POST)))
    return redirect("task", task_id)


@require_POST
def dismiss(request: HttpRequest, task_id: str, pk: int) -> HttpResponse:
    finding = get_object_or_404(Finding, pk=pk, revision__task__public_id=task_id)
    reviews.set_dismissed(finding, signed_in(request), request.POST.get("dismissed") != "false")
    return redirect("task", task_id)


@require_POST
def verify(request: HttpRequest, task_id: str) -> HttpResponse:
    user, task = require_curator(request), get_object_or_404(Task, public_id=task_id)
    jobs.submit_verify(VerifyOptions(tasks=(task.public_id,)), user)
    messages.success(request, f"{task.public_id} will be verified again.")
    return redirect("jobs")


def _patch(task: Task, kind: str) -> bytes:
    return bytes(getattr(task.current, f"{kind}_patch"))
