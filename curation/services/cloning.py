"""Who may make the server clone, from where, and how much."""

import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

from django.conf import settings

from curation.errors import NotAllowedError
from curation.models import Repository
from harness.environments.disk import parse_size
from harness.errors import PatchmillError
from harness.git.permission import VARIABLE, Permission
from harness.git.redirects import Guard

DEFAULT_LIMIT = "5G"
ASK_A_CURATOR = "The repository has to be fetched first, which only a curator can do. Ask one to."
_LOOKUP_SECONDS = 5
# Commands and jobs ask for nobody. The one job that a reviewer can start is queued only if it needs no fetch.
_is_for_curator: ContextVar[Callable[[], bool]] = ContextVar("is_for_curator", default=lambda: True)


@contextmanager
def on_behalf(is_curator: Callable[[], bool]) -> Iterator[None]:
    """Around a request, since many pages fetch a commit that the mirror lacks."""
    token = _is_for_curator.set(is_curator)
    try:
        yield
    finally:
        _is_for_curator.reset(token)


def require_curator() -> None:
    if not _is_for_curator.get()():
        raise NotAllowedError(ASK_A_CURATOR)


def check_settings() -> None:
    """At the start, or one mistyped worker would take the team's jobs and fail them."""
    Permission.parse(os.environ.get(VARIABLE, ""))
    largest_repository()


def check(address: str) -> tuple[str, ...]:
    """A Guard, with what the admin allows."""
    return Permission.parse(os.environ.get(VARIABLE, "")).check(address, resolve)


def guard_of(address: str) -> Guard | None:
    """Asked at each fetch: what a name stands for, and what is allowed, may have changed since it was added."""
    is_restricted = settings.TEAM_MODE and Repository.objects.filter(location=address, restricted=True).exists()
    return check if is_restricted else None


def largest_repository() -> int:
    """In bytes. 0 is no limit."""
    try:
        return parse_size(os.environ.get("PATCHMILL_REPOSITORY_LIMIT") or DEFAULT_LIMIT)
    except PatchmillError as error:
        raise PatchmillError(f"PATCHMILL_REPOSITORY_LIMIT: {error}") from error


def resolve(host: str) -> list[str]:
    """Empty if there is no answer in time."""
    pool = ThreadPoolExecutor(1, "lookup")
    try:
        answers = pool.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM).result(_LOOKUP_SECONDS)
    except (OSError, UnicodeError):
        return []
    finally:
        pool.shutdown(wait=False)
    return [str(answer[4][0]) for answer in answers]
