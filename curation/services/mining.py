"""Mining a repository's history."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from django.db import transaction
from django.db.models import Q

from curation.models import Commit, Repository, Task
from curation.services import folders, sites
from curation.services.failures import could_not_verify
from curation.services.flaky import excused, history
from curation.services.leaks.screening import screen_for
from curation.services.options import MineOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.repairing import Repairer
from curation.services.results import Result, result_of
from curation.services.tasks import create_task, find_task
from curation.services.verifications import Unsaved
from harness import records
from harness.environments.overrides import Override, parse_override
from harness.environments.planning import RULES_VERSION, plan
from harness.errors import PatchError
from harness.git import mirror as git
from harness.git.store import open_store
from harness.languages.registry import LANGUAGES
from harness.records import Candidate, Reason, Recipe
from harness.sources.history import Unsuitable, candidate_from, change_hash
from harness.states import States
from harness.verify.contract import verify
from harness.verify.trial import Terms
from harness.workspace import Site

DEFAULT_LAST = 100


def mine(repository: Repository, options: MineOptions, progress: Progress) -> Iterator[Result]:
    """One result for each commit, stored before it is yielded. What is already stored is not run again."""
    repairer = Repairer(options.draft) if options.draft else None
    pool = Pool(options.jobs, progress)
    sandbox = pool.sandbox(options.sandbox)
    pool.report(f"Fetching {repository.name}")
    mirror = sites.mirror_of(repository.location)
    mirror.fetch(repository.location)
    commits = _chosen_commits(mirror, options)
    folders.check_folders(mirror, commits, options.paths)
    pool.total = len(commits)
    repository.refresh_from_db()
    toolchains = (language.available_toolchains() for language in LANGUAGES.values())
    quarantine = excused.by_curators(repository)
    limits = f"{options.timeout:g} {options.budget:g}"
    conditions = records.digest(
        RULES_VERSION, repository.override, limits, sandbox.name, *toolchains, *sorted(quarantine)
    )
    override = parse_override(repository.override)
    terms = Terms(options.timeout, options.budget, quarantine.union(override.quarantine))
    site = sites.site_of(mirror, sandbox, pool.stop)
    while commits:
        miner = _Miner(repository, options, override, terms, conditions, site)
        with closing(pool.run(miner.items(commits))) as results:
            for result in results:
                yield _repaired(result, repairer) if repairer and result.id else result
        commits = miner.postponed
    history.catch_up(repository, history.FOR_A_JOB, progress=progress)


def _repaired(result: Result, repairer: Repairer) -> Result:
    repaired = repairer(find_task(result.id or ""))
    return replace(result, leaks=repaired.leaks, thin=repaired.thin, repair=repaired.detail)


def _chosen_commits(mirror: git.Mirror, options: MineOptions) -> list[git.Commit]:
    """Oldest first, since a commit can share only an earlier one's environment."""
    commits = sorted(map(mirror.commit, options.commits), key=lambda commit: commit.date)
    if options.last or options.since or not commits:
        last = options.last or (None if options.since else DEFAULT_LAST)
        commits = mirror.history(last, options.since)[::-1] + commits
    return list({commit.sha: commit for commit in commits}.values())


@dataclass
class _Miner:
    repository: Repository
    options: MineOptions
    override: Override
    terms: Terms
    conditions: str
    site: Site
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
        return records.digest(self.conditions, *self.options.paths) if sha in self.narrowed else self.conditions

    def _still_holds(self, row: Commit) -> bool:
        if row.task:
            return True
        # A shallow clone may have been deepened since.
        return row.conditions == self._conditions(row.sha) and not self.options.retry and row.reason != Reason.NO_PARENT

    def _plan(self, commit: git.Commit) -> Result | Slow[Result] | None:
        try:
            with open_store(self.site.mirror, self.site.scratch) as store:
                candidate = candidate_from(store, commit)
                states = folders.in_their_language(States(store, candidate), self.options.paths)
                candidate = states.candidate
                change = change_hash(states)
                if duplicate := self._record_if_duplicate(commit, candidate, change):
                    return duplicate
                if change in self.started:
                    self.postponed.append(commit)
                    return None
                recipes = plan(states, self.override, self.site.environments, self.options.paths)
        except Unsuitable as why:
            return self._record(commit, why.reason, why.detail, why.language)
        except PatchError as error:
            detail = f"Its tests and its fix cannot be applied one after the other: {error}."
            return self._record(commit, Reason.PATCH, detail, "")
        except Exception as error:
            failure = could_not_verify(error)
            return self._record(commit, failure.reason, failure.detail, "")
        self.started.add(change)
        terms = excused.for_candidate(self.terms, candidate, recipes)
        return Slow(
            f"{commit.sha[:8]} {commit.subject[:50]}", partial(self._verify, commit, candidate, change, recipes, terms)
        )

    def _verify(
        self, commit: git.Commit, candidate: Candidate, change: str, recipes: list[Recipe], terms: Terms
    ) -> Callable[[], Result]:
        findings: tuple[records.Finding, ...] = ()
        try:
            with open_store(self.site.mirror, self.site.scratch) as store:
                states = States(store, candidate)
                found = verify(self.site, states, recipes, terms)
                if found.reason is None:
                    screen = screen_for(candidate, store.files(states.start), found.evidence.fail_to_pass)
                    findings = tuple(screen(candidate.statement))
        except Exception as error:
            found = could_not_verify(error)
        return partial(self._save, commit, candidate, change, Unsaved.of(candidate, found), findings)

    @transaction.atomic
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
        task = None if reason else create_task(self.repository, candidate, change, verification, findings)
        return self._record(
            commit, reason, verification.detail, candidate.language, verification=verification, task=task
        )

    def _record_if_duplicate(self, commit: git.Commit, candidate: Candidate, change: str) -> Result | None:
        same = Q(repository=self.repository) | Q(revision__code_hash=candidate.code_hash)
        if twin := Task.objects.filter(same, change_hash=change).first():
            return self._record(commit, Reason.DUPLICATE, f"It makes the same change as {twin}.", candidate.language)
        return None

    @transaction.atomic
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
            **links,
        )
        row.save()
        return result_of(row)
