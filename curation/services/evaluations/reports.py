"""Runs and their attempts, as lists, JSON and CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, Literal

from django.db.models import QuerySet
from pydantic import BaseModel

from curation.models import Evaluation, Sample, User
from curation.services import listings
from curation.services.evaluations import figures
from curation.services.evaluations.figures import Figures, Paired, Rate, Result, TaskResult
from curation.services.evaluations.options import Label
from harness.errors import PatchmillError
from harness.records import Status, TestResult, printable

MOST_COMPARED = 8
_ABOUT = ("run", "model", "method", "task", "repo", "language", "source")
_PLAIN = (
    *("attempt", "verdict", "introduced_bug", "tampered", "distance"),
    *("ending", "seconds", "tokens_in", "tokens_out", "dollars"),
)
_COUNTS = ("tasks", "valid", "waiting", "errors", "attempts", "missing", "resolved")

Verdict = Literal["resolved", "unresolved", "empty_patch", "patch_failed", "timeout", "error", "missing", "waiting"]


class SampleFilter(BaseModel):
    verdict: Verdict | None = None
    flag: Literal["introduced_bug", "tampered", "far"] | None = None
    language: Label | None = None
    source: Label | None = None
    task: Label | None = None


@dataclass(frozen=True)
class Comparison:
    results: list[Result]
    pairs: list[Paired]


@dataclass(frozen=True)
class ListedTest:
    id: str
    list: Literal["fail_to_pass", "pass_to_pass"]
    status: Status
    message: str


def compare(runs: Sequence[Evaluation]) -> Comparison:
    if not 1 <= len(distinct := list(dict.fromkeys(runs))) <= MOST_COMPARED:
        raise PatchmillError(f"Choose from 1 to {MOST_COMPARED} runs to compare.")
    results = list(map(Result.of, distinct))
    return Comparison(results, [figures.paired(*pair) for pair in combinations(results, 2)])


def side_by_side(results: Sequence[Result]) -> list[tuple[str, list[Figures | None]]]:
    """Each language and source, with each run's figures for it."""
    held = [{each.group: each for each in result.groups} for result in results]
    languages = sorted({each.group for result in results for each in result.languages})
    sources = sorted({each.group for result in results for each in result.sources})
    return [(name, [each.get(name) for each in held]) for name in (*languages, *sources)]


def task_rows(results: Sequence[Result], *, differing: bool) -> list[tuple[str, list[TaskResult | None]]]:
    """Each task, with each run's attempts at it. `differing` keeps those where valid results disagree."""
    held = [{task.id: task for task in result.tasks} for result in results]
    rows = [(name, [each.get(name) for each in held]) for name in sorted({name for each in held for name in each})]
    return [row for row in rows if not differing or len({task.share for task in row[1] if task and task.is_valid}) > 1]


def samples(runs: Sequence[Evaluation] | None, wanted: SampleFilter) -> QuerySet[Sample]:
    """None is every run."""
    names = {"verdict": wanted.verdict, "task__language": wanted.language, "task__source": wanted.source}
    names |= {"task__public_id": wanted.task}
    found = Sample.objects.filter(**{name: value for name, value in names.items() if value})
    found = found if runs is None else found.filter(evaluation__in=runs)
    if wanted.flag:
        found = found.exclude(distance="") if wanted.flag == "far" else found.filter(**{wanted.flag: True})
    whole = found.select_related("evaluation", "task__repository").defer(*Sample.LARGE)
    return whole.order_by("evaluation_id", "task_id", "attempt")


def tests_of(sample: Sample) -> list[ListedTest]:
    """Those that did not pass come first. There are none if no test was run."""
    if not sample.grade or (failures := sample.grade.failures) is None:
        return []
    evidence, tests = sample.verification.evidence, []
    for name in ("fail_to_pass", "pass_to_pass"):
        for test in getattr(evidence, name):
            result = failures.get(test, TestResult(Status.PASSED))
            tests.append(ListedTest(printable(test), name, result.status, printable(result.message)))
    return sorted(tests, key=lambda each: each.status is Status.PASSED)


def run_json(run: Evaluation) -> dict[str, Any]:
    facts = {name: getattr(run, name) for name in ("name", "model", "agent", "method", "attempts")}
    return facts | {"release": run.release.name if run.release else None, "created_at": run.created_at.isoformat()}


def result_json(result: Result) -> dict[str, Any]:
    groups = {"languages": list(map(asdict, result.languages)), "sources": list(map(asdict, result.sources))}
    return run_json(result.run) | {"figures": asdict(result.overall)} | groups


def text_for(reader: User | None, text: str, sample: Sample) -> str:
    """A command has no reader."""
    return listings.text_for(reader, text, sample.task.repository) if reader else text


def sample_json(sample: Sample, reader: User | None) -> dict[str, Any]:
    run, task, detail = sample.evaluation, sample.task, text_for(reader, sample.detail, sample)
    values = (run.name, run.model, run.method, task.public_id, task.repository.name, task.language, task.source)
    about = dict(zip(_ABOUT, values, strict=True))
    return {"id": sample.pk, **about, **{name: getattr(sample, name) for name in _PLAIN}, "detail": detail}


def evidence_json(sample: Sample, reader: User | None) -> dict[str, Any]:
    grade, patch = sample.grade, None if sample.patch is None else bytes(sample.patch).decode(errors="replace")
    failures = [asdict(each) for each in tests_of(sample) if each.status is not Status.PASSED]
    undone = {"tampering": grade.tampering if grade else (), "repairs": grade.repairs if grade else ()}
    return {"patch": patch, "remark": text_for(reader, sample.remark, sample), "failures": failures, **undone}


def figures_csv(results: Sequence[Result]) -> str:
    every_k = sorted({k for result in results for k in result.overall.pass_at} - {1})
    return "".join(_csv(_figures_row(each.run, group, every_k) for each in results for group in each.groups))


def _figures_row(run: Evaluation, group: Figures, every_k: Sequence[int]) -> dict[str, object]:
    row = {name: value for name, value in run_json(run).items() if name not in ("attempts", "created_at")}
    row |= {"attempts_a_task": run.attempts, "group": group.group, **{name: getattr(group, name) for name in _COUNTS}}
    row |= _cells("rate", group.rate)
    for k in every_k:
        row |= _cells(f"pass_at_{k}", group.pass_at.get(k))
    row |= {"tested": group.tested, "introduced_bugs": group.introduced_bugs, **_cells("bug_rate", group.bug_rate)}
    return row | {"tampered": group.tampered, "priced": group.priced, "dollars": group.dollars}


def _cells(name: str, rate: Rate | None) -> dict[str, float | None]:
    values = (rate.value, rate.low, rate.high) if rate else (None,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def samples_csv(found: QuerySet[Sample], reader: User | None) -> str:
    rows = "".join(_csv(sample_json(each, reader) for each in found.iterator(chunk_size=1000)))
    return rows or ",".join(("id", *_ABOUT, *_PLAIN, "detail")) + "\r\n"


def _csv(rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    for number, row in enumerate(rows):
        text = io.StringIO()
        csv.writer(text).writerows([*[row.keys()] * (number == 0), map(_cell, row.values())])
        yield text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet would run text that looks like a formula."""
    if isinstance(value, float):
        return round(value, 6)
    if isinstance(value, str) and (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return value
