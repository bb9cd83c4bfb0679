"""Marks and rulings on a task, and the board of all of them."""

from typing import get_args

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.views.decorators.http import require_POST, require_safe

from curation.models import User
from curation.services.leaks import board, marks, screening
from curation.services.leaks.seen import Seen, as_seen
from curation.services.workbench import bench
from curation.views.common import filter_of, form_of, page_of, render, signed_in, task_named
from curation.views.reviews import back_to
from harness.wording import count


def visible_finding(task_id: str, pk: int, viewer: User) -> Seen:
    """A colleague's hidden mark answers as one that does not exist."""
    found = next((each for each in bench(task_named(task_id), viewer).findings if each.finding.pk == pk), None)
    if found is None:
        raise Http404
    return found


def annotations_file(viewer: User, wanted: board.BoardFilter) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="annotations.jsonl"'}
    return StreamingHttpResponse(board.annotation_lines(viewer, wanted), "application/jsonl", headers=headers)


@require_POST
def mark(request: HttpRequest, task_id: str) -> HttpResponse:
    task = task_named(task_id)
    marks.mark(task, signed_in(request), form_of(request, marks.Mark))
    return back_to(request, task)


@require_POST
def rule(request: HttpRequest, task_id: str, pk: int) -> HttpResponse:
    user, state = signed_in(request), request.POST.get("state", "")
    finding = visible_finding(task_id, pk, user).finding
    if state == "remove":
        marks.unmark(finding, user)
    else:
        marks.rule(finding, user, "dismissed" if state == "overrule" else state, overrule=state == "overrule")
    return back_to(request, finding.revision.task)


@require_POST
def judge(request: HttpRequest, task_id: str) -> HttpResponse:
    task = task_named(task_id)
    added = screening.ask_the_judge(task, signed_in(request))
    messages.success(request, f"The model added {count(added, 'finding')}.")
    return back_to(request, task)


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    user, wanted = signed_in(request), filter_of(request, board.BoardFilter)
    page = page_of(request, board.findings(user, wanted))
    context = {
        "page": page,
        "rows": [as_seen(each, user) for each in page],
        "wanted": wanted,
        "filtered": wanted != board.BoardFilter(),
        "precision": board.precision(user),
        "kinds": get_args(marks.Kind),
    }
    return render(request, "leaks/board.html", context)


@require_safe
def download(request: HttpRequest) -> StreamingHttpResponse:
    return annotations_file(signed_in(request), filter_of(request, board.BoardFilter))
