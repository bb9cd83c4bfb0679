"""Choosing where a test is investigated, running that, and storing what it finds."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from curation.models import Commit, FlakyTest, Investigation, Job, Repository, User, Verification
from curation.models.packing import pack
from curation.services import jobs, listings, sites
from curation.services.flaky import history, reports
from curation.services.flaky.lookup import find_commit
from curation.services.options import InvestigateOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.review.decisions import require_curator
from harness import serialise
from harness.errors import PatchmillError
from harness.flaky import investigation as engine
from harness.flaky.records import FACTORS, Condition, Diagnosis, Plan
from harness.git.store import open_store
from harness.records import Setup, printable
from harness.sources.history import candidate_from
from harness.states import States


def places(test: FlakyTest) -> list[Commit]:
    """A few commits to investigate it at, beginning with those where it flipped."""
    flipped = reports.sightings(test, list(reports.observations(test).filter(flips__gt=0)[:10]))
    commits = [*(each.commit for each in flipped if each.commit), *reports.commits_with(test)[:10]]
    return list(dict.fromkeys(commits))


def settle(repository: Repository, wanted: InvestigateOptions, user: User) -> InvestigateOptions:
    """With the commit and side chosen and checked, so that a mistake is refused before it becomes a job."""
    require_curator(user, "investigate, because it runs a repository's code")
    name = printable(wanted.test)
    commit = find_commit(repository, wanted.commit) if wanted.commit else None
    history.catch_up(repository, first=commit)
    test = history.find(repository, name)
    commit = commit or next(iter(places(test) if test else ()), None)
    if commit is None:
        raise PatchmillError(f"{name[:200]} is not known to have run in {repository}. Name a commit or task with it.")
    ran: dict[str, set[bool]] = {}
    flips = history.tries_of(commit).filter(observations__test=test, observations__flips__gt=0) if test else None
    flipped = flips.order_by("pk").last() if flips is not None else None
    for run in (flipped or _built(commit)[0]).runs.filter(side__in=("before", "after")).order_by("side"):
        if name in run.record.results:
            ran.setdefault(run.side, set()).add(run.record.status(name).failing)
    if not ran or (wanted.side and wanted.side not in ran):
        where = f" {wanted.side} the fix" if wanted.side else ""
        raise PatchmillError(f"No test {name[:200]} ran{where} at {commit}. Give its whole id, as the grid shows it.")
    history.follow(repository, [name])
    flipped_on = max(ran, key=lambda each: len(ran[each]))
    return wanted.model_copy(update={"test": name, "commit": commit.sha, "side": wanted.side or flipped_on})


def submit(repository: Repository, wanted: InvestigateOptions, user: User) -> Job:
    return jobs.submit_investigate(repository, settle(repository, wanted, user), user)


def jobs_about(test: FlakyTest) -> list[Job]:
    """Those that may change its report, and its latest investigation if that did not end well."""
    repository, active = test.repository, listings.active_jobs()
    own = listings.jobs().filter(kind=Job.Kind.INVESTIGATE, repository=repository, options__test=test.test)
    verifying = [
        job
        for job in active.filter(kind=Job.Kind.VERIFY)
        if not (ids := job.options.get("tasks")) or repository.tasks.filter(public_id__in=ids[:500]).exists()
    ]
    latest = [job for job in own[:1] if job.state != Job.State.DONE]
    mining = active.filter(kind=Job.Kind.MINE, repository=repository)
    return list(dict.fromkeys([*latest, *own.filter(pk__in=active), *mining, *verifying]))


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Investigation]:
    """The job's options are settled ones."""
    options, repository = InvestigateOptions.model_validate(job.options), job.repository
    assert repository is not None
    commit = find_commit(repository, options.commit)
    verification, setup = _built(commit)
    targets, side = verification.evidence.targets, options.side or "after"
    stored = commit.task.current.candidate if commit.task else None
    factors = tuple(map(Condition, options.conditions)) or FACTORS
    plan = Plan(options.runs, options.seconds, options.timeout, options.seed, factors)
    news = (0, 0, f"Building {commit}")

    def watch(done: int, total: int, activity: str) -> None:
        nonlocal news
        news = (done, total, activity)

    # The pool reports from this thread, and passes a stop on to the sandbox.
    pool = Pool(1, Progress(progress.stop, lambda *_: progress.report(*news)))
    mirror = sites.mirror_holding(repository.name, stored.base_commit if stored else commit.sha, {}, repository)
    site = sites.site_of(mirror, pool.sandbox(options.sandbox), pool.stop)

    def work() -> Callable[[], Investigation]:
        with open_store(mirror, site.scratch) as store:
            candidate = stored or replace(candidate_from(store, mirror.commit(commit.sha)), language=commit.language)
            workspace = engine.build(site, States(store, candidate), setup, side)
            found = engine.investigate(workspace, options.test, targets, plan, watch)
        return partial(_save, job, commit, options, found)

    items: list[Investigation | Slow[Investigation]] = [Slow("", work)]
    yield from pool.run(items)


def _built(commit: Commit) -> tuple[Verification, Setup]:
    if commit.verification is None or commit.verification.environment is None:
        raise PatchmillError(f"{commit} has no stored environment. Mine it again with --retry.")
    return commit.verification, commit.verification.environment.setup


def _save(job: Job, commit: Commit, options: InvestigateOptions, found: Diagnosis) -> Investigation:
    values = {
        "test": history.find(commit.repository, options.test),
        "commit": commit,
        "side": options.side,
        "cause": found.cause.value,
        "packed_diagnosis": pack(serialise.dump(found)),
    }
    return Investigation.objects.update_or_create(job=job, defaults=values)[0]
