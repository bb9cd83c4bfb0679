from datetime import datetime

import pytest

from curation.models import Task, Verification
from curation.services.options import VerifyOptions
from curation.services.progress import Progress
from curation.services.repositories import add_repository, set_override
from curation.services.tasks import failed_recheck
from curation.services.verifying import verify
from harness.errors import PatchmillError
from tests.lab import FIX, NEW_ID, NEW_TEST, PROJECT


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_mining_again_reports_what_is_stored_and_never_touches_the_repository(repo, mined):
    first, fix = repo.commit("Start", PROJECT), repo.commit("Totals are short (#3)", FIX)
    repo.write({"shop.py": "uncommitted work"})
    before = snapshot(repo.path)
    results, again = mined(), mined(retry=True)
    assert (results[first].reason, results[fix].outcome, results[fix].fail_to_pass) == (
        "no_parent",
        "verified",
        (NEW_ID,),
    )
    assert (again[fix].id, again[fix].stored, Verification.objects.count()) == (results[fix].id, True, 1)
    assert Task.objects.get().current.statement == "Totals are short"
    assert snapshot(repo.path) == before


def test_a_change_that_is_made_twice_gives_one_task_from_the_earlier_commit(repo, mined):
    repo.commit("Start", PROJECT)
    fix = repo.commit("Fix", FIX)
    repo.commit("Revert", PROJECT | {"tests/test_new.py": None})
    twin = repo.commit("Fix again", FIX)
    results = mined(jobs=2)
    assert (results[fix].outcome, results[twin].reason, Task.objects.count()) == ("verified", "duplicate", 1)


def test_an_unverified_commit_is_tried_again_only_when_something_has_changed(repo, mined):
    needs_build = "import os, pytest\npytestmark = pytest.mark.skipif(not os.path.exists('made'), reason='unbuilt')\n"
    repo.commit("Start", PROJECT)
    fix = repo.commit("Fix", FIX | {"tests/test_new.py": needs_build + NEW_TEST})
    rejected = mined()[fix]
    assert (rejected.reason, "unbuilt" in rejected.detail) == ("no_fail_to_pass", True)
    assert [mined(**options)[fix].stored for options in ({}, {"retry": True}, {"timeout": 99})] == [True, False, False]
    set_override(add_repository(str(repo.path)), 'extra_build = ["touch made"]')
    assert mined(timeout=99)[fix].outcome == "verified"


def test_commits_are_chosen_by_number_hash_or_date(repo, mined):
    old, middle, new = (repo.commit(f"Day {day}", date=f"2025-01-0{day}T00:30:00+02:00") for day in (1, 3, 5))
    assert list(mined(last=2)) == [middle, new]
    assert list(mined(commits=[old[:8], old, "HEAD"])) == [old, new]
    assert list(mined(since=datetime(2025, 1, 3))) == [new]
    with pytest.raises(PatchmillError, match="no commit 'abc1234'"):
        mined(commits=["abc1234"])


def test_verifying_again_withdraws_a_task_that_is_rejected_but_not_one_that_could_not_run(repo, mined):
    repo.commit("Start", PROJECT)
    fix = repo.commit("Fix", FIX)
    task_id = mined()[fix].id
    (result,) = verify(VerifyOptions(timeout=0.01), Progress())
    assert (result.id, result.reason, Task.objects.get().verified) == (task_id, "timeout", True)
    assert "time limit" in failed_recheck(Task.objects.get()).detail

    Task.objects.get().revisions.update(gold_patch=repo.patch("main~1", {"shop.py": PROJECT["shop.py"] + "# no\n"}))
    (result,) = verify(VerifyOptions(tasks=[task_id]), Progress())
    assert (result.reason, Task.objects.get().verified) == ("no_fail_to_pass", False)


def test_a_commit_that_cannot_be_checked_out_does_not_end_the_mining(repo, mined):
    repo.commit("Start", PROJECT)
    fix = repo.commit("Fix", FIX)
    repo.write({"shop.py": "x = 1\n", "tests/test_new.py": "def test_it():\n    assert 0\n"})
    repo.git("add", "-A")
    blob = repo.git("rev-parse", "HEAD:shop.py").decode().strip()
    repo.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{'名' * 90}.py")
    repo.git("commit", "-q", "-m", "Odd")
    results = list(mined(last=2).values())
    assert {(each.commit == fix, each.outcome, each.reason) for each in results} == {
        (True, "verified", None),
        (False, "error", "patch"),
    }
