"""A run's figures, and the difference between two runs. Pages, the API and commands all show these."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from curation.models import Evaluation, Sample
from curation.services.evaluations.suspects import TESTED
from harness import statistics
from harness.wording import count

_USUAL_K = (1, 2, 3, 5, 10, 20, 50, 100)
_COLUMNS = ("task__public_id", "revision", "task__language", "task__source", "verdict", "introduced_bug", "tampered")


@dataclass
class TaskResult:
    id: str
    revision: int
    language: str
    source: str
    verdicts: list[str] = field(default_factory=list)
    samples: list[int] = field(default_factory=list)
    bugs: int = 0
    tampered: int = 0
    costs: list[float] = field(default_factory=list)

    @property
    def is_valid(self) -> bool:
        """Each of its attempts has a verdict that is the solver's own."""
        return Sample.WAITING not in self.verdicts and "error" not in self.verdicts

    @property
    def resolved(self) -> int:
        return self.verdicts.count("resolved")

    @property
    def share(self) -> float:
        return self.resolved / len(self.verdicts)


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, shares: Sequence[float]) -> "Rate | None":
        return cls(fmean(shares), *statistics.wilson(fmean(shares), len(shares))) if shares else None

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True)
class Figures:
    group: str
    """`all`, a language or a source."""
    tasks: int
    valid: int
    """The denominator: tasks whose attempts all have a verdict other than `error`."""
    waiting: int
    errors: int
    """Tasks left out because an attempt could not be made or graded."""
    attempts: int
    """At the valid tasks."""
    resolved: int
    rate: Rate | None
    pass_at: dict[int, Rate]
    tested: int
    """Patches that applied, at the valid tasks: the denominator of `bug_rate`."""
    introduced_bugs: int
    bug_rate: Rate | None
    tampered: int
    missing: int
    """Attempts with no prediction. They count as not resolved."""
    priced: int
    """Attempts with a known cost, at any task."""
    dollars: float | None
    verdicts: dict[str, int]
    """Of all attempts."""

    @property
    def dollars_each(self) -> float | None:
        return None if self.dollars is None else self.dollars / self.priced

    @property
    def summary(self) -> str:
        if not self.rate:
            return f"None of its {count(self.tasks, 'task')} has a valid result."
        words = f"Resolved {self.resolved:,} of {count(self.attempts, 'attempt')}: {self.rate}"
        return f"{words}, on {self.valid:,} of {count(self.tasks, 'task')}."


@dataclass(frozen=True)
class Paired:
    """`second` minus `first`, on the tasks that are valid in both, in the same revision."""

    first: str
    second: str
    same_method: bool
    tasks: int
    first_rate: float | None
    second_rate: float | None
    difference: Rate | None
    first_better: int
    second_better: int
    p_value: float | None


def by_task(run: Evaluation) -> list[TaskResult]:
    found: dict[str, TaskResult] = {}
    rows = run.samples.order_by("task_id", "attempt").values_list(*_COLUMNS, "dollars", "pk")
    for name, revision, language, source, verdict, introduced_bug, tampered, dollars, pk in rows:
        task = found.get(name) or found.setdefault(name, TaskResult(name, revision, language, source))
        task.verdicts.append(verdict)
        task.samples.append(pk)
        task.bugs += introduced_bug
        task.tampered += tampered
        task.costs += [] if dollars is None else [dollars]
    return list(found.values())


def of_run(run: Evaluation) -> Figures:
    return of_tasks("all", by_task(run))


def by_group(tasks: Sequence[TaskResult], key: Callable[[TaskResult], str]) -> list[Figures]:
    groups = defaultdict(list)
    for task in tasks:
        groups[key(task)].append(task)
    return [of_tasks(name, groups[name]) for name in sorted(groups)]


def of_tasks(group: str, tasks: Sequence[TaskResult]) -> Figures:
    valid, costs = [task for task in tasks if task.is_valid], [cost for task in tasks for cost in task.costs]
    counted, bugs = _tally(valid), sum(task.bugs for task in valid)
    tested, waiting = sum(counted[each] for each in TESTED), sum(Sample.WAITING in task.verdicts for task in tasks)
    attempts = len(tasks[0].verdicts) if tasks else 0
    chances = {
        k: Rate.of([statistics.pass_at(k, attempts, task.resolved) for task in valid])
        for k in sorted({attempts, *(k for k in _USUAL_K if k < attempts)})
    }
    # Attempts at one task are not independent, so the interval rests on the number of tasks.
    tried = sum(any(verdict in TESTED for verdict in task.verdicts) for task in valid)
    return Figures(
        group=group,
        tasks=len(tasks),
        valid=len(valid),
        waiting=waiting,
        errors=len(tasks) - len(valid) - waiting,
        attempts=counted.total(),
        resolved=counted["resolved"],
        rate=chances.get(1),
        pass_at={k: rate for k, rate in chances.items() if rate},
        tested=tested,
        introduced_bugs=bugs,
        bug_rate=Rate(bugs / tested, *statistics.wilson(bugs / tested, tried)) if tested else None,
        tampered=sum(task.tampered for task in valid),
        missing=counted[Sample.MISSING],
        priced=len(costs),
        dollars=sum(costs) if costs else None,
        verdicts=dict(_tally(tasks).most_common()),
    )


def _tally(tasks: Iterable[TaskResult]) -> Counter[str]:
    return Counter(verdict for task in tasks for verdict in task.verdicts)


@dataclass(frozen=True)
class Result:
    run: Evaluation
    tasks: list[TaskResult]
    overall: Figures

    @classmethod
    def of(cls, run: Evaluation) -> "Result":
        tasks = by_task(run)
        return cls(run, tasks, of_tasks("all", tasks))

    @cached_property
    def languages(self) -> list[Figures]:
        return by_group(self.tasks, lambda task: task.language)

    @cached_property
    def sources(self) -> list[Figures]:
        return by_group(self.tasks, lambda task: task.source)

    @property
    def groups(self) -> list[Figures]:
        return [self.overall, *self.languages, *self.sources]


def paired(first: Result, second: Result) -> Paired:
    theirs = {task.revision: task.share for task in second.tasks if task.is_valid}
    pairs = [(task.share, theirs[task.revision]) for task in first.tasks if task.is_valid and task.revision in theirs]
    differences = [other - one for one, other in pairs]
    losses, wins = sum(each < 0 for each in differences), sum(each > 0 for each in differences)
    return Paired(
        first=first.run.name,
        second=second.run.name,
        same_method=first.run.method == second.run.method,
        tasks=len(pairs),
        first_rate=fmean(one for one, _ in pairs) if pairs else None,
        second_rate=fmean(other for _, other in pairs) if pairs else None,
        difference=Rate(fmean(differences), *statistics.paired_interval(differences)) if pairs else None,
        first_better=losses,
        second_better=wins,
        p_value=statistics.sign_test(wins, losses) if pairs else None,
    )
