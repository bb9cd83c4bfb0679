"""The grid of tests by run, and the logs behind it."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from curation.models import Commit, Run, Task, Verification
from curation.models.packing import read_log
from curation.services import grid
from curation.views import logs
from curation.views.common import download, render

ROWS_AT_A_TIME = 50

_GROUP_WORDS = {
    "fail_to_pass": ("Fail to pass", "Fail without the fix and pass with it."),
    "flaky": ("Flaky", "Changed their result between like runs."),
    "broken": ("Broken by the fix", "Pass without the fix and fail with it."),
    "set_aside": ("Set aside", "In neither list."),
    "pass_to_pass": ("Pass to pass", "Pass with and without the fix."),
}
_FOLDED = ("set_aside", "pass_to_pass")


def grid_context(verification: Verification | None) -> dict[str, Any]:
    """What `runs/grid.html` needs."""
    if verification is None:
        return {}
    runs = grid.all_columns(verification)
    columns = grid.grid_columns(verification, runs)
    groups = [
        _group(verification, columns, key, None if key in _FOLDED and count > 5 else "1")
        for key in grid.GROUPS
        if (count := len(getattr(verification.evidence, key)))
    ]
    return {"verification": verification, "runs": runs, "columns": columns, "groups": groups}


@require_safe
def more_tests(request: HttpRequest, pk: int, key: str) -> HttpResponse:
    verification = get_object_or_404(Verification, pk=pk)
    if key not in grid.GROUPS:
        raise Http404
    columns = grid.grid_columns(verification, grid.all_columns(verification))
    group = _group(verification, columns, key, request.GET.get("page", "1"))
    return render(request, "runs/rows.html", {"verification": verification, "columns": columns, "group": group})


@require_safe
def run_log(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    test = request.GET.get("test")
    context = {"run": run, "test": test, "result": run.record.result(test) if test else None}
    return _log(request, run.verification, run.log, f"run-{pk}.log", context)


@require_safe
def setup_log(request: HttpRequest, pk: int) -> HttpResponse:
    verification = get_object_or_404(Verification, pk=pk)
    return _log(request, verification, verification.log, f"setup-{pk}.log", {})


def _log(
    request: HttpRequest, verification: Verification, file: FieldFile, name: str, context: dict[str, Any]
) -> HttpResponse:
    if "raw" in request.GET:
        return download(read_log(file), name)
    context |= {
        "verification": verification,
        "runs": grid.all_columns(verification),
        "log": logs.readable(read_log(file)),
        "task": Task.objects.filter(verification=verification).first(),
        "commit": Commit.objects.filter(verification=verification).first(),
    }
    return render(request, "runs/log.html", context)


def _group(
    verification: Verification, columns: Sequence[grid.Column], key: str, page_number: str | None
) -> dict[str, Any]:
    """One page of a group's rows; none when there is no page number."""
    pages = Paginator(grid.tests(verification.evidence, key), ROWS_AT_A_TIME)
    page = pages.get_page(page_number) if page_number else None
    title, meaning = _GROUP_WORDS[key]
    return {
        "key": key,
        "title": title,
        "meaning": meaning,
        "count": pages.count,
        "rows": grid.rows(verification.evidence, columns, list(page or ())),
        "remaining": pages.count - (page.end_index() if page else 0),
        "next_page": page.number + 1 if page else 1,
    }
