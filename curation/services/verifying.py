"""Running the contract on tasks that exist: again, or on an imported one for the first time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial

from django.db.models import F, QuerySet

from curation.models import Dataset, Entry, Job, Repository, Task, Verification
from curation.services import sites
from curation.services.datasets import comparing, reverifying
from curation.services.failures import could_not_verify
from curation.services.flaky import excused, history
from curation.services.listings import without_location
from curation.services.options import VerifyOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.results import NOT_AT_HAND, Result, result_of_import, with_row
from curation.services.tasks import find_task, setup_of
from curation.services.verdicts import record
from curation.services.verifications import Unsaved
from harness import records
from harness.environments import planning
from harness.environments.overrides import parse_override
from harness.errors import FetchError, PatchmillError
from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.records import Candidate, Outcome, Reason, Setup
from harness.sandbox.unconfined import Unconfined
from harness.sources.history import Unsuitable
from harness.sources.imported import check_parts, distrusted
from harness.states import States
from harness.verify import contract
from harness.verify.trial import Terms
from harness.wording import count
from harness.workspace import Site

_Contract = Callable[[States], records.Verification]


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Result]:
    outcomes = Counter(_decided_by(job).values_list("verification__outcome", flat=True))
    first_error = ""
    for result in verify(VerifyOptions.model_validate(job.options), progress, repos, job):
        outcomes[result.outcome] += 1
        if result.outcome == Outcome.ERROR and result.id and not first_error:
            # The job has no repository of its own by which its page could hide this from reviewers.
            first_error = f"\n{result.id}: {without_location(result.detail, find_task(result.id).repository)}"
        yield result
    verified, rejected, errors = (outcomes[each] for each in (Outcome.VERIFIED, Outcome.REJECTED, Outcome.ERROR))
    remarks = f"{verified:,} verified, {rejected:,} rejected, {count(errors, 'error')}.{first_error}"
    Job.objects.filter(pk=job.pk).update(remarks=remarks)


def _decided_by(job: Job) -> QuerySet[Task]:
    return Task.objects.filter(verification__job=job)


def verify(
    options: VerifyOptions, progress: Progress, repos: Mapping[str, str] | None = None, job: Job | None = None
) -> Iterator[Result]:
    """Each task runs with its stored recipe and lock, if it has them. One that is rejected is left out of exports.

    An error says nothing about the task, so it is reported and the task stays as it was.
    """
    done = set(_decided_by(job).values_list("public_id", flat=True) if job else ())
    ids = [task_id for task_id in chosen(options) if task_id not in done]
    pool = Pool(options.jobs, progress, len(ids))
    sandbox = pool.sandbox(options.sandbox)
    site_of = cache(partial(sites.site_of, sandbox=sandbox, stop=pool.stop))
    verifier = _Verifier(job, options, repos or {}, site_of, sandbox.name != Unconfined.name)
    items: Iterator[Result | Slow[Result]] = (verifier.plan(find_task(task_id)) for task_id in ids)
    yield from pool.run(items)
    for each in verifier.repositories:
        history.catch_up(each, history.FOR_A_JOB, progress=progress)


def chosen(options: VerifyOptions) -> list[str]:
    """Untried tasks come last and oldest first, as a task can only share the environment of an earlier one."""
    tasks = Task.objects.all()
    if options.dataset:
        if not (dataset := Dataset.objects.filter(name=records.printable(options.dataset)).first()):
            names = ", ".join(Dataset.objects.order_by("name").values_list("name", flat=True)[:20])
            hint = f"This home has: {names}." if names else "Add one with `patchmill import FILE`."
            raise PatchmillError(f"There is no dataset {options.dataset!r}. {hint}")
        tasks = tasks.filter(pk__in=dataset.entries.values("task"))
    if not options.tasks:
        by_age = tasks.filter(untried=True).order_by("repository", F("revision__fixed_at").asc(nulls_last=True), "pk")
        groups = (tasks.filter(untried=False).order_by("pk"), by_age)
        return [task_id for group in groups for task_id in group.values_list("public_id", flat=True)]
    ages: dict[str, float] = {}
    for task in map(find_task, options.tasks):
        if options.dataset and not tasks.filter(pk=task.pk).exists():
            raise PatchmillError(f"{task} is not in the dataset {options.dataset}. Leave out one of the two.")
        date = task.current.fixed_at
        ages[task.public_id] = date.timestamp() if task.untried and date else 0
    return sorted(ages, key=ages.__getitem__)


@dataclass
class _Verifier:
    job: Job | None
    options: VerifyOptions
    repos: Mapping[str, str]
    site_of: Callable[[Mirror], Site]
    is_sandboxed: bool
    repositories: set[Repository] = field(default_factory=set)
    unreachable: dict[int, PatchmillError] = field(default_factory=dict)
    """By repository, so that a dataset's thousand rows do not each wait for the same failed clone."""

    def plan(self, task: Task) -> Result | Slow[Result]:
        entry, repairs = reverifying.entry_of(task), tuple[str, ...]()
        try:
            if entry is None:
                base, repository = task.current.base_commit, task.repository
                site = self.site_of(sites.mirror_holding(repository.name, base, self.repos, repository))
            else:
                check_parts(task.current.candidate)
                if held_back := self._held_back(task):
                    return self._with_row(task, held_back, None)
                site = self.site_of(self._mirror(task))
            candidate, setup = task.current.candidate, None if self.options.new_recipe else _stored_setup(task, entry)
            if entry and not setup:
                prepared = reverifying.prepare(task, site.mirror)
                candidate, repairs = prepared.candidate, prepared.repairs
            run = self._contract(task, site, candidate, setup, None if self.options.new_recipe else entry)
        except Unsuitable as why:
            found = records.Verification(why.reason, why.detail)
        except Exception as error:
            found = could_not_verify(error)
        else:
            self.repositories.add(task.repository)
            label = entry.source_id if entry and entry.source_id else task.public_id
            return Slow(label, partial(self._run, task, site, candidate, run, repairs))
        return self._save(task, Unsaved.of(task.current.candidate, found), repairs)

    def _held_back(self, task: Task) -> Result | None:
        """Never stored: it is true of this command, not of the task."""
        name, is_asked_for = task.repository.name, self.options.tasks or self.options.dataset
        if not self.is_sandboxed:
            detail, cause = "A dataset's code is run only in a sandbox. Run without `--sandbox none`.", ""
        elif task.untried and not is_asked_for and not reverifying.is_at_hand(task.repository, self.repos):
            detail = f"{name} is not here. Give `--repo {name}=PATH`, or name the task or its dataset to clone it."
            cause = NOT_AT_HAND
        else:
            return None
        unsaved = Verification(outcome=Outcome.ERROR, reason=Reason.ENVIRONMENT, detail=detail)
        return replace(result_of_import(task, unsaved), cause=cause)

    def _mirror(self, task: Task) -> Mirror:
        error = self.unreachable.get(task.repository_id)
        if error and not sites.mirror_of(task.repository.location).has(task.current.base_commit):
            raise FetchError(str(error))
        try:
            return reverifying.find_mirror(task, self.repos)
        except FetchError as failure:
            self.unreachable[task.repository_id] = failure
            raise

    def _contract(
        self, task: Task, site: Site, candidate: Candidate, setup: Setup | None, entry: Entry | None
    ) -> _Contract:
        """Recipes are planned here and not on a thread, so that tasks share environments in the order of their age."""
        terms = Terms(self.options.timeout, self.options.budget, excused.quarantined(task.repository))
        override = parse_override(task.repository.override)
        own = setup or (distrusted(entry.setup) if entry and entry.setup else None)
        known = [own.recipe] if own else [setup_of(task).recipe] if _has_setup(task) else []
        if own is None:
            with open_store(site.mirror, site.scratch) as store:
                recipes = planning.plan(States(store, candidate), override, site.environments)
            terms = excused.for_candidate(terms, candidate, [*known, *recipes])
            return lambda states: contract.verify(site, states, recipes, terms)
        terms = excused.for_candidate(terms, candidate, known)
        if setup and task.verification:
            # With fewer tests than last time, one that the fix breaks could go unseen.
            earlier = task.verification.evidence.targets
            terms = replace(terms, at_least=terms.at_least.union(earlier)) if earlier else replace(terms, targets=())

        def run(states: States) -> records.Verification:
            found = contract.verify(site, states, [own.recipe], terms, own.locks)
            if setup or found.reason is not Reason.ENVIRONMENT:
                return found
            # A row's lock may not install here, without credentials or on another platform.
            again = contract.verify(site, states, planning.plan(states, override, site.environments), terms)
            return found if again.outcome is Outcome.ERROR else again

        return run

    def _run(
        self, task: Task, site: Site, candidate: Candidate, run: _Contract, repairs: tuple[str, ...]
    ) -> Callable[[], Result]:
        try:
            with open_store(site.mirror, site.scratch) as store:
                found = run(States(store, candidate))
        except Exception as error:
            found = could_not_verify(error)
        return partial(self._save, task, Unsaved.of(candidate, found), repairs)

    def _save(self, task: Task, found: Unsaved, repairs: tuple[str, ...]) -> Result:
        is_first = not _has_setup(task)
        found.row.job = self.job
        result = record(task, found)
        if is_first and result.outcome == Outcome.VERIFIED:
            reverifying.screen_again(task)
        return self._with_row(task, replace(result, leaks=task.leaks), found.row, repairs)

    def _with_row(
        self, task: Task, result: Result, verification: Verification | None, repairs: tuple[str, ...] = ()
    ) -> Result:
        if not (entries := comparing.entries_of(task, self.options.dataset)):
            return result
        decided = None if result.outcome == Outcome.ERROR else verification
        return with_row(result, comparing.compared(entries[0], decided), repairs)


def _has_setup(task: Task) -> bool:
    return task.verification is not None and task.verification.environment is not None


def _stored_setup(task: Task, entry: Entry | None) -> Setup | None:
    return setup_of(task) if entry is None or _has_setup(task) else None
