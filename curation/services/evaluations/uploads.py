"""A file of predictions, as the attempts of a named run."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from django.core.files.uploadedfile import UploadedFile

from curation.errors import ConflictError
from curation.exclusion import writing
from curation.models import Evaluation, Release, Sample, Task, User
from curation.services import sites
from curation.services.evaluations import runs
from curation.services.evaluations.options import UploadRequest
from curation.services.releases.documents import find_release
from curation.services.tasks import NoSuchTaskError, clash_warning, find_task
from curation.services.uploads import save_upload
from harness.errors import PatchmillError
from harness.formats.predictions import MOST_ATTEMPTS, Prediction, read_predictions
from harness.locking import scratch_folder
from harness.records import printable
from harness.wording import count

LARGEST_UPLOAD = 200 << 20

_Numbered = Mapping[tuple[int, int], Prediction]
"""By task and attempt."""


@dataclass(frozen=True)
class Added:
    run: Evaluation
    warnings: list[str]


def add_upload(asked: UploadRequest, file: UploadedFile | None, user: User | None) -> Added:
    if file is None:
        raise PatchmillError("Choose a file of predictions.")
    if (file.size or 0) > LARGEST_UPLOAD:
        raise PatchmillError(f"An upload can be at most {LARGEST_UPLOAD >> 20} MiB. Use `patchmill score --run`.")
    with scratch_folder(sites.scratch()) as folder:
        path = save_upload(file, folder)
        try:
            rows = list(read_predictions(path))
        except PatchmillError as error:
            raise PatchmillError(str(error).replace(f"{folder}/", "")) from error
    return add(asked, rows, user)


def add(asked: UploadRequest, rows: Sequence[Prediction], user: User | None) -> Added:
    """All or nothing. Adding the same again changes nothing, and another file may fill what is missing."""
    rows = _of_one_model(rows, asked.model)
    release = find_release(asked.release) if asked.release else None
    tasks = _tasks(rows, preferred={pin.task for pin in _pins(runs.existing(asked.name), release, ())})
    with writing():
        run = runs.existing(asked.name)
        pins = _pins(run, release, tasks.values())
        held = {pin.task for pin in pins}
        ids = {name: task.pk for name, task in tasks.items() if task.pk in held}
        place = f"a task of {run or release}" if run or release else "a verified task of this home"
        if not ids:
            unverified = not (run or release) and tasks
            step = "Run `patchmill verify`" if unverified else f"Check the ids, such as {rows[0].instance_id[:100]!r}"
            raise PatchmillError(f"No prediction is for {place}. {step}.")
        numbered = _numbered([row for row in rows if row.instance_id in ids], ids)
        facts = _facts(asked, list(numbered.values()))
        if run is None:
            attempts = asked.attempts or _attempts(numbered)
            run = Evaluation(name=asked.name, release=release, attempts=attempts, created_by=user, **facts)
            run.method = run.method or Evaluation.Method.UNSTATED
            runs.create(run, pins, Sample.MISSING)
        elif run.solver is not None:
            raise ConflictError(f"The run {run} makes its own patches. Give the new run another name.")
        else:
            runs.require_same(run, release=asked.release or None, attempts=asked.attempts, **facts)
        _fill(run, numbered)
    warnings = list(filter(None, [clash_warning(tasks)]))
    if outside := [row.instance_id for row in rows if row.instance_id not in ids]:
        warnings.append(f"Left out {count(len(outside), 'prediction')} not for {place}, such as {outside[0][:100]!r}.")
    if missing := run.samples.filter(verdict=Sample.MISSING).count():
        warnings.append(f"There is no prediction for {count(missing, 'attempt')}, counted as not resolved.")
    return Added(run, warnings)


def _of_one_model(rows: Sequence[Prediction], wanted: str) -> Sequence[Prediction]:
    models = sorted({row.model for row in rows})
    if len(models) == 1:
        return rows
    if wanted and wanted in models:
        return [row for row in rows if row.model == wanted]
    named = ", ".join(repr(each[:80]) for each in models[:5])
    raise PatchmillError(f"A run has one model, and the file has {len(models):,}: {named}. Name one as the model.")


def _tasks(rows: Sequence[Prediction], preferred: Container[int]) -> dict[str, Task]:
    found = {}
    for name in dict.fromkeys(row.instance_id for row in rows):
        with suppress(NoSuchTaskError):
            task = find_task(name, preferred)
            # Without its patches, as a file may name a hundred thousand.
            columns = {name: getattr(task, name) for name in ("pk", "verified", "revision_id", "verification_id")}
            found[name] = Task(**columns)
    return found


def _pins(run: Evaluation | None, release: Release | None, named: Iterable[Task]) -> list[runs.Pin]:
    if run:
        return [runs.Pin(*row) for row in run.samples.filter(attempt=1).values_list("task", "revision", "verification")]
    return runs.pins(release) if release else list(dict.fromkeys(runs.pin_of(task) for task in named if task.verified))


def _numbered(rows: Sequence[Prediction], ids: Mapping[str, int]) -> _Numbered:
    """By the rows' own numbers if all have one, and else in the file's order."""
    own = [row.attempt for row in rows if row.attempt is not None]
    seen, numbered = Counter[int](), {}
    for index, row in enumerate(rows):
        seen[task := ids[row.instance_id]] += 1
        attempt = own[index] if len(own) == len(rows) else seen[task]
        if not 1 <= attempt <= MOST_ATTEMPTS:
            raise PatchmillError(
                f"{row.instance_id} has an attempt {attempt}. Number them from 1 to {MOST_ATTEMPTS:,}."
            )
        if (task, attempt) in numbered:
            raise PatchmillError(f"The file has attempt {attempt} at {row.instance_id} twice. Remove one.")
        numbered[task, attempt] = row
    return numbered


def _attempts(numbered: _Numbered) -> int:
    """One row that was pasted twice must not halve a score."""
    (task, most), row = max(numbered.items(), key=lambda each: each[0][1])
    counts = Counter(task for task, _ in numbered)
    is_numbered = all(each.attempt is not None for each in numbered.values())
    if not is_numbered and min(counts.values()) < counts[task]:
        raise PatchmillError(
            f"The file has {most} predictions for {row.instance_id}, and fewer for others. "
            "Remove the repeats, or say how many attempts the run has."
        )
    if most > 1 and len(counts) == len(numbered) > 1 and any(attempt < most for _, attempt in numbered):
        raise PatchmillError(
            f"The file has one prediction for each task, and that for {row.instance_id} is attempt {most}. "
            "Remove the field `attempt` if it counts retries, or say how many attempts the run has."
        )
    return most


def _facts(asked: UploadRequest, rows: Sequence[Prediction]) -> dict[str, str]:
    """Those that the request or the file states."""
    methods = ({row.method for row in rows} | {asked.method or "unstated"}) - {"unstated"}
    if len(methods) > 1:
        raise PatchmillError("An agent's patches and those from the public row are never pooled. Make a run for each.")
    if len(agents := {row.agent for row in rows}) > 1:
        raise PatchmillError("A run has one agent, and the file has several. Make a run for each.")
    model = asked.model or printable(rows[0].model)[:200]
    facts = {"model": model, "agent": printable(agents.pop())[:20_000], "method": "".join(methods)}
    return {name: value for name, value in facts.items() if value}


def _fill(run: Evaluation, numbered: _Numbered) -> None:
    for (task, attempt), row in numbered.items():
        if attempt > run.attempts:
            raise PatchmillError(
                f"The run has {count(run.attempts, 'attempt')} at a task, and the file has an attempt {attempt} at "
                f"{row.instance_id}. Remove it, or start a run with more."
            )
        place = run.samples.filter(task=task, attempt=attempt)
        is_new = place.filter(patch=None).update(patch=row.patch, verdict=Sample.WAITING, **asdict(row.usage))
        if not (is_new or place.filter(patch=row.patch).exists()):
            raise ConflictError(
                f"The run {run} has another patch for attempt {attempt} at {row.instance_id}, and a patch is never "
                "replaced. Use another name for the run, or number the rows with the field `attempt`."
            )
