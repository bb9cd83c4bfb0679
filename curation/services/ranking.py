"""Keeps each task's difficulty, and its group of near-duplicates."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Q

from curation.models import Answer, Task, Trait
from harness import difficulty, likeness
from harness.formats.predictions import Prediction
from harness.records import Candidate, digest

_MOST_COMPARED = 50


def place(task: Task, candidate: Candidate, fail_to_pass: Sequence[str]) -> None:
    """For a new task, inside the transaction that makes it."""
    spread, keys = difficulty.spread_of(candidate.gold_patch), likeness.sketch(candidate, fail_to_pass)
    task.files, task.places, task.difficulty = spread.files, spread.places, difficulty.level(spread)
    if twin := _nearest(keys):
        task.first_alike_id = twin.first_alike_id or twin.pk
        Task.objects.filter(pk=twin.pk).update(first_alike=task.first_alike_id)
    task.save(update_fields=["files", "places", "difficulty", "first_alike"])
    Trait.objects.bulk_create(Trait(task=task, key=key) for key in keys)


def _nearest(keys: set[int]) -> Task | None:
    sharing = Trait.objects.filter(key__in=keys).values("task").annotate(shared=Count("*")).order_by("-shared", "task")
    ranked = [row["task"] for row in sharing[:_MOST_COMPARED]]
    sketches = defaultdict(set)
    for task_id, key in Trait.objects.filter(task__in=ranked).values_list("task", "key"):
        sketches[task_id].add(key)
    found = next((task_id for task_id in ranked if likeness.alike(keys, sketches[task_id])), None)
    return Task.objects.get(pk=found) if found else None


def count_answer(candidate: Candidate, prediction: Prediction, resolved: bool) -> None:
    """Towards the solve rate, if this home has the task. Checks with the gold or the empty patch do not count."""
    is_check = prediction.patch.strip() in (b"", candidate.gold_patch.strip())
    if is_check and prediction.model.lower() in ("", "gold", "empty"):
        return
    task = Task.objects.filter(public_id=prediction.instance_id, revision__code_hash=candidate.code_hash).first()
    if task is None:
        return
    spread, key = difficulty.spread_of(candidate.gold_patch), digest(prediction.model, prediction.patch)
    with transaction.atomic():
        Answer.objects.update_or_create(task=task, key=key, defaults={"resolved": resolved})
        counts = task.answers.aggregate(every=Count("pk"), solved=Count("pk", filter=Q(resolved=True)))
        task.solve_rate = counts["solved"] / counts["every"]
        task.difficulty = difficulty.level(spread, counts["solved"], counts["every"])
        task.save(update_fields=["solve_rate", "difficulty"])
