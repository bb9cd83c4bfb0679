from collections.abc import Mapping

from django.http import HttpRequest
from django.urls import URLPattern

from curation.services.plan.targets import GROUPS, KEYS, SOURCES, title


def target_fields(targets: Mapping[str, int]) -> list[tuple[str, list[tuple[str, int | None]]]]:
    """The rows of plan/targets.html."""
    rows = {title(group): [group, *(f"{group}.{source}" for source in SOURCES)] for group in GROUPS}
    rows["All languages"] = ["", *SOURCES]
    return [(name, [(key, targets.get(key)) for key in keys]) for name, keys in rows.items()]


def targets_posted(request: HttpRequest) -> dict[str, str]:
    return {key: wanted for key in KEYS if (wanted := request.POST.get(f"target_{key}", "")) not in ("", "0")}


urlpatterns: list[URLPattern] = []
