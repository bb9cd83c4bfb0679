"""The page that sets a dataset's test lists beside ours."""

from typing import Literal

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from pydantic import BaseModel

from curation.services import listings
from curation.services.datasets import comparing
from curation.services.tasks import failed_recheck
from curation.views.common import filter_of, page_of, render, signed_in, task_named
from harness.verify.comparison import WORDS


class Shown(BaseModel):
    row: int | None = None
    show: Literal["differences", "agreed", "ours"] = "differences"


@require_safe
def comparison(request: HttpRequest, task_id: str) -> HttpResponse:
    task, shown = task_named(task_id), filter_of(request, Shown)
    entries = comparing.entries_of(task)
    entry = next((each for each in entries if shown.row in (None, each.pk)), None)
    if entry is None:
        raise Http404(f"{task} is in no such dataset, so there are no published lists to compare.")
    context = {"task": task, "entry": entry, "entries": entries, "show": shown.show}
    if error := failed_recheck(task):
        context |= {
            "error": error,
            "error_detail": listings.text_for(signed_in(request), error.detail, task.repository),
        }
    if task.verification and (found := comparing.compared(entry, task.verification).comparison):
        groups = {
            "differences": ("Differences", found.differences),
            "agreed": ("Agreed", [line for line in found.lines if not line.cause]),
            "ours": ("Only ours", [line for line in found.lines if line.theirs is None]),
        }
        page = page_of(request, groups[shown.show][1])
        context |= {
            "tallies": [("Fail to pass", found.fail_to_pass), ("Pass to pass", found.pass_to_pass)],
            "groups": [(key, title, len(lines)) for key, (title, lines) in groups.items()],
            "first_runs": dict(task.verification.runs.order_by("-early", "-pk").values_list("side", "pk")),
            "page": page,
            "lines": [(line, WORDS[line.cause] if line.cause else "") for line in page],
        }
    return render(request, "comparisons/detail.html", context)
