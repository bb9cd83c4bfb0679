"""The list of releases, cutting one, its page, the difference between two, and checking an export."""

from typing import Any, get_args

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.errors import status_of
from curation.models import Job, Release, Repository
from curation.services import listings
from curation.services.releases import checking, choosing, cutting, documents, reports
from curation.services.releases.options import AuditResult, ReleaseOptions, Wanted
from curation.services.texts import validated
from curation.views.common import download, given, page_of, render, require_curator, signed_in
from harness.errors import PatchmillError
from harness.formats import seal
from harness.formats.release_card import COVERAGE
from harness.formats.writers import WRITERS
from harness.records import printable

_LISTS = ("repositories", "languages", "sources", "audit")


def release_named(name: str) -> Release:
    return get_object_or_404(reports.releases(), name=printable(name))


def manifest_response(release: Release) -> HttpResponse:
    response = download("".join(documents.manifest_of(release).text()).encode(), seal.MANIFEST_FILE)
    response["Content-Type"] = "application/json"
    return response


def card_response(release: Release) -> HttpResponse:
    return download(documents.card_of(release).encode(), seal.CARD_FILE)


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    cuts = list(listings.jobs().filter(kind=Job.Kind.RELEASE)[:5])
    context = {
        "page": page_of(request, reports.releases(), 25),
        "jobs": [job for job in cuts if job.active or (job == cuts[0] and job.state != Job.State.DONE)],
        "live": any(job.active for job in cuts),
    }
    return render(request, "releases/index.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    user, is_cut = require_curator(request), request.method == "POST"
    sent = request.POST if is_cut else request.GET
    context: dict[str, Any] = {"sent": sent, "ticked": {name: sent.getlist(name) for name in _LISTS}}
    status = 200
    try:
        if is_cut:
            options = validated(ReleaseOptions, _values(sent) | {"name": sent.get("name", "").strip()})
            cutting.submit(options, user)
            return redirect("releases")
    except PatchmillError as refusal:
        context["error"], status = str(refusal), status_of(refusal)
    try:
        context["chosen"] = choosing.choose(validated(Wanted, _values(sent)))
    except PatchmillError as refusal:
        # The status stays 200, or htmx would not show it in the preview.
        context.setdefault("error", str(refusal))
    context |= {
        "languages": listings.task_languages(),
        "repositories": Repository.objects.order_by("name").values_list("name", flat=True).distinct(),
        "audit_results": get_args(AuditResult),
    }
    return render(request, "releases/new.html", context, status)


def _values(sent: QueryDict) -> dict[str, object]:
    return given(sent, Wanted) | {name: list(filter(None, sent.getlist(name))) for name in _LISTS}


@require_safe
def detail(request: HttpRequest, name: str) -> HttpResponse:
    release, only_decayed = release_named(name), request.GET.get("decayed") == "true"
    summary, reader = reports.summary_of(release), signed_in(request)
    members = reports.members(release, decayed=only_decayed or None).prefetch_related("task__repository")
    page = page_of(request, members)
    context = {
        "release": release,
        "summary": summary,
        "coverage": [(words, summary.coverage.get(key, 0)) for key, words in COVERAGE.items()],
        "only_decayed": only_decayed,
        "page": page,
        "members": [(member, reports.decay_json(member, reader)) for member in page],
        "others": Release.objects.exclude(pk=release.pk).order_by("-pk").values_list("name", flat=True),
        "formats": [(key, each.about, reports.download_refusal(release, key, reader)) for key, each in WRITERS.items()],
    }
    return render(request, "releases/detail.html", context)


@require_safe
def manifest(request: HttpRequest, name: str) -> HttpResponse:
    return manifest_response(release_named(name))


@require_safe
def card(request: HttpRequest, name: str) -> HttpResponse:
    return card_response(release_named(name))


@require_safe
def difference(request: HttpRequest, name: str) -> HttpResponse:
    release = release_named(name)
    earlier = Release.objects.filter(pk__lt=release.pk).order_by("pk").last() or release
    since = release_named(request.GET.get("since") or earlier.name)
    found = reports.compare(since, release)
    context = {"release": release, "since": since, "tally": found.tally, "page": page_of(request, found.changes)}
    return render(request, "releases/difference.html", context)


@require_POST
def check(request: HttpRequest) -> HttpResponse:
    require_curator(request)
    if (file := request.FILES.get("file")) is None:
        raise PatchmillError("Choose the zip of a release's export.")
    report = checking.check_zip(file, file.name or "the file")
    return render(request, "releases/check.html", {"report": report, "found": report.checked, "file": file.name})


# A release may have any name, so the pages that are not one release's are outside releases/.
