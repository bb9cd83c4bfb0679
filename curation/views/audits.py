"""The audit's panel on the review page."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import BaseModel

from curation.models import Task, User
from curation.services import auditing, audits, statements
from curation.services.workbench import bench
from curation.views import diffs
from curation.views.common import download, form_of, render, require_curator, signed_in, task_named
from curation.views.reviews import back_to, scope_query


class Start(BaseModel):
    again: bool = False


class Edit(BaseModel):
    revision: int | None = None


def panel_context(task: Task, viewer: User) -> dict[str, Any]:
    report = audits.report_for(task, viewer)
    survivors = report.strength.survivors if report.strength else ()
    return {
        "audit": report,
        "audit_job": audits.latest_job(task),
        "survivors": [(each, diffs.display((each.diff or each.patch).encode(errors="replace"))) for each in survivors],
    }


@require_http_methods(["GET", "HEAD", "POST"])
def panel(request: HttpRequest, task_id: str) -> HttpResponse:
    """Posting starts the audit. The panel then asks for itself until the job ends."""
    task, user = task_named(task_id), signed_in(request)
    if request.method == "POST":
        options = auditing.AuditOptions(tasks=(task.public_id,), again=form_of(request, Start).again)
        auditing.submit(options, require_curator(request))
        if not request.headers.get("HX-Request"):
            return back_to(request, task)
    context = {"task": task, "seen": bench(task, user), "query": scope_query(request), "alone": True}
    return render(request, "tasks/audit.html", context | panel_context(task, user))


@require_safe
def survivor(request: HttpRequest, task_id: str, number: int) -> HttpResponse:
    strength = audits.report(task := task_named(task_id)).strength
    if not strength or not 1 <= number <= len(strength.survivors):
        raise Http404
    patch = strength.survivors[number - 1].patch.encode(errors="surrogateescape")
    return download(patch, f"{task.public_id}-survivor-{number}.patch")


@require_POST
def add_interface(request: HttpRequest, task_id: str) -> HttpResponse:
    task = task_named(task_id)
    number = form_of(request, Edit).revision or task.current.number
    proposal = statements.propose_interface(task)
    saved = statements.save(task, signed_in(request), proposal, revision=number)
    screened = "The statement still leaks." if proposal.leaks else "The screen finds no leak in it."
    messages.success(request, f"Saved as revision {saved.number}. {screened}{proposal.caveat}")
    return back_to(request, task)
