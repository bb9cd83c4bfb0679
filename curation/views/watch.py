from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from curation.services.options import RunOptions
from curation.services.releases import decay, schedule
from curation.services.texts import validated
from curation.views.common import filter_of, page_of, render, require_curator, signed_in


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        curator, off = require_curator(request), "off" in request.POST
        timeout = None if off else request.POST.get("timeout")
        options = validated(RunOptions, {"timeout": timeout} if timeout else {})
        schedule.set_schedule(None if off else request.POST.get("every", ""), curator, options)
        messages.success(request, "The watch is off." if off else "The schedule is saved.")
        return redirect("watch")
    wanted, planned = filter_of(request, decay.MemberFilter), schedule.schedule()
    page, rounds = page_of(request, decay.members(wanted)), list(schedule.rounds()[:3])
    context = {
        "schedule": planned,
        "standings": decay.standings(),
        "rounds": rounds,
        "live": any(job.active for job in rounds),
        "wanted": wanted,
        "page": page,
        "tasks": decay.watched(page, signed_in(request)),
    }
    return render(request, "watch/index.html", context)


@require_POST
def start_round(request: HttpRequest) -> HttpResponse:
    curator = require_curator(request)
    schedule.submit(validated(schedule.RoundOptions, {"release": request.POST.get("release") or None}), curator)
    return redirect("watch")
