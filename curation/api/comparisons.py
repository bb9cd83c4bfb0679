from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema

from curation.services.datasets import comparing
from curation.views.common import task_named
from harness.verify.comparison import Line, Tally

router = Router(tags=["datasets"])


class ComparisonOut(Schema):
    dataset: str
    source_id: str
    fail_to_pass: Tally
    pass_to_pass: Tally
    lines: list[Line]


@router.get("/tasks/{task_id}/comparisons", response=list[ComparisonOut])
def compare_test_lists(request: HttpRequest, task_id: str, whole: bool = False) -> list[dict[str, Any]]:
    """One for each row that holds the task, once its tests have run. `whole` adds the tests that agree."""
    task = task_named(task_id)
    found = (comparing.compared(entry, task.verification).as_json(whole=whole) for entry in comparing.entries_of(task))
    return [each for each in found if each]
