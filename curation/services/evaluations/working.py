"""A run's job: it makes the patches that are lacking, and grades those with no verdict. Errors are tried again."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import cast

from django.db.models import QuerySet

from curation.exclusion import exclusively, writing
from curation.jobs.claims import held
from curation.models import Evaluation, Job, Sample
from curation.models.packing import read_log
from curation.services import ranking
from curation.services.catalogue import Catalogue
from curation.services.evaluations import figures, suspects
from curation.services.evaluations.options import EvaluateOptions
from curation.services.evaluations.solver import Attempts, Outcome, Solver, private_folders
from curation.services.evaluations.solving import Solved
from curation.services.grading import Grader, Subject, packed
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.scoring import Scored
from curation.services.verifications import store_log
from harness.distance import far_from_gold
from harness.errors import PatchmillError
from harness.formats.predictions import Method, Prediction
from harness.llm.errors import ModelError
from harness.records import Grade, Verdict, printable
from harness.solve.records import Ending, Solution, Usage

_UNDECIDED = (Sample.WAITING, Verdict.ERROR.value)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Solved | Scored]:
    """A command is also told of what was done before."""
    options = EvaluateOptions.model_validate(job.options)
    # Two jobs on one run would each pay for the same attempt.
    with exclusively(f"run-{options.evaluation}", progress.stop):
        if not (run := Evaluation.objects.filter(pk=options.evaluation).first()):
            raise PatchmillError(f"The run {options.name} has been deleted. Start it again.")
        catalogue, refusal = Catalogue(None, repos), None
        if run.solver is not None:
            if job.foreground:
                yield from map(_solved, _each(run.samples.exclude(patch=None)))
            try:
                yield from _solve(run, options, catalogue, progress)
            except ModelError as error:
                refusal = error  # The patches that there are can still be graded.
        if job.foreground:
            yield from map(_scored, _each(run.samples.exclude(patch=None).exclude(verdict__in=_UNDECIDED)))
        yield from _grade(run, options, catalogue, progress)
    held(job).update(remarks=figures.of_run(run).summary)
    if refusal:
        raise refusal


def _each(samples: QuerySet[Sample]) -> Iterator[Sample]:
    """Read one at a time, as the job writes to them meanwhile."""
    whole = Sample.objects.select_related(
        "evaluation", "task__repository", "revision__task", "verification__environment"
    )
    return (whole.get(pk=pk) for pk in list(samples.order_by("pk").values_list("pk", flat=True)))


def _subject(catalogue: Catalogue, sample: Sample) -> Subject:
    return catalogue.pinned(sample.task, sample.revision, sample.verification)


def _solve(run: Evaluation, options: EvaluateOptions, catalogue: Catalogue, progress: Progress) -> Iterator[Solved]:
    if not (left := run.samples.filter(patch=None)).exists():
        return
    pool = Pool(options.jobs, progress, run.samples.count())
    pool.done = pool.total - left.count()
    attempts = Attempts(Solver.restored(run.solver), pool, options.sandbox, private_folders(catalogue.repos))
    yield from attempts.run(
        attempts.plan(_subject(catalogue, each), each.task, partial(_store_solution, each)) for each in _each(left)
    )


def _store_solution(sample: Sample, outcome: Outcome) -> Solved:
    row = Sample.objects.filter(pk=sample.pk, patch=None)
    if isinstance(outcome, str):
        row.update(verdict=Verdict.ERROR.value, detail=printable(outcome))
    else:
        row.update(
            patch=outcome.patch,
            verdict=Sample.WAITING,
            detail="",
            ending=outcome.ending,
            remark=printable(outcome.detail),
            seconds=outcome.seconds,
            transcript=store_log(outcome.transcript),
            **asdict(outcome.usage),
        )
    return Solved(sample.task.public_id, sample.attempt, outcome)


def _solved(sample: Sample) -> Solved:
    solution = Solution(
        bytes(sample.patch or b""),
        cast(Ending, sample.ending),
        sample.remark,
        read_log(sample.transcript),
        Usage(sample.tokens_in, sample.tokens_out, sample.dollars),
        sample.seconds or 0,
    )
    return Solved(sample.task.public_id, sample.attempt, solution)


def _grade(run: Evaluation, options: EvaluateOptions, catalogue: Catalogue, progress: Progress) -> Iterator[Scored]:
    made = run.samples.exclude(patch=None)
    if not (left := made.filter(verdict__in=_UNDECIDED)).exists():
        return
    pool = Pool(options.jobs, progress, made.count())
    pool.done = pool.total - left.count()
    grader = Grader(options, pool)

    def plan(sample: Sample) -> Scored | Slow[Scored]:
        return grader.plan(_subject(catalogue, sample), bytes(sample.patch or b""), partial(store_grade, sample))

    yield from pool.run(map(plan, _each(left)))
    pool.report("")


def store_grade(sample: Sample, grade: Grade) -> Scored:
    run, candidate, patch = sample.evaluation, sample.revision.candidate, bytes(sample.patch or b"")
    prediction = Prediction(sample.task.public_id, patch, run.model, cast(Method, run.method), run.agent)
    is_resolved = grade.verdict is Verdict.RESOLVED
    columns = {
        "verdict": grade.verdict.value,
        "detail": printable(grade.detail),
        "introduced_bug": grade.introduced_bug,
        "tampered": bool(grade.tampering),
        "is_check": ranking.is_check(candidate, prediction),
        "distance": printable(far_from_gold(patch, candidate.gold_patch, grade.tampering)) if is_resolved else "",
        "packed_grade": packed(grade),
        "log": store_log(grade.log),
    }
    with writing():
        Sample.objects.filter(pk=sample.pk).update(**columns)
        if grade.verdict is not Verdict.ERROR:
            ranking.count_answer(candidate, prediction, is_resolved)
            suspects.reconsider(sample.task_id, sample.revision_id)
    return Scored(sample.task.public_id, run.model, grade, run.method, sample.attempt)


def _scored(sample: Sample) -> Scored:
    assert sample.grade is not None
    run = sample.evaluation
    return Scored(sample.task.public_id, run.model, sample.grade, run.method, sample.attempt)
