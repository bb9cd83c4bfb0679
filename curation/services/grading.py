"""One patch's grade: remembered if it can be, and checked by a control run before it is held against anyone."""

import json
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.utils import timezone

from curation.models import Score
from curation.models.packing import pack, read_log
from curation.services import sites
from curation.services.failures import explain
from curation.services.options import RunOptions
from curation.services.parallel import Pool, Slow, cores
from curation.services.verifications import store_log
from harness import serialise
from harness.errors import PatchmillError
from harness.git.mirror import Mirror
from harness.grade.grader import GRADER_VERSION, grade, grade_unpatched
from harness.records import Gold, Grade, Status, Verdict, digest
from harness.workspace import Site

T = TypeVar("T")

CONTROL_HOLDS_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Subject:
    """A task to try a patch, or a solver, on."""

    id: str
    gold: Gold
    mirror: Callable[[], Mirror]
    """May fetch, so it is called only when tests must run."""
    seen_failing: bool
    """Whether this home has seen it fail without the fix, and has no reason to doubt that."""


class Grader:
    def __init__(self, options: RunOptions, pool: Pool) -> None:
        self._timeout, self._stop = options.timeout, pool.stop
        self._sandbox = pool.sandbox(options.sandbox)
        self._sites: dict[Mirror, Site] = {}
        self._controls: dict[str, Grade] = {}
        self._control_locks: dict[str, threading.Lock] = {}

    def plan(self, subject: Subject, patch: bytes, then: Callable[[Grade], T]) -> T | Slow[T]:
        """An item for the pool. `then` gets the grade, on the caller's thread."""
        key, gold_key = self._key(subject, "patch", patch), self._gold_key(subject)
        if row := Score.objects.filter(key=key).first():
            return then(replace(row.grade, log=read_log(row.log)))
        try:
            mirror = subject.mirror()
        except PatchmillError as error:
            return then(Grade(Verdict.ERROR, str(error)))
        site = self._sites.setdefault(mirror, sites.site_of(mirror, self._sandbox, self._stop))
        held_lately = Score.objects.filter(key=gold_key, created_at__gt=timezone.now() - CONTROL_HOLDS_FOR).exists()
        is_gold = patch == subject.gold.candidate.gold_patch

        def work() -> Callable[[], T]:
            try:
                result = grade(site, subject.gold, patch, self._timeout, partial(self._gold_control, site, subject))
                if is_gold and result.verdict is Verdict.RESOLVED:
                    self._controls[gold_key] = Grade(Verdict.RESOLVED)
                is_cleared = held_lately and not is_gold and gold_key not in self._controls
                if not (is_cleared and _leaves_only_the_bug(result, subject.gold)):
                    result = self._controlled(site, subject, result)
            except Exception as error:
                result = Grade(Verdict.ERROR, explain(error))
            return partial(save, result)

        def save(result: Grade) -> T:
            if result.verdict is not Verdict.ERROR:
                _remember(key, subject.gold, result)
            control = self._controls.get(gold_key)
            if control and control.verdict is not Verdict.RESOLVED:
                Score.objects.filter(key=gold_key).delete()
            elif control and not held_lately:
                _remember(gold_key, subject.gold, control)
            return then(result)

        return Slow(subject.id, work)

    def _controlled(self, site: Site, subject: Subject, result: Grade) -> Grade:
        """A verdict is the model's only on a machine where the fix passes and the bug fails."""
        gold, fault = subject.gold, ""
        if result.verdict in (Verdict.UNRESOLVED, Verdict.TIMEOUT):
            control = self._gold_control(site, subject)
            if control.verdict is not Verdict.RESOLVED:
                fault = f"The gold patch is not resolved here either ({control.detail.rstrip('.')})"
        elif result.verdict is Verdict.RESOLVED and not subject.seen_failing:
            unpatched = partial(grade_unpatched, site, gold, self._timeout)
            control = self._control(self._key(subject, "empty control"), unpatched, Verdict.UNRESOLVED)
            if control.verdict not in (Verdict.RESOLVED, Verdict.UNRESOLVED):
                fault = f"The tests could not be run here with no patch ({control.detail.rstrip('.')})"
            elif not control.failed_fail_to_pass:
                fault = "The fail_to_pass tests pass here with no patch at all"
        if not fault:
            return result
        detail = f"{fault}, so the task or this machine is at fault."
        return Grade(Verdict.ERROR, detail, tampering=result.tampering, repairs=result.repairs, log=control.log)

    def _gold_control(self, site: Site, subject: Subject) -> Grade:
        with_gold = partial(grade, site, subject.gold, subject.gold.candidate.gold_patch, self._timeout)
        return self._control(self._gold_key(subject), with_gold, Verdict.RESOLVED)

    def _control(self, key: str, run: Callable[[], Grade], expected: Verdict) -> Grade:
        """Only a surprise keeps its log: there is a control for each task of a release."""
        with self._control_locks.setdefault(key, threading.Lock()):
            if key not in self._controls:
                found = run()
                brief = Grade(expected, failed_fail_to_pass=found.failed_fail_to_pass[:1])
                self._controls[key] = brief if found.verdict is expected else found
        return self._controls[key]

    def _gold_key(self, subject: Subject) -> str:
        """A team shares its grades, but a control vouches only for the machine and home that ran it."""
        return digest(self._key(subject, "gold control"), socket.gethostname(), str(sites.home()))

    def _key(self, subject: Subject, purpose: str, patch: bytes = b"") -> str:
        gold, evidence = subject.gold, subject.gold.evidence
        tests = (evidence.fail_to_pass, evidence.pass_to_pass, evidence.dragged_down, evidence.targets)
        machine = (float(self._timeout), self._sandbox.name, cores(), subject.seen_failing)
        conditions = json.dumps((serialise.dump(gold.setup), tests, machine), sort_keys=True)
        return digest(GRADER_VERSION, purpose, gold.candidate.code_hash, conditions, patch)


def _leaves_only_the_bug(result: Grade, gold: Gold) -> bool:
    """Then the environment still works, and a recent control will do."""
    others_pass = bool(gold.evidence.pass_to_pass) and not result.failed_pass_to_pass
    statuses = [each.status for each in (result.failures or {}).values()]
    return result.verdict is Verdict.UNRESOLVED and others_pass and {*statuses} == {Status.FAILED}


def _remember(key: str, gold: Gold, result: Grade) -> None:
    fields = {
        "code_hash": gold.candidate.code_hash,
        "verdict": result.verdict.value,
        "packed_grade": packed(result),
        "log": store_log(result.log),
        "created_at": timezone.now(),
    }
    Score.objects.update_or_create(key=key, defaults=fields)


def packed(result: Grade) -> bytes:
    """Without its log, which is a file."""
    return pack(serialise.dump(replace(result, log=b"")))
