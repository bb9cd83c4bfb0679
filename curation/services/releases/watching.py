"""A round of the decay watch: the contract again on what releases hold, in environments that are built anew."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from itertools import groupby
from pathlib import Path

from django.db.models import QuerySet

from curation.exclusion import writing
from curation.jobs.claims import held
from curation.models import Job, Member, Recheck, Repository, Task, Verification
from curation.services import sites, verdicts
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
from harness.records import Candidate, Evidence, Outcome, Reason, Setup
from harness.sandbox.unconfined import Unconfined
from harness.states import States
from harness.verify import contract
from harness.verify.trial import Terms
from harness.wording import count
from harness.workspace import Site

RESUMED_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Report:
    id: str
    releases: list[str]
    state: str
    reason: str | None
    detail: str
    stored: bool
    """True when it is from before an interruption."""


Alike = list[Member]
"""Members that one run can judge, one for each released verification. They share all but their lists."""


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Report]:
    options = RoundOptions.model_validate(job.options)
    every = list(_to_check(options.release))
    pool = Pool(options.jobs, progress, len(every))
    finished = {(each.task_id, each.released_id): each for each in _so_far(job, options)}
    stored, left = [], []
    for alike in every:
        keys = [(member.task_id, member.verification_id) for member in alike]
        stored.append([finished[key] for key in keys if key in finished])
        if rest := [member for member, key in zip(alike, keys, strict=True) if key not in finished]:
            left.append(rest)
    pool.done = len(every) - len(left)
    pool.report("")
    fresh = _Round(job, options, repos, pool).run(left) if left else ()
    states = Counter[str]()
    for is_stored, results in ((True, stored), (False, fresh)):
        for checks in results:
            for report in _reports(checks, stored=is_stored):
                states[report.state] += 1
                yield report
    pool.report("")
    held(job).update(remarks=summary(states))


def _to_check(release: str | None) -> Iterator[Alike]:
    """By repository and environment. A task of the named release is checked for the others that have it too."""
    members = Member.objects.select_related("task", "verification")
    if release:
        members = members.filter(task__in=Member.objects.filter(release__name=release).values("task"))
    place = ("task__repository", "verification__environment", "task", "verification__code_hash")
    ordered = members.only(*place).order_by(*place, "verification")
    for _, same in groupby(ordered, lambda each: (_place(each), each.task_id, each.verification.code_hash)):
        versions = list({each.verification_id: each for each in same}.values())
        by_files: defaultdict[tuple[str, ...], Alike] = defaultdict(list)
        for each in versions:
            evidence = Verification.objects.get(pk=each.verification_id).evidence if len(versions) > 1 else Evidence()
            by_files[evidence.targets].append(each)
        yield from by_files.values()


def _place(member: Member) -> tuple[int, int | None]:
    return member.task.repository_id, member.verification.environment_id


def summary(states: Counter[str]) -> str:
    return (
        f"{count(states.total(), 'task')}: {states['holds']:,} holding, {states['decayed']:,} decayed, "
        f"{states['unknown']:,} undecided."
    )


def _so_far(job: Job, options: RoundOptions) -> QuerySet[Recheck]:
    """This job's, and those of the same round in jobs that were cancelled, or failed, just before it."""
    own = [job.pk]
    for earlier in rounds().filter(pk__lt=job.pk, finished_at__gt=job.created_at - RESUMED_WITHIN):
        theirs = RoundOptions.model_validate(earlier.options)
        same = (theirs.release, theirs.due, theirs.timeout) == (options.release, options.due, options.timeout)
        if earlier.state == Job.State.DONE or not same:
            break
        own.append(earlier.pk)
    return Recheck.objects.filter(job__in=own).select_related("task").order_by("pk")


def _reports(checks: list[Recheck], *, stored: bool) -> Iterator[Report]:
    """One, unless the releases' lists differ and only some of them hold."""
    for state in dict.fromkeys(check.state for check in checks):
        first, *_ = same = [check for check in checks if check.state == state]
        members = Member.objects.filter(task=first.task_id, verification__in=[check.released_id for check in same])
        releases = list(members.order_by("release").values_list("release__name", flat=True))
        yield Report(first.task.public_id, releases, state, first.reason or None, first.detail, stored)


class _Round:
    def __init__(self, job: Job, options: RoundOptions, repos: Mapping[str, str], pool: Pool) -> None:
        self.job, self.options, self.repos, self.pool = job, options, repos, pool
        self.sandbox = pool.sandbox(options.sandbox)
        self.unreachable: dict[tuple[int, str], PatchmillError] = {}

    def run(self, left: list[Alike]) -> Iterator[list[Recheck]]:
        """Only one environment is on disk at a time."""
        begun = False
        for _, of_repository in groupby(left, lambda alike: alike[0].task.repository_id):
            # Downloads start empty too: a cache would hide that a dependency is no longer to be had.
            with scratch_folder(sites.scratch()) as downloads:
                for _, chosen in groupby(of_repository, lambda alike: _place(alike[0])):
                    if begun and self.pool.progress.is_in_the_way():
                        raise CancelledError  # Back to the queue, behind the others.
                    begun = True
                    with scratch_folder(sites.scratch()) as folder:
                        built = _Rebuilt(self, folder, downloads / "downloads")
                        yield from self.pool.run(self._plan(alike, built) for alike in chosen)

    def _plan(self, alike: Alike, built: "_Rebuilt") -> list[Recheck] | Slow[list[Recheck]]:
        whole = Member.objects.select_related("task__repository", "revision", "verification__environment")
        member, *_ = members = list(whole.filter(pk__in=[each.pk for each in alike]).order_by("verification"))
        repository, candidate, released = member.task.repository, member.revision.candidate, member.verification
        store = partial(self._store, members)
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

    @writing()
    def _store(self, members: Alike, unsaved: Unsaved) -> list[Recheck]:
        task = Task.objects.get(pk=members[0].task_id)
        found = unsaved.save(task.repository)
        checks = [decay.store(self.job, task, member.verification, found) for member in members]
        if _supersedes(found, task.verification, decayed=any(each.state == Recheck.State.DECAYED for each in checks)):
            verdicts.adopt(task, found)
        return checks


def _supersedes(found: Verification, own: Verification | None, *, decayed: bool) -> bool:
    """What is no longer true must not go into the next export. A task that has moved on is not ours to judge."""
    if own is None or own.code_hash != found.code_hash or not decay.same_setup(own, found):
        return False
    if found.outcome != Outcome.VERIFIED:
        return found.outcome == Outcome.REJECTED and own.outcome != Outcome.REJECTED
    then, now = own.evidence, found.evidence
    if own.outcome == Outcome.VERIFIED:
        return decayed and (then.fail_to_pass, then.pass_to_pass) != (now.fail_to_pass, now.pass_to_pass)
    # The test that it was rejected for may be in a file that this run left out.
    ran_the_blamed = {*then.broken, *then.flaky} <= {*now.fail_to_pass, *now.pass_to_pass, *now.set_aside}
    return own.reason == Reason.NO_FAIL_TO_PASS or (now.targets in ((), then.targets) and ran_the_blamed)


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
    site: Site, candidate: Candidate, setup: Setup, terms: Terms, store: Callable[[Unsaved], list[Recheck]]
) -> Callable[[], list[Recheck]]:
    try:
        with open_store(site.mirror, site.scratch) as trees:
            found = contract.verify(site, States(trees, candidate), [setup.recipe], terms, setup.locks)
    except Exception as error:
        found = could_not_verify(error)
    return partial(store, Unsaved.of(candidate, found))
