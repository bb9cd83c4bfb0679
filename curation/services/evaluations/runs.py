"""Starting, finding and deleting named runs. A run's tasks, solver and number of attempts never change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from django.db import IntegrityError
from django.db.models import QuerySet

from curation.errors import ConflictError
from curation.exclusion import writing
from curation.jobs.recovery import recover_abandoned
from curation.models import Evaluation, Job, Release, Sample, Task, User
from curation.services import jobs, selecting, trail
from curation.services.evaluations import suspects
from curation.services.evaluations.options import EvaluateOptions, SolveRequest
from curation.services.evaluations.solver import Solver
from curation.services.options import RunOptions
from curation.services.releases.documents import find_release
from curation.services.tasks import find_task, gold_of
from harness.errors import PatchmillError
from harness.records import printable

MOST_SAMPLES = 1_000_000
_BATCH = 500


@dataclass(frozen=True)
class Pin:
    task: int
    revision: int
    verification: int


def runs() -> QuerySet[Evaluation]:
    return Evaluation.objects.select_related("release", "created_by").order_by("-pk")


def find_run(name: str) -> Evaluation:
    if run := runs().filter(name=printable(name)).first():
        return run
    raise PatchmillError(f"There is no run {name!r} in this home. `patchmill results list` names them all.")


def existing(name: str) -> Evaluation | None:
    run = runs().filter(name__iexact=name).first()
    if run and run.name != name:
        raise ConflictError(f"There is a run {run} already, which differs only in case. Choose another name.")
    return run


def pins(release: Release | None, ids: Sequence[str] = ()) -> list[Pin]:
    """The named tasks, or else all: of the release, or else of the home as they are now."""
    named = [find_task(each) for each in ids]
    if release:
        members = release.members.order_by("task_id").values_list("task", "revision", "verification")
        held = {row[0]: Pin(*row) for row in members}
        if outside := [task for task in named if task.pk not in held]:
            raise PatchmillError(f"The release {release} does not have {outside[0]}. Check the id.")
        return list(dict.fromkeys(held[task.pk] for task in named) or held.values())
    for task in named:
        gold_of(task)  # Says why, if it is not verified.
    if named:
        return list(dict.fromkeys(map(pin_of, named)))
    chosen = selecting.selection("verified").filter(known_answer="").values_list("pk", "revision", "verification")
    if not (found := [Pin(*row) for row in chosen]):
        raise PatchmillError("There is no verified task to solve. Run `patchmill mine REPO` first.")
    return found


def pin_of(task: Task) -> Pin:
    """Of a verified task."""
    assert task.revision_id is not None
    assert task.verification_id is not None
    return Pin(task.pk, task.revision_id, task.verification_id)


def create(run: Evaluation, tasks: Sequence[Pin], verdict: str) -> Evaluation:
    """With a place for each attempt. Call it inside a transaction."""
    if len(tasks) * run.attempts > MOST_SAMPLES:
        raise PatchmillError(f"A run can have {MOST_SAMPLES:,} attempts in all. Give fewer tasks or attempts.")
    try:
        run.save()
    except IntegrityError as error:
        raise ConflictError(f"Another request has just started a run {run}. Try again, or use another name.") from error
    samples = (
        Sample(
            evaluation=run,
            task_id=pin.task,
            revision_id=pin.revision,
            verification_id=pin.verification,
            attempt=attempt,
            verdict=verdict,
        )
        for pin in tasks
        for attempt in range(1, run.attempts + 1)
    )
    for batch in _batches(samples):
        Sample.objects.bulk_create(batch)
    trail.record(run.created_by, "run", f"started {run}")
    return run


def _batches(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    rest = iter(samples)
    while batch := list(islice(rest, _BATCH)):
        yield batch


def require_same(run: Evaluation, **asked: object) -> None:
    """None asks for nothing."""
    for name, value in asked.items():
        own = (run.release.name if run.release else "") if name == "release" else getattr(run, name)
        if value is not None and value != own:
            raise ConflictError(
                f"The run {run} is pinned to {name} {own or 'none'}, not {value or 'none'}. Use another name."
            )


@writing()
def start_solving(asked: SolveRequest, solver: Solver, user: User | None) -> Evaluation:
    """A new run, or the one of that name if it is asked to be the same."""
    if asked.release and asked.tasks:
        raise PatchmillError("A run on a release has all of its tasks. Give the release or the ids, not both.")
    release = find_release(asked.release) if asked.release else None
    facts = {"model": solver.name, "agent": solver.options.agent, "method": solver.method, "attempts": asked.attempts}
    if not (run := existing(asked.name)):
        run = Evaluation(name=asked.name, release=release, solver=solver.stored, created_by=user, **facts)
        return create(run, pins(release, asked.tasks), Sample.WAITING)
    if run.solver is None:
        raise ConflictError(f"The run {run} was scored from a file. Give the new run another name.")
    require_same(run, release=asked.release, **facts)
    if run.solver != solver.stored:
        raise ConflictError(
            f"The run {run} was started with another time limit, or other settings for its agent or model server. "
            "Give the same, delete that run, or use a new name."
        )
    if asked.tasks and {pin.task for pin in pins(None, asked.tasks)} != {*run.samples.values_list("task", flat=True)}:
        raise ConflictError(f"The run {run} has other tasks. Give the new run another name.")
    return run


def made(run: Evaluation) -> set[tuple[str, int]]:
    """The task and number of each attempt that has its patch."""
    return set(run.samples.exclude(patch=None).values_list("task__public_id", "attempt"))


def job_options(run: Evaluation, options: RunOptions) -> EvaluateOptions:
    return EvaluateOptions(evaluation=run.pk, name=run.name, **options.model_dump(include={*RunOptions.model_fields}))


def submit(run: Evaluation, options: RunOptions, user: User | None) -> Job:
    """Queues what is left of it, errors included. A running job may not have seen the patches just added."""
    return jobs.submit(Job.Kind.EVALUATE, None, job_options(run, options).model_dump(mode="json"), user, afresh=True)


def jobs_of(run: Evaluation) -> QuerySet[Job]:
    found = Job.objects.filter(kind=Job.Kind.EVALUATE, options__evaluation=run.pk)
    return found.select_related("created_by").order_by("-pk")


def resume(run: Evaluation, user: User | None) -> Job:
    """With the time-out and parallelism of its last job."""
    last = jobs_of(run).first()
    kept = {name: last.options[name] for name in ("jobs", "timeout")} if last else {}
    return submit(run, RunOptions.model_validate(kept), user)


def delete(run: Evaluation, user: User | None) -> None:
    recover_abandoned()
    with writing():
        if job := jobs_of(run).filter(state__in=(Job.State.QUEUED, Job.State.RUNNING)).first():
            raise ConflictError(f"Job {job.pk} is working on {run}. Cancel it first, or wait until it ends.")
        doubted = list(run.samples.exclude(packed_grade=None).values_list("task", "revision").distinct())
        trail.record(user, "run", f"deleted {run}")
        run.delete()
    # A transaction for each, as one for a whole release would keep every other writer waiting.
    for task, revision in doubted:
        suspects.reconsider(task, revision)
