from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.models import BuilderSession, Commit, Repository
from curation.services import listings
from curation.services.builder import sessions, settings
from curation.views.common import given, page_of, render, require_curator
from harness.llm.settings import configured_model


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest, pk: int) -> HttpResponse:
    repository = get_object_or_404(Repository, pk=pk)
    if request.method == "POST":
        user = require_curator(request)
        settings.change(repository, given(request.POST, settings.Settings), user)
        messages.success(request, "Saved.")
        return redirect("builder", pk)
    context = {
        "repository": repository,
        "live": listings.active_jobs().filter(repository=repository).exists(),
        "settings": settings.settings_of(repository),
        "spent": settings.spent_on(repository),
        "model": configured_model(),
        "page": page_of(request, sessions.sessions_of(repository)),
    }
    return render(request, "builder/index.html", context)


@require_safe
def session(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(BuilderSession, pk=pk)
    commit = row.repository.commits.filter(sha=row.sha).first()
    return render(request, "builder/session.html", {"session": row, "repository": row.repository, "commit": commit})


@require_POST
def ask(request: HttpRequest, pk: int, sha: str) -> HttpResponse:
    user, commit = require_curator(request), get_object_or_404(Commit, repository=pk, sha=sha)
    sessions.ask_for(commit.repository, sha, user)
    messages.success(request, f"The agents will try {commit}.")
    return redirect("builder", pk)
