"""Grading a file of predictions."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from curation.models import Score
from curation.models.packing import pack, read_log
from curation.services import ranking, sites
from curation.services.catalogue import Catalogue
from curation.services.failures import explain
from curation.services.options import RunOptions
from curation.services.parallel import Pool, Slow, cores
from curation.services.progress import Progress
from curation.services.verifications import store_log
from harness import serialise
from harness.errors import PatchmillError
from harness.formats.predictions import Prediction, read_predictions
from harness.git.mirror import Mirror
from harness.grade.grader import GRADER_VERSION, grade, grade_unpatched
from harness.records import Gold, Grade, Verdict, digest
from harness.workspace import Site


@dataclass(frozen=True)
class Scored:
    id: str
    model: str
    grade: Grade


def score(
    predictions: Path,
    options: RunOptions,
    progress: Progress,
    *,
    dataset: Path | None = None,
    repos: Mapping[str, str] | None = None,
) -> Iterator[Scored]:
    """One grade for each row, in the file's order. A file with a bad row is refused before anything is run."""
    rows = list(read_predictions(predictions))
    pool = Pool(options.jobs, progress, len(rows))
    scorer = _Scorer(options, pool, dataset, repos or {})
    items = (scorer.plan(number, row) for number, row in enumerate(rows))
    waiting: dict[int, Scored] = {}
    upcoming = 0
    for number, scored in pool.run(items):
        waiting[number] = scored
        while upcoming in waiting:
            yield waiting.pop(upcoming)
            upcoming += 1


class _Scorer:
    def __init__(self, options: RunOptions, pool: Pool, dataset: Path | None, repos: Mapping[str, str]):
        self.timeout, self.stop, self.dataset = options.timeout, pool.stop, dataset
        self.catalogue = Catalogue(dataset, repos)
        self.sandbox = pool.sandbox(options.sandbox)
        self.sites: dict[Mirror, Site] = {}
        self.controls: dict[str, Grade] = {}
        self.control_locks: dict[str, threading.Lock] = {}

    def plan(self, number: int, prediction: Prediction) -> tuple[int, Scored] | Slow[tuple[int, Scored]]:
        def answer(result: Grade) -> tuple[int, Scored]:
            if result.verdict is not Verdict.ERROR:
                task_id, candidate = self.catalogue.identity(prediction.instance_id)
                is_resolved = result.verdict is Verdict.RESOLVED
                ranking.count_answer(candidate, replace(prediction, instance_id=task_id), is_resolved)
            return number, Scored(prediction.instance_id, prediction.model, result)

        try:
            gold = self.catalogue.gold(prediction.instance_id)
            if remembered := self._remembered(gold, prediction.patch):
                return answer(remembered)
            site = self._site(prediction.instance_id)
        except PatchmillError as error:
            return answer(Grade(Verdict.ERROR, str(error)))
        gold_patch = gold.candidate.gold_patch
        gold_key = self._key(gold, gold_patch)
        if gold_key not in self.controls and (control := self._remembered(gold, gold_patch)):
            self.controls[gold_key] = control

        def work() -> Callable[[], tuple[int, Scored]]:
            try:
                result = self._controlled(site, gold, grade(site, gold, prediction.patch, self.timeout))
            except Exception as error:
                result = Grade(Verdict.ERROR, explain(error))
            return partial(save, result)

        def save(result: Grade) -> tuple[int, Scored]:
            if result.verdict is not Verdict.ERROR:
                self._remember(gold, prediction.patch, result)
            return answer(result)

        return Slow(prediction.instance_id, work)

    def _controlled(self, site: Site, gold: Gold, result: Grade) -> Grade:
        """A verdict is the model's only on a machine where the fix passes and the bug fails."""
        gold_patch, fault = gold.candidate.gold_patch, ""
        if result.verdict in (Verdict.UNRESOLVED, Verdict.TIMEOUT):
            control = self._control(self._key(gold, gold_patch), partial(grade, site, gold, gold_patch, self.timeout))
            if control.verdict is not Verdict.RESOLVED:
                fault = f"The gold patch is not resolved here either ({control.detail.rstrip('.')})"
        # A task of this home has been seen to fail here, twice.
        elif result.verdict is Verdict.RESOLVED and self.dataset:
            control = self._control(self._key(gold, b""), partial(grade_unpatched, site, gold, self.timeout))
            if control.verdict is Verdict.RESOLVED:
                fault = "The tests pass here with no patch at all"
        if not fault:
            return result
        detail = f"{fault}, so the task or this machine is at fault."
        return Grade(Verdict.ERROR, detail, tampering=result.tampering, repairs=result.repairs, log=control.log)

    def _control(self, key: str, run: Callable[[], Grade]) -> Grade:
        with self.control_locks.setdefault(key, threading.Lock()):
            if key not in self.controls:
                self.controls[key] = run()
        return self.controls[key]

    def _site(self, task_id: str) -> Site:
        mirror = self.catalogue.mirror(task_id)
        return self.sites.setdefault(mirror, sites.site_of(mirror, self.sandbox, self.stop))

    def _key(self, gold: Gold, patch: bytes) -> str:
        evidence = gold.evidence
        tests = (evidence.fail_to_pass, evidence.pass_to_pass, evidence.dragged_down, evidence.targets)
        conditions = (
            serialise.dump(gold.setup),
            tests,
            float(self.timeout),
            self.sandbox.name,
            cores(),
            bool(self.dataset),
        )
        return digest(GRADER_VERSION, gold.candidate.code_hash, json.dumps(conditions, sort_keys=True), patch)

    def _remembered(self, gold: Gold, patch: bytes) -> Grade | None:
        row = Score.objects.filter(key=self._key(gold, patch)).first()
        return replace(row.grade, log=read_log(row.log)) if row else None

    def _remember(self, gold: Gold, patch: bytes, result: Grade) -> None:
        fields = {
            "code_hash": gold.candidate.code_hash,
            "verdict": result.verdict.value,
            "packed_grade": pack(serialise.dump(replace(result, log=b""))),
            "log": store_log(result.log),
        }
        Score.objects.get_or_create(key=self._key(gold, patch), defaults=fields)
