"""Small pieces that several pages share."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string
from pydantic import BaseModel

from curation.models import Task, User
from curation.services.tasks import find_task
from curation.services.texts import Model, validated
from harness.errors import PatchmillError

PAGE_SIZE = 50
CURATORS_ONLY = "Only curators and admins can do this, because it runs a repository's code on the server."


def signed_in(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def require_curator(request: HttpRequest) -> User:
    user = signed_in(request)
    if not user.may_curate:
        raise PermissionDenied(CURATORS_ONLY)
    return user


def render(request: HttpRequest, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    """Django's `render`, but it survives the surrogates that stand for a path's non-UTF-8 bytes."""
    return HttpResponse(render_to_string(template, context, request).encode(errors="replace"), status=status)


def filter_of(request: HttpRequest, model: type[Model]) -> Model:
    return validated(model, given(request.GET, model), "The filter")


def form_of(request: HttpRequest, model: type[Model]) -> Model:
    return validated(model, given(request.POST, model))


def given(values: QueryDict, model: type[BaseModel]) -> dict[str, object]:
    """A form sends the fields that were left empty too."""
    return {key: value for key, value in values.items() if value and key in model.model_fields}


def task_named(task_id: str) -> Task:
    try:
        return find_task(task_id)
    except PatchmillError as error:
        raise Http404(str(error)) from error


def page_of(request: HttpRequest, items: Any, size: int = PAGE_SIZE) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))


def download(content: bytes, name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, content_type="text/plain; charset=utf-8", headers=headers)
