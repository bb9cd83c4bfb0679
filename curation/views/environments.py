from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from curation.models import Environment, Repository
from curation.services import disk, environments, sites
from curation.services.repositories import describe_recipe
from curation.views import logs
from curation.views.common import download, filter_of, page_of, render, require_curator

LOCK_CHARACTERS = 20_000


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    wanted = filter_of(request, environments.EnvironmentFilter)
    page = page_of(request, environments.rows(wanted))
    context = {
        "page": page,
        "environments": environments.listed(page),
        "wanted": wanted,
        "repositories": Repository.objects.order_by("name"),
        "usage": sites.disk().usage(),
        "is_team": settings.TEAM_MODE,
    }
    return render(request, "environments/index.html", context)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Environment, pk=pk)
    (environment,), setup = environments.listed([row]), row.setup
    locks = [(part, setup.locks[part.name]) for part in environment.parts if part.name in setup.locks]
    context = {
        "environment": environment,
        "recipe": describe_recipe(setup),
        "locks": [(part, lock[:LOCK_CHARACTERS], len(lock) > LOCK_CHARACTERS) for part, lock in locks],
        "dockerfiles": environments.dockerfiles(row),
        "log": logs.readable(environments.build_log(row)),
        "page": page_of(request, environments.tasks_served(row)),
    }
    return render(request, "environments/detail.html", context)


@require_safe
def lock(request: HttpRequest, pk: int) -> HttpResponse:
    return lock_download(get_object_or_404(Environment, pk=pk), request.GET.get("component"))


def lock_download(environment: Environment, component: str | None) -> HttpResponse:
    setup = environment.setup
    text = setup.locks.get(component or setup.recipe.components[0].name)
    if text is None:
        raise Http404
    return download(text.encode(), f"environment-{environment.pk}.lock")


@require_safe
def log(request: HttpRequest, pk: int) -> HttpResponse:
    return download(environments.build_log(get_object_or_404(Environment, pk=pk)), f"environment-{pk}.log")


@require_POST
def evict(request: HttpRequest, pk: int) -> HttpResponse:
    require_curator(request)
    messages.success(request, disk.evict(get_object_or_404(Environment, pk=pk)).summary)
    return redirect("environment", pk)


@require_POST
def free(request: HttpRequest) -> HttpResponse:
    require_curator(request)
    messages.success(request, disk.collect(everything=request.POST.get("remove") == "all").summary)
    return redirect("environments")
