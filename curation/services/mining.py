"""Mining a repository's history, or its pull requests."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from django.db.models import Q

from curation.exclusion import writing
from curation.models import Commit, Job, Repository, Task
from curation.services import folders, sites
from curation.services.builder.attempts import Builder, Plan
from curation.services.choosing import Choice, choose
from curation.services.conditions import conditions_of
from curation.services.failures import could_not_verify
from curation.services.flaky import excused, history
from curation.services.leaks.screening import screen_for
from curation.services.offers import origins
from curation.services.options import MineOptions
from curation.services.parallel import Pool, Slow, Turn
from curation.services.progress import Progress
from curation.services.repairing import Repairer
from curation.services.results import Result, result_of
from curation.services.tasks import create_task, find_task
from curation.services.verifications import Unsaved
from harness import records
from harness.environments.overrides import parse_override
from harness.errors import CancelledError, PatchError
from harness.git import mirror as git
from harness.git.store import open_store
from harness.records import Candidate, Reason
from harness.sources.history import Unsuitable, candidate_from, change_hash, on_commit
from harness.states import States
from harness.verify.trial import Terms
from harness.workspace import Site


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Result]:
    assert job.repository is not None
    return mine(job.repository, MineOptions.model_validate(job.options), progress, job)


def mine(repository: Repository, options: MineOptions, progress: Progress, job: Job | None = None) -> Iterator[Result]:
    """One result for each commit, stored before it is yielded. What is already stored is not run again."""
    repairer = Repairer(options.draft) if options.draft else None
    pool = Pool(options.jobs, progress)
    sandbox = pool.sandbox(options.sandbox)
    mirror = sites.mirror_of(repository.location)
    choice = choose(repository, mirror, options, pool)
    yield from choice.absent
    commits = choice.commits
    folders.check_folders(mirror, commits, options.paths)
    pool.total = len(commits)
    repository.refresh_from_db()
    override = parse_override(repository.override)
    terms = Terms(options.timeout, options.budget, excused.quarantined(repository))
    site = sites.site_of(mirror, sandbox, pool.stop)
    builder = Builder(repository, options, override, site)
    conditions = conditions_of(repository, terms, sandbox, *builder.conditions)

    def report(done: int, total: int, activity: str) -> None:
        builder.store()
        progress.report(done, total, activity)

    pool.progress = replace(progress, report=report)
    # A model would draft for the same tasks in each turn.
    turn = Turn(progress, endless=options.draft == "model")
    try:
        while commits:
            miner = _Miner(repository, options, choice, builder, terms, conditions, site, job)
            with closing(pool.run(turn.of(miner.items(commits)))) as results:
                for result in map(choice.settle, results):
                    yield _repaired(result, repairer) if repairer and result.id else result
            if turn.is_over:
                raise CancelledError  # Back to the queue, behind the others.
            commits = miner.postponed
    finally:
        builder.store()
    history.catch_up(repository, history.FOR_A_JOB, progress=progress)


def _repaired(result: Result, repairer: Repairer) -> Result:
    repaired = repairer(find_task(result.id or ""))
    return replace(result, leaks=repaired.leaks, thin=repaired.thin, repair=repaired.detail)


@dataclass
class _Miner:
    repository: Repository
    options: MineOptions
    choice: Choice
    builder: Builder
    terms: Terms
    conditions: str
    site: Site
    job: Job | None
    started: set[str] = field(default_factory=set)
    postponed: list[git.Commit] = field(default_factory=list)
    """Twins of a change that was under way. They are duplicates only if that one verifies."""
    narrowed: set[str] = field(default_factory=set)
    """Commits of which only a part is run, so that their results hold for these folders alone."""

    def items(self, commits: list[git.Commit]) -> Iterator[Result | Slow[Result]]:
        rows = self.repository.commits.select_related("verification", "task")
        for start in range(0, len(commits), 500):
            batch = commits[start : start + 500]
            known = {row.sha: row for row in rows.filter(sha__in=[commit.sha for commit in batch])}
            for commit in batch:
                if outside := self._outside(commit):
                    yield outside
                elif earlier := self.choice.mined_before(self.repository, commit):
                    yield earlier
                elif (row := known.pop(commit.sha, None)) and self._still_holds(row):
                    yield result_of(row, stored=True)
                elif item := self._plan(commit):
                    yield item

    def _outside(self, commit: git.Commit) -> Result | None:
        """Never stored: it is true of this mining's folders, not of the commit."""
        if not (paths := self.options.paths):
            return None
        try:
            with open_store(self.site.mirror, self.site.scratch) as store:
                if folders.changes_anything(store, commit, paths):
                    states = States(store, candidate_from(store, commit))
                    if folders.changes_tests(states, paths):
                        if folders.narrows(states, paths):
                            self.narrowed.add(commit.sha)
                        return None
        except Unsuitable:
            return None  # Whatever the folders.
        except Exception:
            self.narrowed.add(commit.sha)
            return None  # `_plan` meets the same error, and reports it.
        reason, detail = Reason.NO_TEST_CHANGE, f"It changes no test under {' or '.join(paths)}."
        return Result(commit.sha, commit.subject[:500], reason.outcome.value, reason.value, detail)

    def _conditions(self, sha: str) -> str:
        scope = [*(self.options.paths if sha in self.narrowed else ()), *self.choice.ranges.get(sha, ())]
        return records.digest(self.conditions, *scope) if scope else self.conditions

    def _still_holds(self, row: Commit) -> bool:
        if row.task:
            return True
        if row.reason == Reason.DUPLICATE and row.sha in self.choice.offers:
            return False  # Its twin may be due the statement.
        if self.job and row.job_id == self.job.pk:
            return True  # From an earlier turn, perhaps on a machine with other toolchains.
        # A shallow clone may have been deepened since.
        return row.conditions == self._conditions(row.sha) and not self.options.retry and row.reason != Reason.NO_PARENT

    def _plan(self, commit: git.Commit) -> Result | Slow[Result] | None:
        if whole := self.choice.parts.get(commit.sha):
            return self._record(commit, Reason.DUPLICATE, f"It is a part of the pull request that made {whole}.", "")
        try:
            with open_store(self.site.mirror, self.site.scratch) as store:
                candidate = candidate_from(store, commit)
                if offer := self.choice.offers.get(commit.sha):
                    candidate = replace(candidate, statement=offer.statement)
                states = folders.in_their_language(States(store, candidate), self.options.paths)
                candidate = states.candidate
                change = change_hash(states)
                if duplicate := self._record_if_duplicate(commit, candidate, change):
                    return duplicate
                if change in self.started:
                    self.postponed.append(commit)
                    return None
                planned = self.builder.plan(states)
        except Unsuitable as why:
            return self._record(commit, why.reason, why.detail, why.language)
        except PatchError as error:
            detail = f"Its tests and its fix cannot be applied one after the other: {error}."
            return self._record(commit, Reason.PATCH, detail, "")
        except Exception as error:
            failure = could_not_verify(error)
            return self._record(commit, failure.reason, failure.detail, "")
        self.started.add(change)
        terms = excused.for_candidate(self.terms, candidate, planned.recipes)
        return Slow(
            f"{commit.sha[:8]} {commit.subject[:50]}", partial(self._verify, commit, candidate, change, planned, terms)
        )

    def _verify(
        self, commit: git.Commit, candidate: Candidate, change: str, planned: Plan, terms: Terms
    ) -> Callable[[], Result]:
        findings: tuple[records.Finding, ...] = ()
        try:
            with open_store(self.site.mirror, self.site.scratch) as store:
                states = States(store, candidate)
                found = self.builder.verify(states, planned, terms)
                if found.reason is None:
                    screen = screen_for(
                        candidate, store.files(states.start), found.evidence.fail_to_pass, commit.subject
                    )
                    findings = tuple(screen(candidate.statement))
        except Exception as error:
            found = could_not_verify(error)
        return partial(self._save, commit, candidate, change, Unsaved.of(candidate, found), findings)

    @writing()
    def _save(
        self,
        commit: git.Commit,
        candidate: Candidate,
        change: str,
        found: Unsaved,
        findings: tuple[records.Finding, ...],
    ) -> Result:
        # Another process may have got here first.
        if row := self.repository.commits.filter(sha=commit.sha, task__isnull=False).first():
            return result_of(row, stored=True)
        if duplicate := self._record_if_duplicate(commit, candidate, change):
            return duplicate
        verification = found.save(self.repository)
        reason = Reason(verification.reason) if verification.reason else None
        offer = self.choice.offers.get(commit.sha)
        task = (
            None if reason else create_task(self.repository, candidate, change, verification, findings, *origins(offer))
        )
        return self._record(
            commit, reason, verification.detail, candidate.language, verification=verification, task=task
        )

    def _record_if_duplicate(self, commit: git.Commit, candidate: Candidate, change: str) -> Result | None:
        same = Q(repository=self.repository) | Q(revision__code_hash=candidate.code_hash)
        # A row that a run rejected may have been at fault itself, so the commit gets its own try.
        imported = Task.STANDING & Q(change_hash=on_commit(change, candidate.base_commit))
        if twin := Task.objects.filter(same, change_hash=change).first() or Task.objects.filter(imported).first():
            self.choice.twins[commit.sha] = twin
            return self._record(commit, Reason.DUPLICATE, f"It makes the same change as {twin}.", candidate.language)
        return None

    @writing()
    def _record(self, commit: git.Commit, reason: Reason | None, detail: str, language: str, **links: object) -> Result:
        row = self.repository.commits.filter(sha=commit.sha).first()
        if row and row.task:
            return result_of(row, stored=True)
        row = Commit(
            pk=row.pk if row else None,
            repository=self.repository,
            sha=commit.sha,
            subject=commit.subject[:500],
            committed_at=commit.date,
            language=language,
            outcome=(reason.outcome if reason else records.Outcome.VERIFIED).value,
            reason=reason.value if reason else "",
            detail=records.printable(detail),
            conditions=self._conditions(commit.sha),
            job=self.job,
            **links,
        )
        row.save()
        return result_of(row)
