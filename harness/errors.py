"""Errors that are meant for people: each message names the cause and the next step."""

from datetime import datetime


class PatchmillError(Exception):
    """The work could not be done. Commands, pages and the API show the message as it is."""


class PatchError(PatchmillError):
    """A patch does not apply."""


class SetupError(PatchmillError):
    """An environment or a workspace could not be built."""

    def __init__(self, message: str, log: bytes = b"") -> None:
        super().__init__(message)
        self.log = log


class DiskError(PatchmillError):
    """Too little disk is free. It says nothing about the commit or the patch, so it ends the job."""


class RateLimitError(PatchmillError):
    """A service will answer again at `until`. A job that raises it is run again then, so it must be able to resume."""

    def __init__(self, service: str, until: datetime) -> None:
        super().__init__(f"{service}'s rate limit is reached. Try again after {until:%H:%M:%S} UTC.")
        self.service, self.until = service, until


class CancelledError(Exception):
    """The caller asked for the work to stop."""


class FetchError(PatchmillError):
    """A repository could not be read at all."""
