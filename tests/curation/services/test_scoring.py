import json
import subprocess

import pytest
from django.utils import timezone

from curation.models import Score, Task
from curation.services import grading
from curation.services.checkouts import checkout
from curation.services.exports import ExportOptions, export
from curation.services.options import RunOptions
from curation.services.progress import Progress
from curation.services.scoring import score
from harness.errors import PatchmillError
from harness.grade import grader
from harness.records import Grade, Status, TestResult, Verdict
from tests.lab import BUGGY, FIX, FIXED, NEW_TEST, OLD_ID, PROJECT


@pytest.fixture
def task(repo, mined):
    repo.commit("Start", PROJECT)
    fix = repo.commit("Totals are short", FIX, date="2025-06-01T01:00:00+14:00")
    return mined()[fix]


@pytest.fixture
def scores(repo, tmp_path):
    def run(*rows, **options):
        lines = ({"instance_id": id, "model_patch": repo.patch("main~1", files).decode()} for id, files in rows)
        (tmp_path / "predictions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        return [each.grade for each in score(tmp_path / "predictions.jsonl", RunOptions(), Progress(), **options)]

    return run


def test_a_remembered_grade_is_for_that_patch_alone(task, scores):
    rows = [(task.id, {"shop.py": BUGGY + "# no\n"}), (task.id, {"shop.py": FIXED}), (task.id, {}), ("other", {})]
    first = scores(*rows)
    assert [grade.verdict for grade in first] == ["unresolved", "resolved", "empty_patch", "error"]
    remembered = Score.objects.count()
    assert (scores(*rows), Score.objects.count()) == (first, remembered)
    assert scores((task.id, {"shop.py": FIXED.replace("* 2", "* 3")}))[0].failed_pass_to_pass == (OLD_ID,)
    assert (Task.objects.get().answers.count(), Task.objects.get().solve_rate) == (2, 0)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"pass_to_pass": ["tests/test_old.py::test_needs_eight_cores"]}, "gold patch is not resolved"),
        ({"fail_to_pass": [OLD_ID]}, "no patch at all"),
        ({"locks": '{"python:.": "six==0.0.0.404"}'}, "environment could not be built"),
    ],
)
def test_a_task_that_does_not_hold_here_is_blamed_and_no_earlier_grade_is_used(task, scores, tmp_path, change, words):
    dataset, row = tmp_path / "dataset", (task.id, {"shop.py": FIXED + "# mine\n"})
    export(dataset, ExportOptions(status="verified"))
    assert scores(row, dataset=dataset)[0].verdict == "resolved"
    gold = dataset / "gold.jsonl"
    gold.write_text(json.dumps(json.loads(gold.read_text()) | change))
    (grade,) = scores(row, dataset=dataset)
    assert (grade.verdict, grade.introduced_bug, words in grade.detail) == ("error", False, True)


def test_the_public_row_holds_the_tests_and_no_trace_of_the_fix(task, repo, tmp_path):
    export(tmp_path / "dataset", ExportOptions(status="verified"))
    text = (tmp_path / "dataset/tasks.jsonl").read_text()
    row = json.loads(text)
    assert (row["repo"], row["buggy_files"]) == ("shop", ["shop.py"])
    assert row["test_files"] == [{"path": "tests/test_new.py", "content": NEW_TEST}]
    assert {"path": "shop.py", "content": BUGGY} in row["context_files"]
    assert [secret for secret in (task.commit, "return sum(prices)", str(repo.path)) if secret in text] == []


def test_a_checkout_has_one_commit_and_none_of_the_fixs_objects(task, repo, tmp_path):
    repo.git("tag", "later")
    checkout(task.id, tmp_path / "out")

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=tmp_path / "out", capture_output=True, check=True).stdout

    objects = git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert set(objects).isdisjoint(
        repo.git("rev-parse", "main", "main~1", "main:shop.py", "main:tests/test_new.py").split()
    )
    assert git("rev-parse", "HEAD^{tree}") == repo.git("rev-parse", "main~1^{tree}")
    assert (git("rev-list", "--all", "--reflog", "--count"), git("status", "--porcelain"), git("remote")) == (
        b"1\n",
        b"",
        b"",
    )
    export(tmp_path / "dataset", ExportOptions(status="verified"))
    checkout(task.id, tmp_path / "from-dataset", {"shop": str(repo.path)}, tmp_path / "dataset")
    assert (tmp_path / "from-dataset/shop.py").read_text() == BUGGY
    with pytest.raises(PatchmillError, match="not empty"):
        checkout(task.id, tmp_path / "out")


def test_a_recent_gold_control_stands_only_while_the_other_tests_pass(task, scores, monkeypatch):
    graded = []
    monkeypatch.setattr(grading, "grade", lambda *given: graded.append(given[2]) or grader.grade(*given))

    def runs_for(source):
        graded.clear()
        assert scores((task.id, {"shop.py": source}))[0].verdict == "unresolved"
        return len(graded)

    assert [runs_for(BUGGY + "# 1\n"), runs_for(BUGGY + "# 2\n"), runs_for(FIXED.replace("* 2", "* 3"))] == [2, 1, 2]
    Score.objects.update(created_at=timezone.now() - grading.CONTROL_HOLDS_FOR)
    assert runs_for(BUGGY + "# 3\n") == 2

    # The machine changes, and the fix no longer passes.
    bug = Grade(Verdict.UNRESOLVED, failures={"test": TestResult(Status.FAILED)})
    monkeypatch.setattr(grading, "grade", lambda *_: bug)
    assert [scores((task.id, {"shop.py": source}))[0].verdict for source in (FIXED, BUGGY + "# 4\n")] == ["error"] * 2
