from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from curation.models import Dataset
from curation.services import bulk_actions, listings
from curation.services.texts import validated
from curation.views.common import filter_of, given, page_of, render, require_curator, signed_in
from curation.views.reviews import scope_query
from harness.errors import PatchmillError
from harness.llm.settings import configured_model
from harness.wording import count


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    wanted = filter_of(request, listings.TaskFilter)
    context = {
        "page": page_of(request, listings.tasks(wanted, signed_in(request))),
        "wanted": wanted,
        "filtered": wanted != listings.TaskFilter(),
        "any_imports": Dataset.objects.exists(),
        "query": scope_query(request),
        "model": configured_model(),
    }
    return render(request, "tasks/index.html", context)


@require_POST
def act(request: HttpRequest) -> HttpResponse:
    user, form = require_curator(request), request.POST
    chosen = {"filter": given(request.GET, listings.TaskFilter)} if "all" in form else {"tasks": form.getlist("tasks")}
    wanted = validated(
        bulk_actions.BulkAction, {"action": form.get("action"), "reason": form.get("reason", ""), **chosen}
    )
    back = redirect(f"{reverse('tasks')}?{request.GET.urlencode()}")
    try:
        done = bulk_actions.act(wanted, user)
    except PatchmillError as refusal:
        messages.error(request, str(refusal))
        return back
    if done.job:
        messages.success(request, f"Job {done.job.pk} will work on {count(done.chosen, 'task')}.")
        return redirect("jobs")
    left = done.chosen - done.settled
    passed_over = f" Passed over {left:,}, which it does not apply to." if left else ""
    messages.success(request, f"{wanted.action.title()}ed {count(done.settled, 'unseen task')}.{passed_over}")
    return back
