"""The contract on imported tasks. Few of these run it, as each run takes seconds."""

import json
from dataclasses import replace

import pytest

from curation.cli.results import show_results, show_verified
from curation.models import Dataset, Repository, Task, Verification
from curation.models.packing import pack
from curation.services import accounts, sites
from curation.services.flaky import history, lookup, quarantine
from curation.services.options import VerifyOptions
from curation.services.progress import Progress
from curation.services.tasks import failed_recheck, find_task, gold_of
from curation.services.verdicts import adopt
from curation.services.verifying import verify
from harness import serialise
from harness.errors import PatchmillError
from harness.formats.published import NOWHERE, Claim
from harness.records import Candidate, Component, Evidence, Reason, Recipe, Run, Setup, Status, TestResult, digest
from tests.curation.views import seeds
from tests.lab import BUGGY, FIX, FIXED, NEW_ID, NEW_TEST, OLD_ID, PROJECT

pytestmark = pytest.mark.usefixtures("db", "native_sandbox")


def imported(candidate, location, claim=None, setup=None, name="acme/shop", dataset="theirs"):
    repository, _ = Repository.objects.get_or_create(location=str(location), defaults={"name": name})
    number = Task.objects.count() + 1
    task = Task.objects.create(
        public_id=f"patchbench-python-real-{number:04}",
        repository=repository,
        language=candidate.language,
        untried=True,
    )
    task.revision = task.revisions.create(
        statement=candidate.statement,
        statement_hash=digest(candidate.statement),
        **{name: getattr(candidate, name) for name in ("base_commit", "bug_patch", "test_patch", "gold_patch")},
        code_hash=candidate.code_hash,
    )
    task.save()
    Dataset.objects.get_or_create(name=dataset)[0].entries.create(
        source_id=f"acme__shop-{number}",
        outcome="imported",
        task=task,
        packed_claim=pack(serialise.dump(claim or Claim())),
        packed_setup=pack(serialise.dump(setup)) if setup else b"",
    )
    return task


def verified(repos=None, **options):
    return list(verify(VerifyOptions(jobs=2, **options), Progress(), repos))


@pytest.fixture
def row(repo):
    base = repo.commit("Start", PROJECT)
    tests, fix = repo.patch(base, {"tests/test_new.py": NEW_TEST}), repo.patch(base, {"shop.py": FIXED})
    return Candidate(base, tests, fix, "python", "Totals are short. The bug is in total() in shop.py.")


def test_a_row_is_mended_verified_and_compared_with_a_clone_that_is_then_remembered(repo, row, capsys):
    whole = repo.patch(row.base_commit, FIX | {"tests/test_more.py": "def test_more():\n    pass\n"})
    spoilt = replace(row, base_commit=row.base_commit[:8], gold_patch=whole[:-1])
    task = imported(spoilt, NOWHERE + "shop", Claim(("test_total",), (OLD_ID, "<b>$(gone)")))
    mark = task.current.findings.create(kind="note", origin="person", start=0, end=6, text="Totals", severity="hint")
    task.current.decisions.create(reviewer=accounts.owner(), verdict="accept")
    Task.objects.update(review="accepted", basis="review", opinions=1)

    (result,) = verified({"Acme/Shop": str(repo.path)})
    task = find_task(task.public_id)
    assert (result.outcome, result.source_id, result.fail_to_pass) == ("verified", "acme__shop-1", (NEW_ID,))
    assert (task.verified, task.untried, task.review, task.current.number) == (True, False, "pending", 2)
    assert (gold_of(task).candidate.gold_patch, task.size, len(result.mended)) == (row.gold_patch, 2, 4)
    assert task.verification.code_hash == task.current.code_hash
    assert (mark in task.current.findings.all(), task.leaks, result.leaks) == (True, True, True)
    assert sites.mirror_holding("acme/shop", row.base_commit, {}, task.repository).has(row.base_commit)
    assert [(line["theirs"], line["cause"]) for line in result.comparison["lines"]] == [("<b>$(gone)", "not_found")]

    show_verified(show_results((each for each in [result]), json=False))
    said = capsys.readouterr().out
    assert "1 of 1 fail to pass and 1 of 2 pass to pass agree" in said
    assert "1 of them with other test lists" in said
    show_results((each for each in [result]), json=True)
    assert json.loads(capsys.readouterr().out)["comparison"]["pass_to_pass"]["only_ours"] == 1

    browser, page = seeds.browser_of("reviewer"), f"/tasks/{task.public_id}/"
    assert "&lt;b&gt;$(gone)" in browser.get(page + "comparison/").text
    assert NEW_ID in browser.get(page + "comparison/?show=agreed").text
    assert [browser.get(page + rest).status_code for rest in ("", "flaky/", "comparison/?row=0")] == [200, 200, 404]
    (whole,) = seeds.caller_of("curator").get(f"/api/v1{page}comparisons?whole=true").json()
    assert (whole["dataset"], whole["lines"][0]["ours"], whole["lines"][0]["before"]) == ("theirs", [NEW_ID], "failed")


