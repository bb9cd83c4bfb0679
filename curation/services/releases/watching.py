"""A round of the decay watch: the contract again on what releases hold, in environments that are built anew."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from curation.jobs.claims import due
from curation.models import Job, Member, Recheck, Repository, Task
from curation.services import sites, verifying
from curation.services.datasets.reverifying import entry_of
from curation.services.failures import could_not_verify
from curation.services.flaky import excused
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.releases import decay
from curation.services.releases.schedule import RoundOptions, rounds
from curation.services.verifications import Unsaved
from harness.errors import CancelledError, PatchmillError
from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.locking import scratch_folder
from harness.records import Candidate, Outcome, Setup
from harness.sandbox.unconfined import Unconfined
from harness.states import States
from harness.verify import contract
from harness.verify.trial import Terms
from harness.wording import count
from harness.workspace import Site

RESUMED_WITHIN = timedelta(days=1)
KEPT_WAITING = timedelta(seconds=10)


@dataclass(frozen=True)
class Report:
    id: str
    releases: list[str]
    state: str
    reason: str | None
    detail: str
    stored: bool
    """True when it is from before an interruption."""


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Report]:
    options = RoundOptions.model_validate(job.options)
    pool = Pool(options.jobs, progress)
    finished = {(each.task_id, each.released_id): each for each in _so_far(job, options)}
    stored, left = [], defaultdict[int, defaultdict[int, list[int]]](lambda: defaultdict(list))
    members = Member.objects.filter(**{"release__name": options.release} if options.release else {}).order_by("task")
    columns = ("pk", "task", "verification", "task__repository", "verification__environment")
    # Releases that hold a task alike share one check.
    for pk, task, released, repository, environment in {
        row[1:3]: row for row in members.values_list(*columns)
    }.values():
        pool.total += 1
        if (task, released) in finished:
            stored.append(finished[task, released])
        else:
            left[repository][environment].append(pk)
    pool.done = len(stored)
    states = Counter(each.state for each in stored)
    pool.report("")
    yield from (_report(each, stored=True) for each in stored)
    for each in _Round(job, options, repos, pool).run(left) if left else ():
        states[each.state] += 1
        yield _report(each, stored=False)
    pool.report("")
    Job.objects.filter(pk=job.pk).update(remarks=summary(states))


def summary(states: Counter[str]) -> str:
    return (
        f"{count(states.total(), 'task')}: {states['holds']:,} holding, {states['decayed']:,} decayed, "
        f"{states['unknown']:,} could not be told."
    )


def _so_far(job: Job, options: RoundOptions) -> QuerySet[Recheck]:
    """This job's, and those of the same round in jobs that were cancelled, or failed, just before it."""
    own = [job.pk]
    for earlier in rounds().filter(pk__lt=job.pk, finished_at__gt=job.created_at - RESUMED_WITHIN):
        theirs = RoundOptions.model_validate(earlier.options)
        if earlier.state == Job.State.DONE or (theirs.release, theirs.due) != (options.release, options.due):
            break
        own.append(earlier.pk)
    return Recheck.objects.filter(job__in=own).select_related("task").order_by("pk")


def _report(check: Recheck, *, stored: bool) -> Report:
    members = Member.objects.filter(task=check.task_id, verification=check.released_id).order_by("release")
    releases = list(members.values_list("release__name", flat=True))
    return Report(check.task.public_id, releases, check.state, check.reason or None, check.detail, stored)


