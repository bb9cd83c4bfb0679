"""Keeps each task's difficulty, and its group of near-duplicates."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import get_args

from django.db import connection
from django.db.models import Count, Q, QuerySet

from curation.exclusion import writing
from curation.models import Answer, Task, Trait
from harness import difficulty, likeness
from harness.formats.predictions import Method, Prediction
from harness.records import Candidate, digest, printable

_MOST_COMPARED = 50
# Later tasks store such a key negated: it stays in their sketch, and no search finds them by it. Without that, lines
# that many fixes write would make each new task cost more than the last.
_MOST_LISTED = 20
_KEYS_A_QUERY = 900


def place(new: Sequence[tuple[Task, set[int]]]) -> None:
    """Groups new tasks, each with its sketch, with those like them. Call it inside the transaction that makes them."""
    holders: defaultdict[int, list[int]] = defaultdict(list)
    every_key = list({key for _, keys in new for key in keys})
    for start in range(0, len(every_key), _KEYS_A_QUERY):
        listed = Trait.objects.filter(key__in=every_key[start : start + _KEYS_A_QUERY])
        for key, holder in listed.values_list("key", "task"):
            holders[key].append(holder)
    sketches: dict[int, set[int]] = {}
    traits = []
    for task, keys in new:
        if twin := _nearest(keys, holders, sketches):
            task.first_alike_id = Task.objects.values_list("first_alike", flat=True).get(pk=twin) or twin
            Task.objects.filter(pk__in=(task.pk, twin)).update(first_alike=task.first_alike_id)
        sketches[task.pk] = keys
        for key in keys:
            has_room = len(holders[key]) < _MOST_LISTED
            holders[key] += [task.pk] * has_room
            traits.append((task.pk, key if has_room else -key))
    # There are up to 64 a task, and the ORM takes ten times as long over each as the database does.
    with connection.cursor() as cursor:
        cursor.executemany('INSERT INTO curation_trait (task_id, "key") VALUES (%s, %s)', traits)


def _nearest(keys: set[int], holders: Mapping[int, list[int]], sketches: dict[int, set[int]]) -> int | None:
    shared = Counter(holder for key in keys for holder in holders[key])
    ranked = sorted(shared, key=lambda holder: (-shared[holder], holder))[:_MOST_COMPARED]
    if unread := [holder for holder in ranked if holder not in sketches]:
        for holder, key in Trait.objects.filter(task__in=unread).values_list("task", "key"):
            sketches.setdefault(holder, set()).add(abs(key))
    return next((holder for holder in ranked if likeness.alike(keys, sketches[holder])), None)


def is_check(candidate: Candidate, prediction: Prediction) -> bool:
    """Whether it tries the harness, and no model."""
    is_known = prediction.patch.strip() in (b"", candidate.gold_patch.strip())
    return is_known and (prediction.model or prediction.agent).lower() in ("", "gold", "empty")


def rated_answers(task: Task) -> QuerySet[Answer]:
    """Those of one method alone: agents', else those of no stated method, else those made from the public row."""
    present = set(task.answers.values_list("method", flat=True))
    return task.answers.filter(method=next((each for each in get_args(Method) if each in present), ""))


def count_answer(candidate: Candidate, prediction: Prediction, resolved: bool) -> None:
    """Towards the solve rate, if this home has the task. Checks with the gold or the empty patch do not count."""
    if is_check(candidate, prediction):
        return
    name = printable(prediction.instance_id)
    named = Q(public_id=name) | Q(entries__source_id=name) | Q(entries__earlier_id=name)
    task = Task.objects.filter(named, revision__code_hash=candidate.code_hash).first()
    if task is None:
        return
    spread, method = difficulty.spread_of(candidate.gold_patch), prediction.method
    key = digest(prediction.model or prediction.agent, prediction.patch, *([] if method == "unstated" else [method]))
    with writing():
        Answer.objects.update_or_create(task=task, key=key, defaults={"resolved": resolved, "method": method})
        counts = rated_answers(task).aggregate(every=Count("pk"), solved=Count("pk", filter=Q(resolved=True)))
        task.solve_rate = counts["solved"] / counts["every"]
        task.difficulty = difficulty.level(spread, counts["solved"], counts["every"])
        task.save(update_fields=["solve_rate", "difficulty"])
