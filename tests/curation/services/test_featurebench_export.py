import json
import threading
from dataclasses import replace

import pytest

from curation.models import Task
from curation.services import sites
from curation.services.exports import ExportOptions, export
from curation.services.tasks import gold_of
from harness.errors import PatchmillError
from harness.formats.datasets import dataset_rows
from harness.formats.readers.reading import read_task
from harness.git.store import open_store
from harness.records import Evidence, Run, Status, TestResult
from harness.stages.bench import Bench
from harness.stages.tasks import replay
from tests import featurebench
from tests.lab import FIXED, NEW_ID, OLD_ID, OLD_TEST, PROJECT

OPTIONS = ExportOptions(status="verified", format="featurebench")
# In the order of their ids, the case that fails would come first.
CASES = """
    import pytest, shop

    @pytest.mark.parametrize("name, prices, total", [("z", [], 0), ("y", None, 0), ("a", [1, 2], 3)])
    def test_total(name, prices, total):
        assert shop.total(prices) == total
"""


def records(folder):
    environments, tasks = (
        [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]
        for name in ("environments", "tasks")
    )
    by_id = {featurebench.Environment.model_validate(each).environment_id: each for each in environments}
    for task in tasks:
        featurebench.Task.model_validate(task)
        featurebench.check_task(task, by_id)
    return by_id, tasks


def test_a_mined_task_replays_from_its_record_with_its_cases_in_their_places(mined, repo, native_sandbox, tmp_path):
    repo.commit("Open the shop", PROJECT)
    fix = repo.commit("Count every price", {"shop.py": FIXED, "tests/test_new.py": CASES})
    mined()
    export(tmp_path / "out", OPTIONS)
    _, (record,) = records(tmp_path / "out")
    lists = ([point["id"] for point in record["adapter"][name]] for name in ("fail_to_pass", "pass_to_pass"))
    assert list(lists) == [[f"{NEW_ID}#2"], [f"{NEW_ID}#0", f"{OLD_ID}#0"]]

    (component,) = gold_of(Task.objects.get()).setup.recipe.components
    site = sites.site_of(sites.mirror_of(str(repo.path)), native_sandbox, threading.Event())
    with open_store(site.mirror, site.scratch) as store:

        def bench_at(state, scripts):
            return Bench(site, store, fix, component, 60, bytearray(), state=state, scripts=scripts)

        assert replay(record, store, fix, bench_at) == ""


def test_an_injected_bug_hides_its_failing_tests_in_an_image_of_the_sound_commit(stock, tmp_path):
    stock.synthetic()
    export(tmp_path / "out", OPTIONS)
    environments, (task,) = records(tmp_path / "out")
    (environment,) = environments.values()
    assert environment["commit"] == stock.fixed
    assert "--- /dev/null\n+++ b/tests/test_old.py" in task["adapter"]["hidden_tests_patch"]
    folder = f"images/{task['environment_id']}"
    assert f"docker build --tag {task['image']} {folder}\n" in (tmp_path / "out/build.sh").read_text()
    assert (tmp_path / "out" / folder / "Dockerfile").read_text() == environment["dockerfile"]


def test_its_records_are_read_back_as_the_tasks_that_they_were(stock, tmp_path):
    tasks = [stock.real(), stock.synthetic()]
    export(tmp_path / "out", OPTIONS)
    read = [read_task(row, "featurebench") for row in dataset_rows(tmp_path / "out/tasks.jsonl")]
    assert [(each.source_id, each.source) for each in read] == [(task.public_id, task.source) for task in tasks]
    assert [each.candidate for each in read] == [task.current.candidate for task in tasks]


def test_tasks_of_one_finished_state_share_an_environment(stock, tmp_path):
    stock.real()
    stock.real(evidence=Evidence((OLD_ID,), (f"{NEW_ID}_too",)))
    twin = stock.real()
    (left_out,) = export(tmp_path / "out", OPTIONS).left_out
    environments, tasks = records(tmp_path / "out")
    assert (len(environments), len(tasks)) == (1, 2)
    assert (left_out.id, "same fix and tests" in left_out.why) == (twin.public_id, True)


def runs(*orders):
    return [Run("after", dict.fromkeys(order, TestResult(Status.PASSED))) for order in orders]


A, B = f"{NEW_ID}[a]", f"{NEW_ID}[b]"
SOUND = Evidence((NEW_ID,), (OLD_ID,))


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"evidence": replace(SOUND, pass_to_pass=())}, "needs a pass_to_pass test"),
        ({"evidence": replace(SOUND, pass_to_pass=("gone.py::test",))}, "by its file"),
        ({"evidence": Evidence((A,), (B,)), "runs": runs([A, B], [B, A])}, "do not agree"),
        ({"evidence": Evidence((A,), (B,)), "runs": []}, "do not agree"),
        ({"fix": {"shop.py": FIXED, "tests/test_old.py": OLD_TEST + "# new\n"}}, "out of files of tests"),
        ({"fix": {"shop.py": None}}, "adds none"),
    ],
)
def test_a_task_that_the_format_cannot_hold_is_left_out_with_the_cause(stock, tmp_path, task, words):
    stock.real(**task)
    with pytest.raises(PatchmillError, match=words):
        export(tmp_path / "out", OPTIONS)