class _Round:
    def __init__(self, job: Job, options: RoundOptions, repos: Mapping[str, str], pool: Pool) -> None:
        self.job, self.options, self.repos, self.pool = job, options, repos, pool
        self.sandbox = pool.sandbox(options.sandbox)
        self.unreachable: dict[tuple[int, str], PatchmillError] = {}

    def run(self, members: Mapping[int, Mapping[int, list[int]]]) -> Iterator[Recheck]:
        """`members` are by repository and environment. Only one environment is on disk at a time."""
        begun = False
        for environments in members.values():
            # Downloads start empty too: a cache would hide that a dependency is no longer to be had.
            with scratch_folder(sites.scratch()) as downloads:
                for chosen in environments.values():
                    if begun and self._is_in_the_way():
                        raise CancelledError  # Back to the queue, behind the others.
                    begun = True
                    with scratch_folder(sites.scratch()) as folder:
                        built = _Rebuilt(self, folder, downloads / "downloads")
                        with closing(self.pool.run(self._plan(pk, built) for pk in chosen)) as results:
                            yield from results

    def _is_in_the_way(self) -> bool:
        waiting = due().filter(created_at__lt=timezone.now() - KEPT_WAITING).exclude(kind=Job.Kind.WATCH)
        return not self.job.foreground and waiting.exists()

    def _plan(self, pk: int, built: "_Rebuilt") -> Recheck | Slow[Recheck]:
        member = Member.objects.select_related("task__repository", "revision", "verification__environment").get(pk=pk)
        repository, candidate, released = member.task.repository, member.revision.candidate, member.verification
        store = partial(self._store, member)
        try:
            if released.environment is None:
                raise PatchmillError("The release holds no environment for it.")
            if self.sandbox.name == Unconfined.name and entry_of(member.task):
                raise PatchmillError("A dataset's code is run only in a sandbox. Run without `--sandbox none`.")
            site = built.site(self._mirror(repository, candidate.base_commit))
            setup = released.environment.setup
            terms = Terms(self.options.timeout, quarantine=excused.quarantined(repository))
            terms = replace(excused.for_candidate(terms, candidate, [setup.recipe]), targets=released.evidence.targets)
        except PatchmillError as error:
            return store(Unsaved.of(candidate, could_not_verify(error)))
        return Slow(member.task.public_id, partial(_run, site, candidate, setup, terms, store))

    def _mirror(self, repository: Repository, commit: str) -> Mirror:
        if (repository.pk, commit) not in self.unreachable:
            try:
                return sites.mirror_holding(repository.name, commit, self.repos, repository)
            except PatchmillError as error:
                self.unreachable[repository.pk, commit] = error
        raise self.unreachable[repository.pk, commit]

    @transaction.atomic
    def _store(self, member: Member, unsaved: Unsaved) -> Recheck:
        task = Task.objects.get(pk=member.task_id)
        found = unsaved.save(task.repository)
        check = decay.store(self.job, task, member.verification, found)
        # What is no longer true must not go into the next export. A task that has moved on is not ours to judge.
        own = task.verification
        if own and own.code_hash == found.code_hash and decay.same_setup(own, member.verification):
            lists = [(each.evidence.fail_to_pass, each.evidence.pass_to_pass) for each in (own, found)]
            decayed = check.state == Recheck.State.DECAYED
            if found.outcome != Outcome.ERROR and (own.outcome != found.outcome or (decayed and lists[0] != lists[1])):
                verifying.adopt(task, found)
        return check


@dataclass
class _Rebuilt:
    """One environment, built apart from the home's own copy, which stays as it is whatever happens here."""

    round: _Round
    folder: Path
    downloads: Path
    _site: Site | None = None

    def site(self, mirror: Mirror) -> Site:
        if self._site is None:
            cached = sites.site_of(mirror, self.round.sandbox, self.round.pool.stop)
            fresh = replace(cached.environments, folder=self.folder / "environments", downloads=self.downloads)
            self._site = replace(cached, environments=fresh)
        return replace(self._site, mirror=mirror)


def _run(
    site: Site, candidate: Candidate, setup: Setup, terms: Terms, store: Callable[[Unsaved], Recheck]
) -> Callable[[], Recheck]:
    try:
        with open_store(site.mirror, site.scratch) as trees:
            found = contract.verify(site, States(trees, candidate), [setup.recipe], terms, setup.locks)
    except Exception as error:
        found = could_not_verify(error)
    return partial(store, Unsaved.of(candidate, found))
