"""Runs whose grades are written directly, so that no sandbox is needed."""

from curation.models import Evaluation, Sample
from curation.services.evaluations import runs, working
from harness.records import Grade, Verdict
from tests.curation.views import seeds

LIKE_GOLD = seeds.GOLD.replace(b"a + b", b"b + a")
ELSEWHERE = seeds.GOLD.replace(b"sum.py", b"other.py")


def graded_run(name, outcomes, patch=LIKE_GOLD, dollars=None, **facts):
    """`outcomes` has for each task a Grade, a verdict, `missing` or `waiting` for each attempt."""
    facts = {"model": name, "method": "agent", "attempts": len(next(iter(outcomes.values())))} | facts
    run = runs.create(Evaluation(name=name, **facts), list(map(runs.pin_of, outcomes)), Sample.MISSING)
    for task, grades in outcomes.items():
        for attempt, grade in enumerate(grades, 1):
            place = run.samples.filter(task=task, attempt=attempt)
            if grade != Sample.MISSING:
                place.update(patch=patch, verdict=Sample.WAITING, dollars=dollars)
            if grade not in (Sample.MISSING, Sample.WAITING):
                working.store_grade(place.get(), grade if isinstance(grade, Grade) else Grade(Verdict(grade)))
    return run
