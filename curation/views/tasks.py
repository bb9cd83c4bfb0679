"""The page on which a task is reviewed, and the parts that it loads later."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from curation.errors import ConflictError
from curation.models import Suspect, Task
from curation.services import exports, listings, offers, ranking, reruns, trail
from curation.services.leaks.seen import group_repeats
from curation.services.review import rubric
from curation.services.tasks import failed_recheck
from curation.services.workbench import Bench, bench
from curation.views import diffs, spans
from curation.views.audits import panel_context
from curation.views.common import download, render, signed_in, task_named
from curation.views.reviews import back_to, scope_query
from curation.views.runs import grid_context
from harness.errors import PatchmillError
from harness.llm.settings import configured_model
from harness.statements.thin import thinness

_PATCHES = {"gold": "Gold patch", "test": "Test patch", "bug": "Bug patch"}
_MOST_FINDINGS = 200
_MOST_LINKS = 5


@require_safe
def detail(request: HttpRequest, task_id: str) -> HttpResponse:
    task, user = task_named(task_id), signed_in(request)
    seen = bench(task, user)
    recheck = failed_recheck(task)
    answer = seen.opinions.own or seen.draft
    groups = sorted(
        group_repeats(seen.findings), key=lambda each: (each[0].finding.orphaned, each[0].finding.severity != "leak")
    )
    context = {
        "task": task,
        "revision": task.current,
        "seen": seen,
        "said": seen.opinions,
        "answer": answer,
        "adjudicating": user.may_curate and task.review == Task.Review.DISPUTED,
        "scales": [(scale, answer.ratings.get(scale.key) if answer else None) for scale in rubric.SCALES],
        "findings": [(repeats[0], len(repeats)) for repeats in groups[:_MOST_FINDINGS]],
        "more_findings": len(groups[_MOST_FINDINGS:]),
        "segments": spans.of_task(task.current.statement, seen.findings),
        "thin": thinness(task.current.statement),
        "pull": offers.provenance(task),
        "alike": listings.near_duplicates(task)[:_MOST_LINKS],
        "entries": listings.entries_of(task)[:_MOST_LINKS],
        "members": task.memberships.select_related("release").order_by("-pk")[:_MOST_LINKS],
        "answers": task.solve_rate is not None and ranking.rated_answers(task).count(),
        "attempts": task.samples.count(),
        "doubts": task.suspicions.filter(state=Suspect.State.OPEN),
        "patches": [
            (kind, title, diffs.display(patch, **_shown(request, seen, kind)))
            for kind, title in _PATCHES.items()
            if (patch := _patch(task, kind))
        ],
        "split": request.session.get("split", False),
        "failed_recheck": recheck,
        "recheck_detail": recheck and listings.text_for(user, recheck.detail, task.repository),
        "events": trail.events(user, trail.TrailFilter(task=task.public_id))[:10],
        "model": configured_model(),
        "query": scope_query(request),
        "last": request.session.get("last_review"),
    }
    return render(request, "tasks/detail.html", context | grid_context(task.verification) | panel_context(task, user))


def _shown(request: HttpRequest, seen: Bench, kind: str) -> dict[str, Any]:
    return {"split": request.session.get("split", False), "notes": diffs.notes_on(kind, seen.findings)}


@require_safe
def patch_file(request: HttpRequest, task_id: str, kind: str, index: int) -> HttpResponse:
    task = task_named(task_id)
    files = diffs.display(_patch(task, kind), only=index, **_shown(request, bench(task, signed_in(request)), kind))
    if not files:
        raise Http404
    return render(request, "tasks/lines.html", {"file": files[0], "split": request.session.get("split", False)})


@require_POST
def switch_layout(request: HttpRequest, task_id: str) -> HttpResponse:
    request.session["split"] = not request.session.get("split", False)
    return back_to(request, task_named(task_id))


@require_safe
def context_window(request: HttpRequest, task_id: str) -> HttpResponse:
    task = task_named(task_id)
    try:
        files, error = exports.window_for(task, signed_in(request)), ""
    except PatchmillError as refusal:
        files, error = (), str(refusal)
    context = {"files": [(file, len(file.content.splitlines())) for file in files], "error": error}
    return render(request, "tasks/context.html", context)


@require_safe
def patch(request: HttpRequest, task_id: str, kind: str) -> HttpResponse:
    task = task_named(task_id)
    return download(_patch(task, kind), f"{task.public_id}-{kind}.patch")


@require_POST
def verify(request: HttpRequest, task_id: str) -> HttpResponse:
    task, user = task_named(task_id), signed_in(request)
    try:
        job = reruns.submit(task, user)
    except ConflictError as refusal:
        messages.error(request, str(refusal))
        return back_to(request, task)
    messages.success(request, f"{task.public_id} will be verified{' again' * (not task.untried)}, as job {job.pk}.")
    # A reviewer keeps their place in the queue.
    return redirect("jobs") if user.may_curate else back_to(request, task)


def _patch(task: Task, kind: str) -> bytes:
    if kind not in _PATCHES:
        raise Http404
    return bytes(getattr(task.current, f"{kind}_patch"))
