"""Making tasks by injecting bugs into a repository's newest commit."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

from curation.models import Job, Repository, User
from curation.services import jobs, sites
from curation.services.builder import memory
from curation.services.builder.settings import model_for
from curation.services.conditions import conditions_of
from curation.services.flaky import excused
from curation.services.injector import Injector
from curation.services.options import InjectOptions as InjectOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.results import Result
from harness.environments.overrides import parse_override
from harness.environments.planning import plan_for
from harness.environments.projects import is_within
from harness.errors import PatchmillError, SetupError
from harness.git.mirror import Commit
from harness.git.store import Store, open_store
from harness.injection.kinds import KINDS, REWRITE
from harness.injection.suite import Suite, open_suite
from harness.injection.survey import schedule_for
from harness.injection.targets import Target, targets_in
from harness.languages.registry import task_languages
from harness.records import Candidate, Recipe, printable
from harness.sandbox.unconfined import Unconfined
from harness.sources.history import main_language
from harness.states import States
from harness.verify.trial import Terms
from harness.workspace import Site

_MOST_FRUITLESS = 100
_MOST_PROJECTS = 8
"""Each costs an install and a run of its suite before the first bug is tried."""


@dataclass(frozen=True)
class Remark:
    """What the person should know of the run, beside its results."""

    text: str


def submit(repository: Repository, options: InjectOptions, user: User | None) -> Job:
    """Queues the work, or returns the identical job that is already queued or running."""
    if REWRITE in options.kinds:
        model_for(repository)
    return jobs.submit(Job.Kind.INJECT, repository, options.model_dump(mode="json"), user)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Result | Remark]:
    """One result for each bug tried, in the seed's order, until enough are verified. Stored ones are not run again."""
    remarks = []
    with closing(_inject(job, progress)) as items:
        for item in items:
            if isinstance(item, Remark):
                remarks.append(printable(item.text))
                Job.objects.filter(pk=job.pk).update(remarks="\n".join(remarks))
            yield item


def _inject(job: Job, progress: Progress) -> Generator[Result | Remark, None, None]:
    options, repository = InjectOptions.model_validate(job.options), job.repository
    assert repository is not None
    kinds = options.kinds or tuple(kind for kind in KINDS if kind != REWRITE)
    pool = Pool(options.jobs, progress, options.count)
    sandbox = pool.sandbox(options.sandbox)
    pool.report(f"Fetching {repository}")
    mirror = sites.fetched(repository)
    site = sites.site_of(mirror, sandbox, pool.stop)
    head = mirror.commit("HEAD")
    repository.refresh_from_db()
    model = model_for(repository) if REWRITE in kinds else None
    terms = Terms(options.timeout, options.budget, excused.quarantined(repository))
    conditions = conditions_of(repository, terms, sandbox)
    with ExitStack() as held:
        store = held.enter_context(open_store(mirror, site.scratch))
        states = _untouched(store, head)
        targets = _targets(states, options.paths)
        if len(targets) > _MOST_PROJECTS:
            yield Remark(
                f"Only the {_MOST_PROJECTS} largest of {len(targets)} projects are used. Give paths to choose."
            )
        opener = _Opener(repository, site, states, terms, held, options.count)
        for _ in pool.in_order(map(opener.item, targets[:_MOST_PROJECTS])):
            pass
        if not opener.suites:
            raise PatchmillError(f"{opener.failures[0]} `patchmill recipe` shows how it is built and run.")
        yield from (Remark(f"Left out: {failure}") for failure in opener.failures)
        for problem in sorted({suite.reach.problem for suite in opener.suites.values()} - {""}):
            yield Remark(f"It is not known which code the tests reach, so more bugs may go uncaught. {problem}")
        schedule = schedule_for(store, head, opener.suites, kinds, options.seed, lambda _: pool.report("Finding edits"))
        injector = Injector(repository, store, head, opener.suites, schedule, kinds, conditions, options.retry, model)
        with closing(pool.in_order(injector.items())) as results:
            fruitless = 0
            for result in filter(None, results):
                pool.done += result.reason is None
                fruitless = 0 if result.reason is None else fruitless + (not result.stored)
                pool.report("")
                yield result
                if pool.done == options.count:
                    return
                if fruitless == _MOST_FRUITLESS:
                    yield Remark(f"Stopped, as {fruitless} bugs in a row made no task. Run it again to go on.")
                    return
        yield Remark(f"The edits ran out at {pool.done:,} of the {options.count:,} tasks wanted.")


def _untouched(store: Store, head: Commit) -> States:
    if not (language := main_language(store.files(head.sha))):
        raise PatchmillError(f"The repository has no code in a supported language ({', '.join(task_languages())}).")
    return States(store, Candidate(head.sha, b"", b"", language, date=head.date))


def _targets(states: States, paths: tuple[str, ...]) -> list[Target]:
    for path in paths:
        if not any(is_within(each, [path]) for each in states.layout.tree):
            raise PatchmillError(f"The newest commit has no file or folder {path!r}. Give the path from its root.")
    if targets := targets_in(states, paths):
        return targets
    where = f" under {' or '.join(paths)}" if paths else ""
    raise PatchmillError(
        f"There is no source file to edit{where}. It takes one in a project that has tests; "
        "tests, examples, and generated or vendored code are left alone."
    )


@dataclass
class _Opener:
    """Runs each project's suite on the untouched commit."""

    repository: Repository
    site: Site
    states: States
    terms: Terms
    held: ExitStack
    wanted: int
    suites: dict[str, Suite] = field(default_factory=dict)
    """By source file."""
    failures: list[str] = field(default_factory=list)

    def item(self, target: Target) -> Slow[None]:
        name = f"{target.project.language.NAME}:{target.project.folder}"
        label = f"Running the tests in {target.project.folder}/ on the untouched code"
        try:
            return Slow(label, partial(self._open, target, name, self._recipes(target, name)))
        except SetupError as error:
            failed = partial(self.failures.append, f"{name}: {error}")
            return Slow(label, lambda: failed)

    def _recipes(self, target: Target, name: str) -> list[Recipe]:
        """The rules' guesses, then what the agents made for a commit of this project."""
        override = parse_override(self.repository.override)
        recipes = plan_for(self.states, override, self.site.environments, [target.project])
        known = memory.remembered(self.repository) if self.site.sandbox.name != Unconfined.name else []
        if own := [each for each in known if each.component == name]:
            recipes.append(max(own, key=lambda each: each.date).amendment.apply(recipes[0], name))
        return recipes

    def _open(self, target: Target, name: str, recipes: list[Recipe]) -> Callable[[], None]:
        head = self.states.candidate
        try:
            suite = open_suite(self.site, head, recipes, target.sources, self.terms, self.held, self.wanted)
        except SetupError as error:
            return partial(self.failures.append, f"{name}: {error}")
        return partial(self.suites.update, dict.fromkeys(target.sources, suite))
