"""The test lists that datasets publish for a task, beside ours."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from curation.models import Entry, Task, Verification
from harness.verify.comparison import Comparison, compare


@dataclass(frozen=True)
class Compared:
    entry: Entry
    comparison: Comparison | None
    """None until a run has verified or rejected the task."""

    def as_json(self, *, whole: bool = False) -> dict[str, Any] | None:
        """The same for the command and the API. `whole` gives every test, and not only the differences."""
        if (found := self.comparison) is None:
            return None
        shown = replace(found, lines=found.lines if whole else tuple(found.differences))
        return {"dataset": self.entry.dataset.name, "source_id": self.entry.source_id, **asdict(shown)}


def entries_of(task: Task, dataset: str = "") -> list[Entry]:
    """The row that made the task comes before those that repeat it."""
    entries = task.entries.select_related("dataset").defer("packed_fields").order_by("pk")
    return list(entries.filter(dataset__name=dataset) if dataset else entries)


def compared(entry: Entry, verification: Verification | None) -> Compared:
    runs = [run.record for run in verification.runs.all()] if verification else []
    return Compared(entry, compare(entry.claim, verification.evidence, runs) if verification and runs else None)
