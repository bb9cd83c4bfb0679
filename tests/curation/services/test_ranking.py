import pytest

from curation.models import Task
from curation.services.ranking import count_answer
from curation.services.tasks import create_task
from harness.formats.predictions import Prediction
from harness.records import Candidate
from tests.curation.views import seeds
from tests.patches import patch_of

pytestmark = pytest.mark.django_db


def make(repository, base, wrong, right="x = 1\n"):
    candidate = Candidate(base, b"", patch_of("a.py", wrong, right), "python")
    return create_task(repository, candidate, base, seeds.verification(code_hash=candidate.code_hash), ())


def test_near_duplicates_join_the_group_of_the_first_even_from_a_fork():
    source, fork = seeds.repository(), seeds.repository("fork/sum", "/srv/fork")
    first = make(source, "a", "x = 2\n")
    make(source, "b", "y = 2\n", "y = 3\n")
    make(source, "c", "x = 3\n")
    make(fork, "d", "x = 4\n")
    groups = list(Task.objects.order_by("pk").values_list("first_alike", flat=True))
    assert groups == [first.pk, None, first.pk, first.pk]


def test_each_models_patch_counts_once_and_checks_do_not():
    task = make(seeds.repository(), "a", "x = 2\n")
    candidate = task.current.candidate

    def answer(model, patch, resolved, task_id=task.public_id):
        count_answer(candidate, Prediction(task_id, patch, model), resolved)
        task.refresh_from_db()
        return task.solve_rate, task.difficulty

    assert answer("gold", candidate.gold_patch, True) == answer("", b"", False) == (None, "easy")
    assert answer("small", b"wrong", False, "from-another-home") == (None, "easy")
    assert answer("large", candidate.gold_patch, True) == (1, "easy")
    assert answer("small", b"", False) == answer("small", b"", False) == (0.5, "easy")
    answer("small", b"wrong", False)
    assert answer("tiny", b"wrong", False) == (0.25, "hard")
