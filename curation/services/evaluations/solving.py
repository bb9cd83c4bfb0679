"""`patchmill solve`: attempts that go to a file of predictions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from curation.models import Revision, Task, Verification
from curation.services.catalogue import Catalogue
from curation.services.evaluations import runs
from curation.services.evaluations.solver import Attempts, Outcome, Solver, private_folders
from curation.services.options import RunOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.releases.documents import find_release
from harness.errors import PatchmillError
from harness.formats.prediction_file import PredictionFile
from harness.solve.from_row import PublicRow, read_public_rows


@dataclass(frozen=True)
class Solved:
    id: str
    attempt: int
    outcome: Outcome


@dataclass(frozen=True)
class Wanted:
    """Without ids: all of the release, else of the export, else the home's verified tasks."""

    ids: Sequence[str] = ()
    release: str = ""
    dataset: Path | None = None
    attempts: int = 1


_Planner = Callable[[Callable[[Outcome], Solved]], Solved | Slow[Solved]]


def solve(
    wanted: Wanted,
    solver: Solver,
    out: PredictionFile,
    options: RunOptions,
    repos: Mapping[str, str],
    progress: Progress,
) -> Iterator[Solved]:
    """Makes the attempts that `out` lacks. The caller adds them to it."""
    pool = Pool(options.jobs, progress)
    attempts = Attempts(solver, pool, options.sandbox, private_folders(repos, wanted.dataset))
    if wanted.dataset and solver.method == "row":
        planners = _of_public_rows(wanted.dataset, wanted.ids, attempts)
    elif wanted.dataset:
        planners = _of_export(Catalogue(wanted.dataset, repos), wanted.ids, attempts)
    else:
        planners = _of_home(Catalogue(None, repos), wanted, attempts)
    every = [(name, attempt) for attempt in range(1, wanted.attempts + 1) for name in planners]
    left = [each for each in every if each not in out.done]
    pool.total, pool.done = len(every), len(every) - len(left)
    return attempts.run(planners[name](partial(Solved, name, attempt)) for name, attempt in left)


def _of_public_rows(dataset: Path, ids: Sequence[str], attempts: Attempts) -> dict[str, _Planner]:
    """Gold is not read, and need not be there."""
    rows: dict[str, PublicRow] = {row.id: row for row in read_public_rows(dataset) if not ids or row.id in ids}
    if unknown := [name for name in ids if name not in rows]:
        raise PatchmillError(f"The dataset {dataset} has no task {unknown[0]!r}. Check the id.")
    return {name: partial(attempts.plan_row, name, partial(rows.__getitem__, name)) for name in rows}


def _of_export(catalogue: Catalogue, ids: Sequence[str], attempts: Attempts) -> dict[str, _Planner]:
    names = [catalogue.identity(each)[0] for each in ids] or catalogue.ids()
    return {name: partial(attempts.plan, catalogue.subject(name), None) for name in names}


def _of_home(catalogue: Catalogue, wanted: Wanted, attempts: Attempts) -> dict[str, _Planner]:
    def plan(pin: runs.Pin, then: Callable[[Outcome], Solved]) -> Solved | Slow[Solved]:
        task = Task.objects.select_related("repository").get(pk=pin.task)
        revision, verification = Revision.objects.get(pk=pin.revision), Verification.objects.get(pk=pin.verification)
        return attempts.plan(catalogue.pinned(task, revision, verification), task, then)

    pins = runs.pins(find_release(wanted.release) if wanted.release else None, wanted.ids)
    names = dict(Task.objects.values_list("pk", "public_id"))
    return {names[pin.task]: partial(plan, pin) for pin in pins}
