"""A verification's tests by run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from curation.models import Run, Verification
from harness.records import Evidence, Outcome, TestResult

GROUPS = ("fail_to_pass", "flaky", "broken", "set_aside", "pass_to_pass")
_SIDES = ("base", "before", "after", "candidate")
# By side and `early`. The other runs come in pairs, and are numbered.
_TITLES = {("base", False): "Base", ("before", True): "First look", ("after", True): "First look after"}


@dataclass(frozen=True)
class Column:
    run: Run
    title: str


@dataclass(frozen=True)
class Cell:
    column: Column
    result: TestResult


@dataclass(frozen=True)
class Row:
    test: str
    cells: tuple[Cell, ...]
    dragged_down: bool
    note: str
    """Why the test was set aside, if it was."""

    @property
    def message(self) -> str:
        return next((cell.result.message for cell in self.cells if cell.result.message), "")


def all_columns(verification: Verification) -> list[Column]:
    runs = sorted(verification.runs.all(), key=lambda run: (not run.early, _SIDES.index(run.side)))
    seen: Counter[tuple[str, bool]] = Counter()
    columns = []
    for run in runs:
        seen[run.side, run.early] += 1
        numbered = f"{run.side.title()} {seen[run.side, run.early]}"
        columns.append(Column(run, _TITLES.get((run.side, run.early), numbered)))
    return columns


def grid_columns(verification: Verification, columns: Sequence[Column]) -> list[Column]:
    """The early runs add nothing to a verified task, but can be all that explains a rejection."""
    return [column for column in columns if verification.outcome != Outcome.VERIFIED or not column.run.early]


def tests(evidence: Evidence, group: str) -> list[str]:
    """The tests of one of GROUPS. Those that were only dragged down come last."""
    dragged_down = set(evidence.dragged_down)
    return sorted(getattr(evidence, group), key=lambda test: (test in dragged_down, test))


def rows(evidence: Evidence, columns: Sequence[Column], shown: Sequence[str]) -> list[Row]:
    dragged_down = set(evidence.dragged_down)
    return [
        Row(
            test,
            tuple(Cell(column, column.run.record.result(test)) for column in columns),
            test in dragged_down,
            evidence.set_aside.get(test, ""),
        )
        for test in shown
    ]
