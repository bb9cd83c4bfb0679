"""Auditing tasks: do their tests catch wrong fixes, and could a solver know all that they need?"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from pydantic import Field

from curation.exclusion import writing
from curation.models import Audit, Job, Repository, Task, User
from curation.models.packing import pack
from curation.services import audits, jobs, sites
from curation.services.audits import Report
from curation.services.failures import explain
from curation.services.options import RunOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.review.settling import reread
from curation.services.tasks import find_task, gold_of
from harness import serialise
from harness.audit.fairness.check import find_needs
from harness.audit.fairness.records import Need
from harness.audit.strength import STRENGTH_VERSION, Strength, measure_strength
from harness.errors import PatchmillError
from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.records import Candidate, Gold


class AuditOptions(RunOptions):
    tasks: tuple[str, ...] = Field(default=(), description="Task ids. Default: all that are verified.")
    repository: int | None = Field(default=None, ge=1, lt=2**63, description="Without `tasks`: only its tasks.")
    fairness_only: bool = Field(default=False, description="Run no test.")
    again: bool = Field(default=False, description="Measure strength even where a stored result still holds.")


@dataclass(frozen=True)
class _Plan:
    task: Task
    candidate: Candidate
    keys: tuple[str, str]
    """As they were when the work began, so that a verification meanwhile leaves the result stale."""
    mirror: Mirror | None
    error: str = ""


def submit(options: AuditOptions, user: User | None) -> Job:
    """Queues the audit, or returns the identical job that is under way."""
    repository = Repository.objects.filter(pk=options.repository).first() if options.repository else None
    if options.repository and repository is None:
        raise PatchmillError(f"There is no repository {options.repository}.")
    return jobs.submit(Job.Kind.AUDIT, repository, options.model_dump(mode="json"), user)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Report]:
    return audit(AuditOptions.model_validate(job.options), progress, repos)


def audit(options: AuditOptions, progress: Progress, repos: Mapping[str, str] | None = None) -> Iterator[Report]:
    """Fairness is always judged afresh, as that is quick. What stops one task's audit is that task's `error`."""
    ids = _chosen(options)
    steps: dict[str, str] = {}

    def report(done: int, total: int, running: str) -> None:
        progress.report(done, total, " · ".join(each + steps.get(each, "") for each in running.split(" · ")))

    pool = Pool(options.jobs, replace(progress, report=report), len(ids))
    sandbox = cache(partial(pool.sandbox, options.sandbox))
    site_of = cache(lambda mirror: sites.site_of(mirror, sandbox(), pool.stop))
    if ids and not options.fairness_only:
        sandbox()  # The pool must know the kind before it starts its threads.

    def strength_of(task: Task, mirror: Mirror, gold: Gold) -> Callable[[], Strength]:
        def note(done: int, total: int) -> None:
            steps[task.public_id] = f": {done} of {total} wrong patches"

        return partial(measure_strength, site_of(mirror), gold, options.timeout, progress=note)

    def plan(task: Task) -> Slow[Report]:
        keys, repository = audits.keys_of(task), task.repository
        known = Audit.objects.filter(task=task, strength_key=keys[1], strength_version=STRENGTH_VERSION, error="")
        is_wanted = not options.fairness_only and (options.again or not known.exists())
        mirror, measure, error = None, None, ""
        try:
            mirror = sites.mirror_holding(repository.name, task.current.base_commit, repos or {}, repository)
            measure = strength_of(task, mirror, gold_of(task)) if is_wanted else None
        except PatchmillError as refusal:
            error = explain(refusal) if is_wanted else ""
        return Slow(task.public_id, partial(_run, _Plan(task, task.current.candidate, keys, mirror, error), measure))

    items: Iterator[Report | Slow[Report]] = (plan(find_task(task_id)) for task_id in ids)
    yield from pool.run(items)


def _chosen(options: AuditOptions) -> list[str]:
    if options.tasks:
        return list(dict.fromkeys(find_task(task_id).public_id for task_id in options.tasks))
    tasks = Task.objects.filter(verified=True).order_by("pk")
    tasks = tasks.filter(repository=options.repository) if options.repository else tasks
    return list(tasks.values_list("public_id", flat=True))


def _run(plan: _Plan, measure: Callable[[], Strength] | None) -> Callable[[], Report]:
    needs, strength, errors = None, None, [plan.error]
    try:
        needs = _needs(plan)
    except Exception as error:
        errors.append(explain(error))
    try:
        strength = measure() if measure else None
    except Exception as error:
        errors.append(explain(error))
    has_failed = bool(plan.error or (measure and not strength))
    return partial(_save, plan, needs, strength, has_failed, " ".join(dict.fromkeys(filter(None, errors))))


def _needs(plan: _Plan) -> tuple[Need, ...]:
    task, candidate, mirror = plan.task, plan.candidate, plan.mirror
    fail_to_pass = task.verification.evidence.fail_to_pass if task.verification else ()
    find = partial(find_needs, candidate.gold_patch, candidate.test_patch, fail_to_pass)
    if mirror is None or not candidate.test_patch:
        return find(None)
    with open_store(mirror, sites.scratch()) as store:
        return find(store.files(store.apply(candidate.base_commit, candidate.bug_patch)))


@writing()
def _save(plan: _Plan, needs: tuple[Need, ...] | None, strength: Strength | None, failed: bool, error: str) -> Report:
    task = plan.task
    reread(task)
    earlier = audits.report(task)
    row, _ = Audit.objects.get_or_create(task=task)
    # What the starting state showed is not given up for what the patches alone suggest.
    if plan.mirror or earlier.unstated is None or earlier.by_patches:
        row.fairness_key, row.by_patches = plan.keys[0], plan.mirror is None
        row.packed_needs = b"" if needs is None else pack([serialise.dump(each) for each in needs])
    if strength:
        row.strength_key, row.strength_version = plan.keys[1], STRENGTH_VERSION
        row.packed_strength = pack(serialise.dump(strength))
    elif failed and not earlier.weak:
        # A survivor remains one, but a clean result that could not be repeated is in doubt.
        row.strength_key, row.packed_strength = "", b""
    # Judging fairness alone says nothing of why strength could not be measured.
    row.error = error or (row.error if not row.packed_strength and earlier.unstated is not None else "")
    row.save()
    return audits.settle(task)
