"""What an export can demand of a task's audit and of its near-duplicates. None of it is demanded by default."""

from dataclasses import dataclass

from curation.models import Task

WEAK = "a wrong patch passes its tests"
STRENGTH_UNKNOWN = "the strength of its tests is not known: it has no audit, or one that tried no patch"
UNFAIR = "its tests need what its statement does not give"
FAIRNESS_UNKNOWN = "its fairness has not been audited"
ALIKE = "a near-duplicate of it is exported"


@dataclass(frozen=True)
class Gates:
    require_strong: bool = False
    require_fair: bool = False
    one_per_group: bool = False


class Gatekeeper:
    """For one export, whose tasks come oldest first."""

    def __init__(self, gates: Gates) -> None:
        self._gates = gates
        self._groups: set[int] = set()

    def objection(self, task: Task) -> str:
        """Why the task must be left out, or "". One that is not audited has not met the demand."""
        if self._gates.require_strong and task.weak is not False:
            return WEAK if task.weak else STRENGTH_UNKNOWN
        if self._gates.require_fair and task.unfair is not False:
            return UNFAIR if task.unfair else FAIRNESS_UNKNOWN
        return ALIKE if self._gates.one_per_group and task.first_alike_id in self._groups else ""

    def admit(self, task: Task) -> None:
        """Only a task that is written stands for its group."""
        if task.first_alike_id:
            self._groups.add(task.first_alike_id)
