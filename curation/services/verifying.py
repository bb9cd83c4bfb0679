"""Running the contract again on tasks that exist."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from django.db import transaction

from curation.models import Repository, Task
from curation.services import audits, sites
from curation.services.failures import could_not_verify
from curation.services.flaky import excused, history
from curation.services.options import VerifyOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.results import Result, result_of
from curation.services.tasks import find_task, setup_of
from curation.services.verifications import Unsaved
from harness.environments import planning
from harness.environments.overrides import Override, parse_override
from harness.errors import PatchmillError
from harness.git.store import open_store
from harness.records import Candidate, Outcome, Setup
from harness.states import States
from harness.verify import contract
from harness.verify.trial import Terms
from harness.workspace import Site


def verify(options: VerifyOptions, progress: Progress, repos: Mapping[str, str] | None = None) -> Iterator[Result]:
    """Each task runs with its stored recipe and lock. One that is rejected is left out of exports.

    An error says nothing about the task, so it is reported and the task stays as it was.
    """
    ids = [find_task(task_id).public_id for task_id in dict.fromkeys(options.tasks)]
    ids = ids or list(Task.objects.order_by("pk").values_list("public_id", flat=True))
    pool = Pool(options.jobs, progress, len(ids))
    site_of = cache(partial(sites.site_of, sandbox=pool.sandbox(options.sandbox), stop=pool.stop))
    repositories: set[Repository] = set()

    def plan(task: Task) -> Result | Slow[Result]:
        repository, candidate = task.repository, task.current.candidate
        repositories.add(repository)
        try:
            mirror = sites.mirror_holding(repository.name, candidate.base_commit, repos or {}, repository)
        except PatchmillError as error:
            return record(task, Unsaved.of(candidate, could_not_verify(error)))
        terms = Terms(options.timeout, options.budget, excused.quarantined(repository))
        terms = excused.for_candidate(terms, candidate, [setup_of(task).recipe])
        basis = parse_override(repository.override) if options.new_recipe else setup_of(task)
        return Slow(task.public_id, partial(_run, task, site_of(mirror), candidate, basis, terms))

    items: Iterator[Result | Slow[Result]] = (plan(find_task(task_id)) for task_id in ids)
    yield from pool.run(items)
    for each in repositories:
        history.catch_up(each, history.FOR_A_JOB, progress=progress)


def _run(task: Task, site: Site, candidate: Candidate, basis: Setup | Override, terms: Terms) -> Callable[[], Result]:
    try:
        with open_store(site.mirror, site.scratch) as store:
            states = States(store, candidate)
            if isinstance(basis, Setup):
                found = contract.verify(site, states, [basis.recipe], terms, basis.locks)
            else:
                found = contract.verify(site, states, planning.plan(states, basis, site.environments), terms)
    except Exception as error:
        found = could_not_verify(error)
    return partial(record, task, Unsaved.of(candidate, found))


@transaction.atomic
def record(task: Task, found: Unsaved) -> Result:
    verification = found.save(task.repository)
    row = task.attempt if task.source == "synthetic" else task.commit
    row.verification = verification
    row.outcome, row.reason, row.detail = verification.outcome, verification.reason, verification.detail
    if verification.outcome != Outcome.ERROR:
        row.save()
        task.verification, task.verified = verification, verification.outcome == Outcome.VERIFIED
        task.save(update_fields=["verification", "verified"])
        audits.settle(task)
    return result_of(row)
