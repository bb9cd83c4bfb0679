"""For curators alone: a record holds the address that its repository is cloned from."""

import re

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_safe

from curation.models import Repository
from curation.models.builds import Build
from curation.services import builds
from curation.views import logs
from curation.views.common import download, filter_of, form_of, page_of, render, require_curator
from harness.errors import PatchmillError

_SHOWN_CHARACTERS = 20_000
_PACKED = re.compile(r"(?m)(^[\w+/=]{1,76}(\\n\\)?\n){20,}")


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    user, error = require_curator(request), ""
    if request.method == "POST":
        try:
            builds.submit(request.POST.get("location", ""), form_of(request, builds.BuildRequest), user)
            return redirect("builds")
        except PatchmillError as refusal:
            error = str(refusal)
    wanted = filter_of(request, builds.BuildFilter)
    # Jobs are read first: one that ends meanwhile then costs one more poll, not its result.
    jobs = builds.open_jobs()
    context = {
        "jobs": jobs,
        "live": any(job.active for job in jobs),
        "page": page_of(request, builds.rows(wanted)),
        "wanted": wanted,
        "outcomes": Build.Outcome.choices,
        "repositories": Repository.objects.order_by("name")[:500],
        "error": error,
    }
    return render(request, "builds/index.html", context, 400 if error else 200)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    require_curator(request)
    build = get_object_or_404(Build, pk=pk)
    record = build.record
    files = []
    if runtime := record.get("runtime"):
        files = [
            ("dockerfile", "Dockerfile", _shortened(record["dockerfile"])),
            ("activation", "Activation script", _shortened(runtime["activation"])),
            ("runner", "Runner script", _shortened(runtime["runner"])),
        ]
    context = {
        "build": build,
        "record": record,
        "files": files,
        "page": page_of(request, record.get("verified_test_points", []), 15),
        "log": logs.readable(build.log.encode()),
    }
    return render(request, "builds/detail.html", context)


@require_safe
def part(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    require_curator(request)
    return part_download(pk, name)


def part_download(pk: int, name: str) -> HttpResponse:
    if file := builds.file_of(get_object_or_404(Build, pk=pk), name):
        return download(*file)
    raise Http404


def _shortened(text: str) -> str:
    text = _PACKED.sub("[Packed code is left out here. The download has it.]\n", text)
    return text[:_SHOWN_CHARACTERS] + "\n[The download has the rest.]" * (len(text) > _SHOWN_CHARACTERS)
