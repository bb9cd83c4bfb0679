"""Tries a schedule's bugs on threads, and settles them in its order, so that timing never decides between twins."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from curation.models import Attempt, Repository, Verification
from curation.models.packing import pack, unpack
from curation.services import attempts
from curation.services.builder.settings import model_for
from curation.services.failures import could_not_verify
from curation.services.flaky import excused, luck
from curation.services.leaks.screening import screen_for
from curation.services.parallel import Slow
from curation.services.results import Result, result_of
from curation.services.verifications import Unsaved
from harness import records
from harness.git.mirror import Commit
from harness.git.store import Store, open_store
from harness.injection.bugs import Bug, candidate_of
from harness.injection.kinds import CAUSES, REASONS, REWRITE
from harness.injection.rewriting import rewritten
from harness.injection.schedule import Feedback, Schedule
from harness.injection.suite import Suite
from harness.injection.symptoms import describe
from harness.injection.trying import Tried, try_bug
from harness.llm.client import Model
from harness.records import Candidate, Reason, digest
from harness.sources.history import change_hash
from harness.states import States
from harness.verify.trial import Terms

_METHOD = Attempt.Method.INJECTION
_Settle = Callable[[], Result | None]


@dataclass
class Injector:
    repository: Repository
    store: Store
    head: Commit
    suites: Mapping[str, Suite]
    schedule: Schedule
    kinds: Collection[str]
    conditions: str
    retry: bool
    model: Model | None
    _taken: dict[frozenset[str], str] = field(default_factory=dict)
    """The failing sets of this commit's tasks, with their ids. Threads only read it."""
    _newest_task: int = 0
    _unsteady: set[str] = field(default_factory=set)
    """Tests that are known to be flaky on this commit."""

    def items(self) -> Iterator[Slow[Result | None] | None]:
        """For `Pool.in_order`. A bug that was only looked at, as a part for others, gives None."""
        self._read_tasks()
        rows = self.repository.attempts.filter(method=_METHOD, base_commit=self.head.sha, conditions=self.conditions)
        for packed in rows.exclude(packed_record=b"").values_list("packed_record", flat=True):
            self._unsteady.update(unpack(packed).get("unsteady", ()))
        self._unsteady.update(*(suite.terms.quarantine for suite in self.suites.values()))
        for bug in self.schedule:
            yield Slow(bug.subject, self._plan(bug)) if bug else None

    def _plan(self, bug: Bug) -> Callable[[], _Settle]:
        row = attempts.stored(self.repository, _METHOD, bug.key(self.head.sha), self.conditions)
        if row and (row.task or not self.retry):
            return lambda: partial(self._recall, bug, row)
        suite = self.suites[bug.paths[0]]
        if bug.kind == REWRITE:
            self.repository.refresh_from_db()
            model_for(self.repository)  # A curator may have withdrawn it since.
            return partial(self._rewrite, bug, suite)
        candidate = candidate_of(bug, self.store, self.head)
        return partial(self._try, bug, candidate, excused.for_candidate(suite.terms, candidate, [suite.recipe]))

    def _rewrite(self, bug: Bug, suite: Suite) -> _Settle:
        assert self.model is not None
        with open_store(suite.site.mirror, suite.site.scratch) as store:
            if not (written := rewritten(bug, store.files(self.head.sha)[bug.paths[0]], self.model)):
                return partial(self._settle, bug, Tried(cause="no_rewrite", detail=CAUSES["no_rewrite"]), None, 0)
            candidate = candidate_of(written, store, self.head)
        return self._try(bug, candidate, suite.terms)

    def _try(self, bug: Bug, candidate: Candidate, terms: Terms) -> _Settle:
        started, suite = time.monotonic(), self.suites[bug.paths[0]]

        def wanted(failing: frozenset[str]) -> bool:
            return bug.kind in self.kinds and failing not in self._taken

        try:
            with open_store(suite.site.mirror, suite.site.scratch) as store:
                states = States(store, candidate)
                tried, proof = _proved(bug, states, try_bug(suite, bug, states, terms, wanted))
        except Exception as error:
            tried = Tried(verification=(found := could_not_verify(error)))
            proof = attempts.Proof(candidate, "", Unsaved.of(candidate, found))
        return partial(self._settle, bug, tried, proof, time.monotonic() - started, candidate.bug_patch)

    def _settle(
        self, bug: Bug, tried: Tried, proof: attempts.Proof | None, seconds: float, patch: bytes = b""
    ) -> Result | None:
        if bug.kind not in self.kinds:
            self.schedule.tell(Feedback(False, tried.failing))
            return None
        self._read_tasks()
        unsteady, proven = tried.unsteady, _proven(tried.verification)
        if twin := self._taken.get(tried.failing) or self._taken.get(proven):
            tried, proof = Tried(tried.failing, "same_failures", f"The same tests fail as for {twin}."), None
        reason, detail = REASONS.get(tried.cause), tried.detail + self._learn(unsteady)
        doubtful = tried.verification is not None and tried.verification.reason is not None
        if not (reason or doubtful) and (lucky := proven & self._unsteady):
            reason, detail, doubtful = Reason.FLAKY, luck.why_lucky(lucky), True
        kept = {"failing": [] if doubtful else sorted(tried.failing), "unsteady": sorted(unsteady)}
        row = Attempt(
            repository=self.repository,
            method=_METHOD,
            key=bug.key(self.head.sha),
            base_commit=self.head.sha,
            kind=bug.kind,
            subject=bug.subject,
            language=bug.language,
            reason=reason.value if reason else "",
            cause=tried.cause,
            detail=detail,
            conditions=self.conditions,
            packed_record=pack({**kept, "bug_patch": patch.decode()}),
            seconds=seconds,
        )
        result = attempts.save(row, proof)
        self._read_tasks()  # So that bugs under way stop before the contract, if they repeat this one.
        self.schedule.tell(Feedback(result.id is not None, _failing(row)))
        return result

    def _learn(self, unsteady: frozenset[str]) -> str:
        """Notes flaky tests. Returns a sentence on the tasks that this costs their verification, if any."""
        news = unsteady - self._unsteady
        self._unsteady |= news
        undone = ", ".join(map(str, luck.unverify(self.repository, self.head.sha, news))) if news else ""
        return f" No longer verified, as they rest on such a test: {undone}." if undone else ""

    def _recall(self, bug: Bug, row: Attempt) -> Result | None:
        self.schedule.tell(Feedback(row.task is not None, _failing(row)))
        return result_of(row, stored=True) if bug.kind in self.kinds else None

    def _read_tasks(self) -> None:
        """Another job may be injecting into the same commit."""
        rows = self.repository.attempts.filter(method=_METHOD, base_commit=self.head.sha, task__gt=self._newest_task)
        for row in rows.select_related("task", "verification").order_by("task"):
            assert row.task is not None
            self._taken |= dict.fromkeys(filter(None, (_failing(row), _proven(row.verification))), row.task.public_id)
            self._newest_task = row.task.pk


def _proven(found: records.Verification | Verification | None) -> frozenset[str]:
    return frozenset(found.evidence.fail_to_pass if found else ())


def _failing(row: Attempt) -> frozenset[str]:
    return frozenset(unpack(row.packed_record)["failing"] if row.packed_record else ())


def _proved(bug: Bug, states: States, tried: Tried) -> tuple[Tried, attempts.Proof | None]:
    """Gives a verified bug its statement."""
    candidate, found = states.candidate, tried.verification
    if found is None:
        return tried, None
    if found.reason:
        return tried, attempts.Proof(candidate, "", Unsaved.of(candidate, found))
    screen = screen_for(candidate, states.store.files(states.start), found.evidence.fail_to_pass)
    statement = describe(states, found, screen, bug.witnesses)
    if not statement:
        tried = replace(tried, cause="no_statement", detail=CAUSES["no_statement"])
    # Like lines in two functions of one file are two bugs.
    change = digest(change_hash(states), *(edit.function for edit in bug.edits))
    candidate = replace(candidate, statement=statement)
    return tried, attempts.Proof(candidate, change, Unsaved.of(candidate, found), tuple(screen(statement)))
