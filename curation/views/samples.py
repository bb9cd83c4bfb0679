"""One attempt of a run: its patch beside gold, its tests, and its logs."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from curation.models import Sample
from curation.models.packing import read_log
from curation.services.evaluations import reports
from curation.views import diffs, logs
from curation.views.common import download, page_of, render, signed_in
from harness.records import Status

_TITLES = {"log": "Test log", "transcript": "Transcript"}
_MOST_FILES = 200


def sample_at(pk: int) -> Sample:
    return get_object_or_404(Sample.objects.select_related("evaluation", "task__repository", "revision"), pk=pk)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    sample = sample_at(pk)
    tests, patch = reports.tests_of(sample), _patch(sample, "candidate")
    own = diffs.display(patch)
    context = {
        "sample": sample,
        "detail": reports.text_for(signed_in(request), sample.detail, sample),
        "remark": reports.text_for(signed_in(request), sample.remark, sample),
        "own": own[:_MOST_FILES],
        "more_files": len(own[_MOST_FILES:]),
        "unreadable": logs.readable(patch) if not own else "",
        "gold": diffs.display(_patch(sample, "gold")),
        "page": page_of(request, tests),
        "passed": sum(each.status is Status.PASSED for each in tests),
    }
    return render(request, "results/sample.html", context)


@require_safe
def patch_file(request: HttpRequest, pk: int, kind: str, index: int) -> HttpResponse:
    if not (files := diffs.display(_patch(sample_at(pk), kind), only=index)):
        raise Http404
    return render(request, "tasks/lines.html", {"file": files[0]})


@require_safe
def part(request: HttpRequest, pk: int, part: str) -> HttpResponse:
    sample = sample_at(pk)
    if part not in _TITLES or "raw" in request.GET:
        return part_download(sample, part)
    context = {"sample": sample, "title": _TITLES[part], "log": logs.readable(read_log(getattr(sample, part)))}
    return render(request, "results/log.html", context)


def part_download(sample: Sample, part: str) -> HttpResponse:
    name = f"{sample.evaluation}-{sample.task}-{sample.attempt}"
    if part in _TITLES:
        return download(read_log(getattr(sample, part)), f"{name}-{part}.txt")
    return download(_patch(sample, part), f"{name}-{part}.patch")


def _patch(sample: Sample, kind: str) -> bytes:
    if kind not in ("candidate", "gold"):
        raise Http404
    return bytes(sample.revision.gold_patch if kind == "gold" else sample.patch or b"")
