"""What a worker's log needs: the job that a line is about, and one line for an outage."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection

CURRENT_JOB: ContextVar[int | None] = ContextVar("job", default=None)

log = logging.getLogger(__name__)


class Chore:
    """Something that is tried over and over. Only the start and the end of a run of failures are logged."""

    def __init__(self, what: str) -> None:
        self.what = what
        self.failing = False

    @contextmanager
    def tried(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.failing:
                reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
                log.warning("Could not %s, and will try again: %s", self.what, reason)
            self.failing = True
            connection.close()  # The next try opens another.
        else:
            if self.failing:
                log.info("Can %s again.", self.what)
            self.failing = False
