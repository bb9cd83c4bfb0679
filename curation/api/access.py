"""Who may call what. Routes take a bearer token; the schema also takes a browser's session."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja.errors import AuthorizationError
from ninja.security import HttpBearer

from curation.models import User
from curation.services import tokens
from curation.views.common import CURATORS_ONLY

NO_TOKEN = "Send `Authorization: Bearer TOKEN`, with a token from `patchmill token NAME`."


class UserToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return tokens.user_of(token)


class CuratorToken(UserToken):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = super().authenticate(request, token)
        if user and not user.may_curate:
            raise AuthorizationError(message=CURATORS_ONLY)
        return user


class AdminToken(UserToken):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = super().authenticate(request, token)
        if user and not user.is_admin:
            raise AuthorizationError(message="Only admins can do this.")
        return user


ANY_USER = UserToken()
ADMIN = AdminToken()
CURATOR = CuratorToken()


def caller(request: Any) -> User:
    user: User = request.auth
    return user


def unauthorised(request: HttpRequest, error: object = None) -> HttpResponse:
    return JsonResponse({"detail": NO_TOKEN}, status=401, headers={"WWW-Authenticate": "Bearer"})


def token_or_session(view: Callable[..., Any]) -> Any:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> Any:
        known = request.user.is_authenticated or ANY_USER(request)
        return view(request, **arguments) if known else unauthorised(request)

    return guarded
