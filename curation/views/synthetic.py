"""The page that starts `inject`, `generate` and `audit` on a repository, and shows what came of them."""

from typing import Literal

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_safe

from curation.models import Attempt, Job, Repository, User
from curation.services import auditing, generating, injecting, listings, yields
from curation.services.texts import validated
from curation.views import diffs
from curation.views.common import download, filter_of, form_of, page_of, render, require_curator
from curation.views.runs import grid_context
from harness.errors import PatchmillError
from harness.injection.kinds import KINDS

_JOBS = (Job.Kind.INJECT, Job.Kind.GENERATE, Job.Kind.AUDIT)


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest, pk: int) -> HttpResponse:
    repository, error = get_object_or_404(Repository, pk=pk), ""
    if request.method == "POST":
        try:
            _start(request, repository, require_curator(request))
            return redirect("synthetic", pk)
        except PatchmillError as refusal:
            error = str(refusal)
    wanted = filter_of(request, yields.AttemptFilter)
    # Jobs are read first: one that ends while the page is built then costs one more poll, not its last results.
    active = list(listings.active_jobs().filter(repository=repository, kind__in=_JOBS))
    found = yields.yields(repository)
    context = {
        "repository": repository,
        "live": bool(active),
        "jobs": active or list(listings.jobs().filter(repository=repository, kind__in=_JOBS)[:1]),
        "from": "synthetic",
        "kinds": KINDS,
        "chosen_kinds": request.POST.getlist("kinds"),
        "methods": [(method, [each for each in found if each.method == method]) for method in Attempt.Method],
        "audited": yields.audited(repository),
        "wanted": wanted,
        "page": page_of(request, yields.attempts(repository, wanted), 25),
        "error": error,
    }
    return render(request, "synthetic/index.html", context, 400 if error else 200)


def _start(request: HttpRequest, repository: Repository, user: User) -> None:
    form = request.POST
    if form.get("start") == Job.Kind.INJECT:
        values: dict[str, object] = {name: form[name] for name in ("count", "seed") if form.get(name)}
        values["kinds"] = form.getlist("kinds")
        values["paths"] = list(filter(None, map(str.strip, form.get("paths", "").split(","))))
        injecting.submit(repository, validated(injecting.InjectOptions, values), user)
    elif form.get("start") == Job.Kind.GENERATE:
        generating.submit(repository, form_of(request, generating.GenerateRequest), user)
    elif form.get("start") == Job.Kind.AUDIT:
        auditing.submit(auditing.AuditOptions(repository=repository.pk, fairness_only="fairness_only" in form), user)
    else:
        raise PatchmillError("Choose what to start: inject, generate or audit.")


@require_safe
def attempt(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Attempt, pk=pk)
    context = {"attempt": row, "repository": row.repository, "meaning": yields.cause_meaning(row.method, row.cause)}
    context["files"] = diffs.display(yields.bug_patch(row))
    return render(request, "synthetic/attempt.html", context | grid_context(row.verification))


@require_safe
def records(request: HttpRequest, pk: int, name: Literal["tasks", "failures"]) -> HttpResponse:
    """For curators alone: a record holds the address that its repository is cloned from."""
    require_curator(request)
    return download(generating.records_of(get_object_or_404(Repository, pk=pk), name), f"{name}.jsonl")
