from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods
from pydantic import BaseModel

from curation.services.plan import status
from curation.services.plan.targets import LANGUAGES, SOURCES, STORED_KEYS, SUFFIXES, title
from curation.services.review.policy import Policy, Rules
from curation.services.review.settings import set_policy
from curation.views.common import form_of, render, signed_in


class Seen(BaseModel):
    version: int | None = None


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        set_policy(targets_posted(request), signed_in(request), version=form_of(request, Seen).version)
        messages.success(request, "The targets are saved.")
        return redirect("plan")
    # Read first, so that a change meanwhile makes the form stale and is not overwritten.
    rules = Rules.now()
    context = {"rules": rules, "plan": status.plan(), "targets": target_fields(rules.policy)}
    return render(request, "plan/index.html", context)


def target_fields(policy: Policy) -> list[tuple[str, list[tuple[str, int | None]]]]:
    """The rows of plan/targets.html."""
    rows = {title(language): [language + suffix for suffix in SUFFIXES] for language in LANGUAGES}
    rows["All languages"] = ["", *SOURCES]
    return [(name, [(key, policy.targets.get(key)) for key in keys]) for name, keys in rows.items()]


def targets_posted(request: HttpRequest) -> dict[str, object]:
    """The policy's settings that plan/targets.html has."""
    given = {key: wanted for key in STORED_KEYS if (wanted := request.POST.get(f"target_{key}", "")) not in ("", "0")}
    return {"targets": given, "js_with_ts": "js_with_ts" in request.POST}
