from collections.abc import Mapping

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_http_methods
from pydantic import BaseModel

from curation.services.plan import status
from curation.services.plan.targets import GROUPS, KEYS, SOURCES, title
from curation.services.review.settings import set_policy
from curation.views.common import form_of, render, signed_in


class Seen(BaseModel):
    version: int | None = None


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        set_policy({"targets": targets_posted(request)}, signed_in(request), version=form_of(request, Seen).version)
        messages.success(request, "The targets are saved.")
        return redirect("plan")
    plan = status.plan()
    return render(request, "plan/index.html", {"plan": plan, "targets": target_fields(plan.targets)})


def target_fields(targets: Mapping[str, int]) -> list[tuple[str, list[tuple[str, int | None]]]]:
    """The rows of plan/targets.html."""
    rows = {title(group): [group, *(f"{group}.{source}" for source in SOURCES)] for group in GROUPS}
    rows["All languages"] = ["", *SOURCES]
    return [(name, [(key, targets.get(key)) for key in keys]) for name, keys in rows.items()]


def targets_posted(request: HttpRequest) -> dict[str, str]:
    return {key: wanted for key in KEYS if (wanted := request.POST.get(f"target_{key}", "")) not in ("", "0")}


urlpatterns = [path("plan/", index, name="plan")]
