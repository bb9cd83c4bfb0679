"""Imported datasets, and their rows."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.models import Dataset, Entry
from curation.services import jobs
from curation.services.datasets import importing, reports
from curation.services.datasets.options import ImportRequest
from curation.services.datasets.sources import LARGEST_UPLOAD
from curation.services.options import VerifyOptions
from curation.views.common import filter_of, form_of, page_of, render, require_curator
from harness.errors import PatchmillError
from harness.formats.readers.registry import READERS

_SHOWN_CHARACTERS = 5000
_SHOWN_FIELDS = 100


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    error = ""
    if request.method == "POST":
        user = require_curator(request)
        try:
            asked = form_of(request, ImportRequest)
            importing.submit(asked, request.FILES.getlist("file"), request.POST.get("hub", ""), user)
            return redirect("datasets")
        except PatchmillError as refusal:
            error = str(refusal)
    # Jobs are read first: one that ends meanwhile then costs one more poll, not its result.
    recent = reports.import_jobs()
    context = {
        "jobs": recent,
        "live": any(job.active for job in recent),
        "page": page_of(request, reports.datasets()),
        "formats": sorted(READERS),
        "largest": LARGEST_UPLOAD >> 20,
        "error": error,
    }
    return render(request, "datasets/index.html", context, 400 if error else 200)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    recent = reports.verify_jobs(get_object_or_404(Dataset, pk=pk))
    dataset, wanted = reports.datasets().get(pk=pk), filter_of(request, reports.EntryFilter)
    context = {
        "dataset": dataset,
        "jobs": recent,
        "live": any(job.active for job in recent),
        "page": page_of(request, reports.entries(dataset, wanted)),
        "wanted": wanted,
        "outcomes": Entry.Outcome.choices,
        "states": {
            "unverified": "Unverified",
            "verified": "Verified",
            "rejected": "Failed verification",
            "lacking": "Lacks a part",
            "leaks": "Leaks",
        },
    }
    return render(request, "datasets/detail.html", context)


@require_safe
def row(request: HttpRequest, pk: int, entry_pk: int) -> HttpResponse:
    entry = get_object_or_404(Entry.objects.select_related("dataset", "task"), dataset=pk, pk=entry_pk)
    fields = list(entry.fields.items())
    texts = [(name, value if isinstance(value, str) else json.dumps(value)) for name, value in fields[:_SHOWN_FIELDS]]
    context = {
        "entry": entry,
        "fields": [(name, text[:_SHOWN_CHARACTERS], len(text) > _SHOWN_CHARACTERS) for name, text in texts],
        "more": len(fields) - len(texts),
    }
    return render(request, "datasets/row.html", context)


@require_POST
def verify(request: HttpRequest, pk: int) -> HttpResponse:
    user, dataset = require_curator(request), get_object_or_404(Dataset, pk=pk)
    jobs.submit_verify(VerifyOptions(dataset=dataset.name), user)
    return redirect("dataset", pk)