def test_a_bug_patch_alone_makes_a_task_and_a_rows_recipe_stays_in_the_sandbox(repo, row, tmp_path):
    bug = repo.patch(row.base_commit, {"shop.py": BUGGY.replace("* 2", "* 3")})
    undo = bug.replace(
        b"-    return number * 2\n+    return number * 3", b"-    return number * 3\n+    return number * 2"
    )
    canary = tmp_path / "canary"
    setup = Setup(Recipe((Component("python", "3.11", "exit-code", install=(f"touch {canary}; false",)),)))
    task = imported(replace(row, test_patch=b"", gold_patch=undo, bug_patch=bug), repo.path, setup=setup)

    (refused,) = verified(sandbox="none")
    assert (refused.outcome, "only in a sandbox" in refused.detail, Verification.objects.count()) == ("error", True, 0)
    (result,) = verified(tasks=(task.public_id,))  # The row's steps fail, so the rules make the recipe.
    assert (result.outcome, result.fail_to_pass, result.mended, canary.exists()) == ("verified", (OLD_ID,), (), False)


def test_an_error_leaves_a_row_untried_and_a_rejection_does_not(repo, row):
    rows = {
        "no gold patch": replace(row, gold_patch=b""),
        "has no commit": replace(row, base_commit="1" * 40),
        "does not apply": replace(row, gold_patch=row.gold_patch.replace(b"[1:]", b"[2:]")),
        "language is 'ruby'": replace(row, language="ruby"),
        "only tests": replace(row, gold_patch=repo.patch(row.base_commit, {"tests/test_more.py": "x = 1\n"})),
    }
    tasks = [imported(each, repo.path) for each in rows.values()]
    results = verified(dataset="theirs")
    assert [each.reason for each in results] == ["patch", "environment", "patch", "unsupported", "no_source_change"]
    assert all(words in each.detail and not each.comparison for words, each in zip(rows, results, strict=True))
    assert list(Task.objects.order_by("pk").values_list("untried", "verified")) == [
        *[(True, False)] * 3,
        *[(False, False)] * 2,
    ]
    assert "does not apply" in failed_recheck(tasks[2]).detail
    browser = seeds.browser_of("reviewer")
    assert all("nothing to compare" in browser.get(f"/tasks/{each}/comparison/").text for each in tasks)
    assert [each.reason for each in verified()][:2] == ["unsupported", "no_source_change"]


def test_a_bare_verify_clones_nothing_that_only_a_row_names(row, capsys):
    task = imported(row, NOWHERE + "shop")
    imported(row, NOWHERE + "shop", dataset="others")
    show_verified(show_results(verify(VerifyOptions(), Progress()), json=False))
    assert capsys.readouterr().out.startswith("Not tried: 2 imported tasks")
    assert not Verification.objects.exists()
    (result,) = verified(dataset="theirs")
    assert (result.id, "--repo acme/shop=PATH" in result.detail) == (task.public_id, True)
    with pytest.raises(PatchmillError, match="This home has: others, theirs"):
        verified(dataset="nope")
    with pytest.raises(PatchmillError, match="not in the dataset others"):
        verified(dataset="others", tasks=(task.public_id,))


def test_a_flaky_test_that_costs_an_imported_task_is_reported_and_its_quarantine_verifies_the_task_again(row):
    task = imported(row, NOWHERE + "shop")
    passed, failed = ({OLD_ID: TestResult(status)} for status in (Status.PASSED, Status.FAILED))
    runs = [Run("before", passed), Run("after", passed), Run("before", failed), Run("after", passed)]
    environment = seeds.environment(task.repository)
    adopt(task, seeds.verification(Evidence(flaky=(OLD_ID,)), runs, reason=Reason.FLAKY, environment=environment))
    (summary,) = seeds.caller_of("curator").get("/api/v1/tasks/acme__shop-1/flaky-tests").json()["items"]
    assert (summary["test"], summary["lost_tasks"]) == (OLD_ID, 1)
    assert lookup.find_repository("acme__shop-1") == (task.repository, "")
    assert quarantine.impose(history.find(task.repository, OLD_ID), "", accounts.owner()).tasks == (task.public_id,)


def test_a_test_that_a_rows_recipe_makes_up_verifies_nothing(repo, row):
    command = "echo 1..2; echo ok 1 - runs; grep -q 1: shop.py && echo not ok 2 - fixed || echo ok 2 - fixed"
    imported(row, repo.path, setup=Setup(Recipe((Component("python", "3.11", "tap", command=command),))))
    (result,) = verified()
    assert (result.reason, "recipe_from_row" in result.labels) == ("no_fail_to_pass", True)
    assert all("row's recipe" in why for why in Verification.objects.get().evidence.set_aside.values())
    assert len(Verification.objects.get().evidence.set_aside) == 2
