"""A row on its way into the home, and what becomes of it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from curation.models import Entry, Revision, Task
from curation.models.packing import pack
from curation.services.tasks import Draft
from harness import serialise
from harness.errors import PatchmillError
from harness.formats.published import Claim, Published
from harness.formats.readers.identity import change_of
from harness.formats.row import Row
from harness.records import printable
from harness.screening.files import screen_published
from harness.sources.history import on_commit

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Arrival:
    place: str
    source_id: str
    row: Row | None = None
    """With `task`: None if the row could not be read."""
    task: Published | None = None
    key: str = ""

    # Decided for a whole batch, by `duplicates.judge`.
    outcome: str = Entry.Outcome.ERROR
    reason: str = ""
    twin: "Task | Arrival | None" = None
    is_stored: bool = False
    """An earlier import has its Entry."""

    @property
    def published(self) -> Published:
        assert self.task is not None
        return self.task

    @cached_property
    def change(self) -> str:
        return change_of(self.published)

    @cached_property
    def change_here(self) -> str:
        return on_commit(self.change, self.published.candidate.base_commit)

    @cached_property
    def draft(self) -> Draft:
        """Screened, and with no repository yet."""
        task = self.published
        assert self.row is not None
        own = task.statement_origin in Revision.Origin.values
        return Draft.of(
            task.candidate,
            screen_published(task, self.row),
            task.claim.fail_to_pass,
            task.statement_origin if own else Revision.Origin.DATASET,
            source=task.source,
            change_hash=self.change_here,
            untried=True,
        )

    @cached_property
    def packed(self) -> dict[str, bytes]:
        if (task := self.task) is None:
            return {}
        return {
            "packed_claim": _packed_claim(task.claim),
            "packed_earlier_claim": _packed_claim(task.earlier_claim),
            "packed_setup": pack(serialise.dump(task.setup)) if task.setup else b"",
            "packed_fields": pack(task.fields) if task.fields else b"",
        }

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        """Whatever goes wrong in work on this row makes it an error, and spares its batch. Not for queries."""
        try:
            yield
        except Exception as error:
            reason = str(error)
            if not isinstance(error, PatchmillError):
                log.debug("Cannot import %s", self.place, exc_info=True)
                reason = f"patchmill failed on it ({type(error).__name__}: {reason[:200]}). Please report this"
            self.row = self.task = self.twin = None
            self.outcome, self.reason, self.is_stored = Entry.Outcome.ERROR, printable(reason), False

    def prepare(self) -> bool:
        """Does now the slow work that storing it will ask for, and says whether it is still a task."""
        with self.failing_alone():
            if not self.is_stored:
                _ = self.packed
            if self.outcome == Entry.Outcome.IMPORTED:
                _ = self.draft
        return self.task is not None

    @property
    def stored_task(self) -> Task | None:
        """The one that it made or repeats, once its batch is stored."""
        if self.outcome == Entry.Outcome.IMPORTED:
            return self.draft.task
        return self.twin.stored_task if isinstance(self.twin, Arrival) else self.twin


def _packed_claim(claim: Claim) -> bytes:
    return pack(vars(claim)) if claim != Claim() else b""
