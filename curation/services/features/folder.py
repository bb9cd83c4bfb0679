"""What a run of `generate` keeps in its folder, and reports of it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from curation.services.results import Result
from harness.features.kinds import Unfit
from harness.stages.folder import STATE, RunFolder
from harness.stages.shapes import ENVIRONMENTS, FAILURES
from harness.stages.tasks import TASKS

_RESULTS = f"{STATE}/results.jsonl"
_FINISHED = f"{STATE}/finished.jsonl"
_CHOICES = f"{STATE}/choices.jsonl"


@dataclass(frozen=True)
class Generated(Result):
    repository: str = ""
    environment_id: str | None = None
    task_id: str | None = None
    """Of its line in tasks.jsonl."""
    lines: int | None = None
    files: int | None = None
    """Both of the gold patch."""
    folder: str = ""


class Folder:
    """Environments are known by their ids. That of a REPO is found by its address, so a moved branch is no matter."""

    def __init__(self, run: RunFolder) -> None:
        self.run = run
        self.environments = {each["environment_id"]: each for each in run.records(ENVIRONMENTS)}
        self._tasks = {each["task_id"]: each["environment_id"] for each in run.records(TASKS)}
        self._results = {(each["source"], each["key"]): each["result"] for each in run.records(_RESULTS)}
        self._finished = {each["source"]: each for each in run.records(_FINISHED)}
        self._choices = {(each["commit"], each["seed"]): each["subjects"] for each in run.records(_CHOICES)}
        for name in (TASKS, FAILURES):
            (run.path / name).touch()

    def task_ids(self, environment: Mapping[str, Any]) -> list[str]:
        return [task for task, own in self._tasks.items() if own == environment.get("environment_id")]

    def add_environment(self, record: Mapping[str, Any]) -> None:
        """Raises Unfit if it has changed under the tasks that are written."""
        if (earlier := self.environments.get(record["environment_id"])) is None:
            self.run.append(ENVIRONMENTS, record)
            self.environments[record["environment_id"]] = dict(record)
        elif earlier != record:
            raise Unfit("no_environment", "Its recipe has changed since this run began. Give a new --out.")

    def add_task(self, record: Mapping[str, Any]) -> None:
        if record["task_id"] not in self._tasks:
            self.run.append(TASKS, record)
            self._tasks[record["task_id"]] = record["environment_id"]

    def add_result(self, source: str, key: str, result: Generated) -> None:
        self._results[source, key] = asdict(result)
        self.run.append(_RESULTS, {"source": source, "key": key, "result": asdict(result)})

    def results(self, source: str) -> dict[str, Generated]:
        """By the key of each attempt."""
        found = {key: fields for (own, key), fields in self._results.items() if own == source}
        frozen = {
            key: {k: tuple(v) if isinstance(v, list) else v for k, v in each.items()} for key, each in found.items()
        }
        return {key: replace(_generated(fields), stored=True) for key, fields in frozen.items()}

    def finish(self, source: str, *, exhausted: bool) -> None:
        """`exhausted` is False if another start could give more without --retry-failures."""
        self._finished[source] = {"source": source, "exhausted": exhausted}
        self.run.append(_FINISHED, self._finished[source])

    def is_settled(self, source: str, count: int, *, retry_failures: bool) -> bool:
        if source not in self._finished:
            return False
        made = sum(bool(each.task_id) for each in self.results(source).values())
        return made >= count or (self._finished[source]["exhausted"] and not retry_failures)

    def choice(self, commit: str, seed: str) -> list[str] | None:
        """What a model chose earlier: it would not choose the same again."""
        return self._choices.get((commit, seed))

    def add_choice(self, commit: str, seed: str, subjects: list[str]) -> None:
        self.run.append(_CHOICES, {"commit": commit, "seed": seed, "subjects": subjects})


def _generated(fields: dict[str, Any]) -> Generated:
    return Generated(**fields)
