"""What every page needs: a signed-in user, strict headers, and refusals shown in words."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.db import DataError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from curation.errors import UNSTORABLE, status_of
from curation.views.errors import error_page
from harness.errors import PatchmillError

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

Handler = Callable[[HttpRequest], HttpResponse]


def security_headers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        # Pages hold the benchmark's answers, and go stale with every decision.
        response["Cache-Control"] = "no-store"
        return response

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    def process_view(
        self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any
    ) -> HttpResponseBase | None:
        if request.resolver_match and request.resolver_match.namespace == "api":
            return None  # The API checks its own tokens.
        return super().process_view(request, view_func, view_args, view_kwargs)

    def handle_no_permission(self, request: HttpRequest, view_func: object) -> HttpResponseRedirect:
        if request.headers.get("HX-Request"):
            # htmx would follow a plain redirect and swap the sign-in page into a fragment's place.
            return HttpResponseClientRedirect(reverse("sign-in"))  # type: ignore[return-value]
        return redirect("sign-in")


class ShowRefusals(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, DataError):
            exception = PatchmillError(UNSTORABLE)
        if isinstance(exception, PatchmillError):
            return error_page(request, status_of(exception), "That could not be done", str(exception))
        return None
