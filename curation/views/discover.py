"""Searching GitHub. Only for curators: the results can name private repositories that nobody has added."""

import json
import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_safe

from curation.models.github import Discovery
from curation.services import discovering
from curation.services.texts import validated
from curation.views.common import download, given, page_of, render, require_curator
from curation.views.forms import MineForm
from harness.errors import PatchmillError
from harness.github import host
from harness.github.filters import Search
from harness.wording import count


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    user, error = require_curator(request), ""
    if request.method == "POST":
        try:
            return redirect("discovery", discovering.submit(_search(request.POST), user).pk)
        except PatchmillError as refusal:
            error = str(refusal)
    context = {"page": page_of(request, discovering.discoveries(), 25), "error": error, "has_token": host.has_token()}
    return render(request, "discover/index.html", context, 400 if error else 200)


def _search(form: QueryDict) -> Search:
    values = given(form, Search)
    for name, between in (("names", r"[\s,]+"), ("languages", ","), ("licenses", ","), ("topics", ",")):
        if name in values:
            values[name] = [word.strip() for word in re.split(between, str(values[name])) if word.strip()]
    return validated(Search, values, "The search")


@require_http_methods(["GET", "HEAD", "POST"])
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user, discovery, error = require_curator(request), get_object_or_404(Discovery, pk=pk), ""
    if request.method == "POST":
        try:
            started = discovering.mine(discovery, request.POST.getlist("names"), MineForm(request.POST).options(), user)
        except PatchmillError as refusal:
            error = str(refusal)
        else:
            messages.success(request, f"Queued {count(len(started), 'mining')}.")
            return redirect("repositories")
    # The job is read first: one that ends while the page is built then costs one more poll, not its last results.
    job = discovering.job_of(discovery)
    discovery.refresh_from_db()
    context = {
        "discovery": discovery,
        "job": job,
        "live": job and job.active,
        "page": page_of(request, discovery.results.all(), discovering.MOST_PICKED),
        "picked": request.POST.getlist("names"),
        "has_token": host.has_token(),
        "error": error,
    }
    return render(request, "discover/detail.html", context, 400 if error else 200)


@require_safe
def records(request: HttpRequest, pk: int) -> HttpResponse:
    require_curator(request)
    found = get_object_or_404(Discovery, pk=pk).results.values_list("record", flat=True)
    lines = "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in found)
    return download(lines.encode(errors="replace"), "repositories.jsonl")
