"""The drop-down lists of filter forms, as template tags. Each shows what the request chose."""

from collections.abc import Iterable
from typing import Any

from django import template

from curation.models import Dataset, Repository, User
from curation.services import listings
from curation.views.filters import language, words

register = template.Library()
_select = register.inclusion_tag("parts/choose.html", takes_context=True)


def _list(context: Any, name: str, label: str, any_: str, options: Iterable[tuple[object, str]]) -> dict[str, Any]:
    request = context["request"]
    chosen = request.POST.get(name) or request.GET.get(name)
    return {"name": name, "label": label, "any": any_, "chosen": chosen, "options": [(str(v), w) for v, w in options]}


@_select
def choose(context: Any, name: str, label: str, any_: str, /, **options: str) -> dict[str, Any]:
    return _list(context, name, label, any_, options.items())


@_select
def choose_among(context: Any, name: str, label: str, any_: str, values: Iterable[str]) -> dict[str, Any]:
    return _list(context, name, label, any_, ((each, words(each)) for each in values))


@_select
def choose_repository(context: Any) -> dict[str, Any]:
    names = Repository.objects.order_by("name").values_list("pk", "name")
    return _list(context, "repository", "Repository", "All repositories", names)


@_select
def choose_dataset(context: Any) -> dict[str, Any]:
    return _list(
        context, "dataset", "Dataset", "Any dataset", Dataset.objects.order_by("name").values_list("pk", "name")
    )


@_select
def choose_language(context: Any) -> dict[str, Any]:
    names = ((name, language(name)) for name in listings.task_languages())
    return _list(context, "language", "Language", "All languages", names)


@_select
def choose_source(context: Any) -> dict[str, Any]:
    return _list(context, "source", "Source", "All sources", (("real", "Real"), ("synthetic", "Synthetic")))


@_select
def choose_person(context: Any, name: str, any_: str) -> dict[str, Any]:
    return _list(context, name, "Person", any_, User.objects.order_by("name").values_list("name", "name"))
