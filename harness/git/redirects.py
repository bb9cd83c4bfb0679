"""Following an HTTP redirect only once its target has been checked. git alone would follow it anywhere."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar
from urllib.parse import urljoin

from harness.errors import PatchmillError
from harness.git.process import GitError

Result = TypeVar("Result")
Guard = Callable[[str], Sequence[str]]
"""Raises PatchmillError for an address that may not be reached, or returns git's options for reaching it."""

_MOST_REDIRECTS = 5
_TRACE = {"GIT_TRACE_CURL": "1", "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_REDACT": "1"}
_REDIRECTED = re.compile(r"returned error: 30[12378]\b")
_LOCATION = re.compile(r"(?i)<= Recv header: location: *(\S+)")


def reach(address: str, guard: Guard | None, run: Callable[[str, Sequence[str], Mapping[str, str]], Result]) -> Result:
    """`run` calls git on an address, with more options and variables."""
    if guard is None:
        return run(address, (), {})
    for hop in range(_MOST_REDIRECTS + 1):
        try:
            options = (*guard(address), "-c", "http.followRedirects=false")
        except PatchmillError as refusal:
            raise PatchmillError(f"{'The repository redirects elsewhere. ' * bool(hop)}{refusal}") from None
        try:
            return run(address, options, {})
        except GitError as error:
            if not is_redirect(error):
                raise
        # Only its trace tells where git was sent. That is for no one to read, so it is asked for apart.
        try:
            return run(address, options, _TRACE)
        except GitError as error:
            address = _target(address, str(error))
    raise PatchmillError(f"The repository redirects more than {_MOST_REDIRECTS} times. Give its final address.")


def is_redirect(error: GitError) -> bool:
    return bool(_REDIRECTED.search(str(error)))


def _target(address: str, trace: str) -> str:
    try:
        target = urljoin(f"{address.rstrip('/')}/info/refs", _LOCATION.findall(trace)[-1])
    except (IndexError, ValueError):
        target = ""
    if found := re.fullmatch(r"(https?://[^?]+)/info/refs(?:\?.*)?", target):
        return found[1]
    raise PatchmillError("The repository redirects to something that is no repository. Give its final address.")
