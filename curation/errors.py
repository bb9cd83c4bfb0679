"""Refusals that have an HTTP status of their own. Any other PatchmillError is a 400."""

from harness.errors import PatchmillError

UNSTORABLE = "The database cannot take one of the values. Remove any NUL character, and shorten long text and numbers."


class NotAllowedError(PatchmillError):
    """The user's role does not allow it."""


class ConflictError(PatchmillError):
    """Someone else has changed it since it was loaded."""


class ThrottledError(PatchmillError):
    """Too many tries."""


def status_of(error: object) -> int:
    statuses = {NotAllowedError: 403, ConflictError: 409, ThrottledError: 429}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 400)
