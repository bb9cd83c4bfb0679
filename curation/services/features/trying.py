"""Trying one plan, and storing what came of it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from curation.models import Attempt, Repository, Revision, Verification
from curation.models.packing import pack, unpack
from curation.services import attempts
from curation.services.failures import could_not_verify
from curation.services.features.folder import Folder, Generated
from curation.services.leaks.screening import screen_for
from curation.services.parallel import Slow
from curation.services.results import Result, result_of
from curation.services.verifications import Unsaved
from harness.environments.planning import RULES_VERSION
from harness.features.ground import Ground
from harness.features.kinds import Unfit
from harness.features.making import make, reissue
from harness.features.planning import Plan
from harness.records import Candidate, Reason, digest
from harness.stages.tasks import task_record
from harness.verify.trial import Terms


def key_of(ground: Ground, plan: Plan) -> str:
    return digest(ground.order.commit.sha, plan.seed, *(unit.id for unit in plan.tops))


@dataclass
class Trier:
    repository: Repository
    ground: Ground
    folder: Folder
    source: str
    retry: bool

    @property
    def conditions(self) -> str:
        order, sandbox = self.ground.order, self.ground.site.sandbox
        image = self.ground.environment["image"]
        return digest(RULES_VERSION, image, f"{order.timeout:g}", sandbox.name, *sorted(order.quarantined))

    def begin(self, plan: Plan) -> Generated | Slow[Generated]:
        key, method = key_of(self.ground, plan), Attempt.Method.REMOVAL
        earlier = attempts.stored(self.repository, method, key, self.conditions)
        if earlier and earlier.task:
            record = unpack(earlier.packed_record)
            if record == task_record(self.ground.environment, plan.seed, record["adapter"]):
                return self._report(key, result_of(earlier, stored=True), record)
            return Slow(f"Replaying {plan.subject}", partial(self._reissue, plan, earlier, record))
        if earlier and not self.retry:
            return self._report(key, result_of(earlier, stored=True))
        row = Attempt(repository=self.repository, method=method, key=key, base_commit=self.ground.order.commit.sha)
        row.kind, row.subject, row.language, row.conditions = plan.kind, plan.subject, "python", self.conditions
        if plan.unfit:
            return self._save(_refused(row, plan.unfit))
        # A flaky test that must fail is not tried until it is lucky.
        flaky = Verification.objects.filter(environment__repository=self.repository, reason=Reason.FLAKY)
        flipped = {each.code_hash: frozenset(each.evidence.flaky) for each in flaky}
        return Slow(f"Removing {plan.subject}", partial(self._make, plan, row, flipped))

    def _make(self, plan: Plan, row: Attempt, flipped: Mapping[str, frozenset[str]]) -> Callable[[], Generated]:
        order, started, proof = self.ground.order, time.monotonic(), None

        def terms_for(candidate: Candidate) -> Terms:
            return Terms(order.timeout, order.timeout, order.quarantined, flipped.get(candidate.code_hash, frozenset()))

        try:
            feature = make(self.ground, plan, screen_for, terms_for)
        except Unfit as unfit:
            _refused(row, unfit)
        except Exception as error:
            failure = could_not_verify(error)
            row.reason, row.detail = str(failure.reason), failure.detail
        else:
            found = Unsaved.of(feature.candidate, feature.verification)
            proof = attempts.Proof(
                feature.candidate, feature.change_hash, found, feature.findings, Revision.Origin.CODE
            )
            row.kind, row.subject = feature.plan.kind, feature.plan.subject
            row.packed_record = pack(feature.record) if feature.record else b""
            if feature.unfit:
                _refused(row, feature.unfit)
        row.seconds = time.monotonic() - started
        return partial(self._save, row, proof)

    def _reissue(self, plan: Plan, row: Attempt, earlier: Mapping[str, Any]) -> Callable[[], Generated]:
        try:
            record = reissue(self.ground, plan.seed, earlier)
        except Unfit as unfit:
            refusal = {"outcome": unfit.reason.outcome.value, "reason": unfit.reason.value, "cause": unfit.cause}
            return partial(self._refuse_again, row, {**refusal, "detail": unfit.detail})
        return lambda: self._report(row.key, result_of(row, stored=True), record)

    def _refuse_again(self, row: Attempt, refusal: Mapping[str, Any]) -> Generated:
        """The task stands, as it was verified in its own environment. This run has no line for it."""
        return self._report(row.key, replace(result_of(row), id=None, **refusal))

    def _save(self, row: Attempt, proof: attempts.Proof | None = None) -> Generated:
        """The row comes first. After a kill before the line is written, the next start writes it from the row."""
        result = attempts.save(row, proof)
        return self._report(row.key, result, unpack(row.packed_record) if result.id and row.packed_record else None)

    def _report(self, key: str, result: Result, record: Mapping[str, Any] | None = None) -> Generated:
        made = Generated(
            **asdict(result),
            repository=self.ground.order.url,
            environment_id=self.ground.environment["environment_id"],
            folder=str(self.folder.run.path),
        )
        if record:
            self.folder.add_task(record)
            made = replace(made, task_id=record["task_id"], **record["adapter"]["metrics"]["gold_patch"])
        self.folder.add_result(self.source, key, made)
        return made


def _refused(row: Attempt, unfit: Unfit) -> Attempt:
    row.reason, row.cause, row.detail = unfit.reason.value, unfit.cause, unfit.detail
    return row
