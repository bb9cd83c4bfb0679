"""Grading a file of predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from curation.services import ranking
from curation.services.catalogue import Catalogue
from curation.services.grading import Grader
from curation.services.options import RunOptions
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from harness.errors import PatchmillError
from harness.formats.predictions import Prediction, read_predictions
from harness.records import Grade, Verdict


@dataclass(frozen=True)
class Scored:
    id: str
    model: str
    grade: Grade
    method: str = "unstated"
    attempt: int | None = None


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
    pool, catalogue = Pool(options.jobs, progress, len(rows)), Catalogue(dataset, repos or {})
    grader = Grader(options, pool)
    waiting: dict[int, Scored] = {}
    upcoming = 0
    for number, scored in pool.run(_plan(grader, catalogue, number, row) for number, row in enumerate(rows)):
        waiting[number] = scored
        while upcoming in waiting:
            yield waiting.pop(upcoming)
            upcoming += 1


def _plan(
    grader: Grader, catalogue: Catalogue, number: int, row: Prediction
) -> tuple[int, Scored] | Slow[tuple[int, Scored]]:
    def answer(result: Grade) -> tuple[int, Scored]:
        if result.verdict is not Verdict.ERROR:
            task_id, candidate = catalogue.identity(row.instance_id)
            ranking.count_answer(candidate, replace(row, instance_id=task_id), result.verdict is Verdict.RESOLVED)
        return number, Scored(row.instance_id, row.model, result, row.method, row.attempt)

    try:
        subject = catalogue.subject(row.instance_id)
    except PatchmillError as error:
        return answer(Grade(Verdict.ERROR, str(error)))
    return grader.plan(subject, row.patch, answer)
