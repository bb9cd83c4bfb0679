"""Errors that are meant for people: each message names the cause and the next step."""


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


class CancelledError(Exception):
    """The caller asked for the work to stop."""
