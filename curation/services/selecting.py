"""Which tasks may go out, in an export or a release, and why the others may not."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet
from pydantic import BaseModel, ConfigDict, Field

from curation.models import Finding, Task
from curation.services.review.policy import Rules
from curation.services.review.spot import overturned_tasks

Status = Literal["accepted", "verified"]

LEAKS = "its statement gives the fix away"
EXIT_CODE_ONLY = "it is judged by an exit code alone (--keep-exit-code keeps it)"
UNDER_REVIEW = "its blind review is under way"
OVERTURNED = "the spot review that accepted it has shown faults since"
NO_STATEMENT = "its statement is empty"
WEAK = "a wrong patch passes its tests"
STRENGTH_UNKNOWN = "the strength of its tests is not known: it has no audit, or one that tried no patch"
UNFAIR = "its tests need what its statement does not give"
FAIRNESS_UNKNOWN = "its fairness has not been audited"
ALIKE = "a near-duplicate of it is exported"

COLUMNS = (
    *("review", "draw", "known_answer", "opinions", "revision", "verification"),
    *("leaks", "weak", "unfair", "first_alike"),
)
"""All that the rule reads of a task."""


class Choice(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    status: Status = Field(default="accepted", description="verified adds the tasks that nobody has reviewed.")
    keep_leaks: bool = Field(default=False, description="Keep tasks whose statement gives the fix away.")
    keep_exit_code: bool = Field(default=False, description="Keep tasks that are judged by an exit code alone.")
    require_strong: bool = Field(default=False, description="Only tasks whose audit found no wrong patch that passes.")
    require_fair: bool = Field(default=False, description="Only tasks whose audit found nothing unstated.")
    one_per_group: bool = Field(default=False, description="Only one task of each group of near-duplicates.")


@dataclass(frozen=True)
class LeftOut:
    id: str
    why: str


def selection(status: Status) -> QuerySet[Task]:
    """The tasks that the rule is applied to, oldest first."""
    reviews = [Task.Review.ACCEPTED, *([Task.Review.PENDING] if status == "verified" else [])]
    return Task.objects.filter(verified=True, review__in=reviews).order_by("pk")


class Sieve:
    """The rule, for one pass over `selection` or a part of it. It makes no query a task."""

    def __init__(self, choice: Choice) -> None:
        self._choice, self._rules, self._overturned = choice, Rules.now(), overturned_tasks()
        self._groups: set[int] = set()
        tasks = selection(choice.status).order_by().values_list("pk", flat=True)
        self._exit_code_only = set(tasks.filter(verification__exit_code_only=True))
        self._without_statement = set(tasks.filter(revision__statement=""))
        ruled_on = Finding.objects.filter(orphaned=False).exclude(state=Finding.State.OPEN)
        self._ruled_on = set(ruled_on.values_list("revision", flat=True))

    def objection(self, task: Task) -> str:
        """Why the task must be left out, or ""."""
        # To let it out or not by what its reviewers have said so far would tell the others.
        if self._rules.is_blind(task) and (task.opinions or task.known_answer or task.revision_id in self._ruled_on):
            return UNDER_REVIEW
        if task.pk in self._overturned:
            return OVERTURNED
        if task.leaks and not self._choice.keep_leaks:
            return LEAKS
        if task.pk in self._exit_code_only and not self._choice.keep_exit_code:
            return EXIT_CODE_ONLY
        return NO_STATEMENT if task.pk in self._without_statement else self._unmet_demand(task)

    def admit(self, task: Task) -> None:
        """Only a task that does go out stands for its near-duplicates."""
        if task.first_alike_id:
            self._groups.add(task.first_alike_id)

    def _unmet_demand(self, task: Task) -> str:
        """A task that is not audited has not met one."""
        if self._choice.require_strong and task.weak is not False:
            return WEAK if task.weak else STRENGTH_UNKNOWN
        if self._choice.require_fair and task.unfair is not False:
            return UNFAIR if task.unfair else FAIRNESS_UNKNOWN
        return ALIKE if self._choice.one_per_group and task.first_alike_id in self._groups else ""


def sift(
    tasks: Iterable[Task], choice: Choice, also: Callable[[Task], str] | None = None
) -> Iterator[tuple[Task, str]]:
    """Each task with why it is left out, or "". `also` is the caller's own objection, asked of those that pass."""
    sieve = Sieve(choice)
    for task in tasks:
        why = sieve.objection(task) or (also(task) if also else "")
        if not why:
            sieve.admit(task)
        yield task, why


def why_nothing(status: Status, reasons: Iterable[str]) -> str:
    """For when no task goes out. `reasons` has one for each task that was left out."""
    if counts := Counter(reasons):
        advice = " Repair them (`patchmill repair`), dismiss wrong findings, or keep the leaks (--keep-leaks)."
        counted = "; ".join(f"{number}: {why}" for why, number in counts.most_common(10))
        return f"Every task was left out ({counted}).{advice * (LEAKS in counts)}"
    if status == "accepted" and selection("verified").exists():
        return "No task has been accepted yet. Accept some, or take the verified ones (--status verified)."
    if Task.objects.filter(untried=True).exists():
        return "There is no verified task to export. Imported tasks need `patchmill verify` first."
    return "There is no verified task to export. Run `patchmill mine REPO` first."
