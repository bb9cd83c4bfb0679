from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.models import Commit, Repository
from curation.services import curating, funnel, hosting, jobs, listings, repositories, yields
from curation.views.common import page_of, render, require_curator
from curation.views.forms import MineForm, RepositoryForm, checked
from curation.views.runs import grid_context
from harness.errors import PatchmillError


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    error = ""
    if request.method == "POST":
        user, form = require_curator(request), RepositoryForm(request.POST)
        try:
            if "only_add" in request.POST:
                return redirect("synthetic", repositories.add_repository(checked(form)["location"], user).pk)
            repository, _ = curating.add_and_mine(checked(form)["location"], form.options(), user)
            return redirect("repository", repository.pk)
        except PatchmillError as refusal:
            error = str(refusal)
    page = page_of(request, Repository.objects.order_by("-pk"), 25)
    context = {
        "page": page,
        "rows": [(each, funnel.stages(each), _others(each), each.jobs.order_by("pk").last()) for each in page],
        "live": listings.active_jobs().exists(),
        "error": error,
    }
    return render(request, "repositories/index.html", context, 400 if error else 200)


def _others(repository: Repository) -> dict[str, int]:
    """The tasks that come from none of its commits."""
    return {"synthetic": yields.synthetic_tasks(repository), "imported": funnel.imported_tasks(repository)}


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    repository = get_object_or_404(Repository, pk=pk)
    show = request.GET.get("show") or "commits"
    # Jobs are read first: one that ends while the page is built then costs one more poll, not its last results.
    active = list(listings.active_jobs().filter(repository=repository))
    context = {
        "repository": repository,
        "github": hosting.link_of(repository),
        "live": bool(active),
        "jobs": active or list(listings.jobs().filter(repository=repository)[:1]),
        "stages": funnel.stages(repository),
        **_others(repository),
        "show": show,
        "page": page_of(request, funnel.commits(repository, show)),
    }
    return render(request, "repositories/detail.html", context)


@require_POST
def mine(request: HttpRequest, pk: int) -> HttpResponse:
    user = require_curator(request)
    jobs.submit_mine(get_object_or_404(Repository, pk=pk), MineForm(request.POST, request.FILES).options(), user)
    return redirect("repository", pk)


@require_http_methods(["GET", "HEAD", "POST"])
def recipe(request: HttpRequest, pk: int) -> HttpResponse:
    repository = get_object_or_404(Repository, pk=pk)
    text, error = repository.override, ""
    if request.method == "POST":
        user, text = require_curator(request), request.POST.get("override", "").replace("\r\n", "\n")
        try:
            job = curating.override_and_retry(repository, text, user)
        except PatchmillError as refusal:
            error = str(refusal)
        else:
            count = len(job.options["commits"]) if job else 0
            retried = f"Trying {count} unverified commit{pluralize(count)} again."
            messages.success(request, f"Recipe saved. {retried if job else 'No commit needs another try.'}")
            return redirect("repository", pk)
    context = {
        "repository": repository,
        "in_use": curating.recipe_in_use(repository),
        "override": text,
        "error": error,
    }
    return render(request, "repositories/recipe.html", context, 400 if error else 200)


@require_safe
def commit(request: HttpRequest, pk: int, sha: str) -> HttpResponse:
    found = get_object_or_404(Commit, repository=pk, sha=sha)
    context = {"commit": found, "repository": found.repository} | grid_context(found.verification)
    return render(request, "repositories/commit.html", context)
