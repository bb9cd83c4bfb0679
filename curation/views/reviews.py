"""The queue, and what a reviewer does to a task. The queue's scope rides along in the query string."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect
from pydantic import BaseModel

from curation.models import Task
from curation.services import listings
from curation.services.review import agreement, decisions, queue, rubric, settings
from curation.services.texts import validated
from curation.views.common import filter_of, form_of, render, signed_in, task_named

_SHOWN = 10


class Review(BaseModel):
    verdict: str = ""
    reason: str = ""
    revision: int | None = None
    replaces: int | None = None


class Ratings(BaseModel):
    rating: dict[str, int]


def scope_query(request: HttpRequest) -> str:
    scope = filter_of(request, queue.Scope).model_dump(exclude_none=True)
    return f"?{urlencode(scope)}" if scope else ""


def back_to(request: HttpRequest, task: Task) -> HttpResponse:
    return redirect(reverse("task", args=[task.public_id]) + scope_query(request))


def _whole_page(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """The review form is sent by htmx, so that a refusal leaves what was typed in place."""
    return HttpResponseClientRedirect(response["Location"]) if request.headers.get("HX-Request") else response


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    user, scope = signed_in(request), filter_of(request, queue.Scope)
    disputed = listings.tasks(listings.TaskFilter(review="disputed"), user)
    recent = user.decisions.filter(stands=True).select_related("revision__task").order_by("-pk")
    context = {
        "scope": scope,
        "query": scope_query(request),
        "waiting": queue.waiting_count(user, scope),
        "unfinished": queue.unfinished(user)[:50],
        "disputed": disputed[:_SHOWN],
        "disputed_count": disputed.count(),
        "recent": recent[:_SHOWN],
        "last": request.session.get("last_review"),
    }
    return render(request, "review/queue.html", context)


@require_POST
def take_next(request: HttpRequest) -> HttpResponse:
    scope = filter_of(request, queue.Scope)
    if task := queue.take_next(signed_in(request), scope):
        return back_to(request, task)
    return redirect("spot", scope.spot) if scope.spot else redirect(reverse("queue") + scope_query(request))


@require_POST
def decide(request: HttpRequest, task_id: str) -> HttpResponse:
    task, user, form = task_named(task_id), signed_in(request), form_of(request, Review)
    if form.verdict == "skip":
        queue.skip(task, user, form.reason)
    else:
        decisions.decide(
            task, user, form.verdict, form.reason, _ratings(request), revision=form.revision, replaces=form.replaces
        )
    done = "Skipped" if form.verdict == "skip" else f"{form.verdict.title()}ed"
    request.session["last_review"] = {"task": task.public_id, "done": done}
    # The known answer is there to be learnt from.
    stays = task.known_answer and form.verdict != "skip"
    return _whole_page(request, back_to(request, task) if stays else take_next(request))


def _ratings(request: HttpRequest) -> dict[str, int]:
    given = {scale.key: rating for scale in rubric.SCALES if (rating := request.POST.get(scale.key))}
    return validated(Ratings, {"rating": given}).rating


@require_POST
def undo(request: HttpRequest, task_id: str) -> HttpResponse:
    task = task_named(task_id)
    request.session.pop("last_review", None)
    decisions.undo(task, signed_in(request))
    return back_to(request, task)


@require_POST
def save_draft(request: HttpRequest, task_id: str) -> HttpResponse:
    queue.save_draft(task_named(task_id), signed_in(request), _ratings(request), form_of(request, Review).reason)
    return HttpResponse(status=204)


@require_POST
def hold(request: HttpRequest, task_id: str) -> HttpResponse:
    return render(request, "review/lease.html", {"hold": queue.hold(task_named(task_id), signed_in(request))})


@require_POST
def adjudicate(request: HttpRequest, task_id: str) -> HttpResponse:
    task, form = task_named(task_id), form_of(request, Review)
    decisions.adjudicate(
        task, signed_in(request), form.verdict, form.reason, revision=form.revision, replaces=form.replaces
    )
    messages.success(request, f"You ruled that {task} is {task.review}.")
    return _whole_page(request, back_to(request, task))


@require_POST
def known_answer(request: HttpRequest, task_id: str) -> HttpResponse:
    task, form = task_named(task_id), form_of(request, Review)
    settings.set_known_answer(task, signed_in(request), form.verdict, form.reason)
    return _whole_page(request, back_to(request, task))


@require_safe
def figures(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    context = {
        "agreement": agreement.agreement(user),
        "known": queue.known_answers().select_related("revision")[:50] if user.may_curate else (),
    }
    return render(request, "review/agreement.html", context)
