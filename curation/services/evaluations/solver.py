"""A model or an agent, and its attempts as items for a pool."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from curation.models import Repository, Task
from curation.services import sites
from curation.services.builder.settings import check_allowed
from curation.services.evaluations.options import SolverOptions
from curation.services.failures import explain
from curation.services.grading import Subject
from curation.services.parallel import Pool, Slow
from harness import serialise
from harness.errors import CancelledError, PatchmillError
from harness.formats import patchbench, patchbench_writer
from harness.formats.exported import Exported
from harness.formats.predictions import Method
from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.llm.client import Model
from harness.llm.errors import BadRequestError, ModelError
from harness.llm.settings import check_prices, configured_model, require_model
from harness.records import Gold
from harness.solve import programs
from harness.solve.agent import check_agent, solve_with_agent
from harness.solve.from_row import PublicRow, solve_from_row
from harness.solve.records import Agent, Solution
from harness.states import States

T = TypeVar("T")
Outcome = Solution | str
"""Text is why there could be no attempt, which is never the solver's fault."""

_MOST_REFUSALS = 3


@dataclass(frozen=True)
class Solver:
    options: SolverOptions
    model: Model | None

    @classmethod
    def of(cls, options: SolverOptions) -> "Solver":
        """Raises ModelError if it needs a model that is not configured."""
        check_prices()
        model = configured_model(options.model) if options.agent else require_model(options.model)
        return cls(options.model_copy(update={"model": model.name if model else options.model}), model)

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Solver":
        """Raises ModelError if its model is not configured here: an agent would then fail at every task."""
        options = SolverOptions.model_validate({name: value for name, value in stored.items() if name != "has_server"})
        check_prices()
        return cls(options, require_model(options.model) if stored["has_server"] else None)

    @property
    def stored(self) -> dict[str, Any]:
        return self.options.model_dump(mode="json") | {"has_server": self.model is not None}

    @property
    def cautions(self) -> list[str]:
        if self.model is None:
            return ["No model is configured, so the agent can reach none. Set PATCHMILL_MODEL and OPENAI_BASE_URL."]
        usual = configured_model()
        lost_prices = usual and usual.prices and not self.model.prices
        return [f"PATCHMILL_MODEL_PRICES is for PATCHMILL_MODEL, so it is not used for {self.name}."] * bool(
            lost_prices
        )

    @property
    def name(self) -> str:
        return self.options.model

    @property
    def agent(self) -> Agent:
        given = self.options
        return Agent(given.agent, given.time_limit, given.agent_install, given.agent_mount, given.agent_env)

    @property
    def method(self) -> Method:
        return "agent" if self.options.agent else "row"


def private_folders(repos: Mapping[str, str], dataset: Path | None = None) -> list[Path]:
    """Where a task's fix could be found."""
    places = map(Path, (*Repository.objects.values_list("location", flat=True), *repos.values()))
    return [each.resolve() for each in (sites.home(), *places, dataset) if each and each.is_dir()]


def with_host_files(options: SolverOptions, private: Sequence[Path]) -> SolverOptions:
    """For a command alone: the programs that the agent's command names become visible to it."""
    if not options.agent:
        return options
    command = programs.resolved(options.agent, options.agent_install)
    mounts = programs.host_files(command, options.agent_mount, private)
    return options.model_copy(update={"agent": command, "agent_mount": mounts})


class Attempts:
    def __init__(self, solver: Solver, pool: Pool, sandbox: str, private: Sequence[Path]) -> None:
        self._solver, self._pool, self._refusals, self._has_answered = solver, pool, list[ModelError](), False
        self._sandbox = pool.sandbox(sandbox, private) if solver.options.agent else None
        if self._sandbox:
            check_agent(solver.agent, self._sandbox)
        # A model's server may allow no more than `jobs` questions at once.
        pool.threads = pool.jobs

    def run(self, items: Iterable[T | Slow[T]]) -> Iterator[T]:
        """Raises ModelError if the server keeps refusing, but only after the attempts under way, which are paid for."""
        self._has_answered = self._pool.done > 0
        stopped_by: list[ModelError] = []

        def until_refused() -> Iterator[T | Slow[T]]:
            for item in items:
                yield item
                if last := self._refusals[_MOST_REFUSALS - 1 :]:
                    stopped_by.extend(last)
                    return

        yield from self._pool.run(until_refused())
        if errors := stopped_by or self._refusals[_MOST_REFUSALS - 1 :]:
            raise ModelError(f"{errors[0]} What is finished is kept, and the same request goes on from here.")

    def plan(self, subject: Subject, task: Task | None, then: Callable[[Outcome], T]) -> T | Slow[T]:
        """`task` is None for an export's. `then` runs on the caller's thread."""
        model = self._solver.model
        try:
            if task and model:
                check_allowed(task.repository)
            mirror = subject.mirror()
        except PatchmillError as error:
            return then(str(error))
        if self._sandbox is None:
            return self.plan_row(subject.id, partial(_public_row, subject.id, subject.gold, mirror), then)
        site = sites.site_of(mirror, self._sandbox, self._pool.stop)
        return self._slow(subject.id, partial(solve_with_agent, site, subject.gold, self._solver.agent, model), then)

    def plan_row(self, task_id: str, row: Callable[[], PublicRow], then: Callable[[Outcome], T]) -> Slow[T]:
        def solve() -> Solution:
            assert self._solver.model is not None
            ask = partial(solve_from_row, row(), self._solver.model, self._solver.options.time_limit)
            return _unless_stopped(ask, self._pool.stop)

        return self._slow(task_id, solve, then)

    def _slow(self, label: str, solve: Callable[[], Solution], then: Callable[[Outcome], T]) -> Slow[T]:
        def work() -> Callable[[], T]:
            try:
                return partial(solved, solve())
            except ModelError as error:
                return partial(refused, error)
            except Exception as error:
                return partial(then, explain(error))

        def solved(solution: Solution) -> T:
            self._refusals, self._has_answered = [], True
            return then(solution)

        def refused(error: ModelError) -> T:
            """A wrong key must not be tried on every task, nor a few filtered prompts hold up the others."""
            if not (self._has_answered and isinstance(error, BadRequestError)):
                self._refusals.append(error)
            return then(str(error))

        return Slow(label, work)


def _public_row(task_id: str, gold: Gold, mirror: Mirror) -> PublicRow:
    """Through the very line that an export would write, so that the model can see nothing else."""
    with open_store(mirror, sites.scratch()) as store:
        task = Exported(task_id, "", "", "", gold, States(store, gold.candidate))
        public, _ = patchbench.lines(*patchbench_writer.rows_of(task))
    return serialise.load(PublicRow, json.loads(public))


def _unless_stopped(ask: Callable[[], T], stop: threading.Event) -> T:
    """A request cannot be interrupted, so it is left behind."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while wait([answer], timeout=0.2).not_done:
        if stop.is_set():
            raise CancelledError
    return answer.result()
