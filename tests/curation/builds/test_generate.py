"""`patchmill generate` on real repositories."""

import json
import subprocess

import pytest

from curation.models import Job
from curation.services import generating, sites
from curation.services.progress import Progress
from curation.services.repositories import add_repository
from harness.errors import PatchmillError
from harness.screening.files import screen_file
from tests import featurebench
from tests.harness.features.projects import SHOP
from tests.model_server import model_server
from tests.program import Program
from tests.repos import Repo

pytestmark = [pytest.mark.usefixtures("native_sandbox"), pytest.mark.xdist_group("generate")]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def made(program, tmp_path_factory):
    """With a model that refuses, so the call graph chooses."""
    folder = tmp_path_factory.mktemp("generate")
    repo = Repo(folder / "shop")
    repo.commit("Open the shop", SHOP)
    with model_server([401]) as server:
        lines = program.json("generate", repo.path, "--out", folder / "out", **server.variables)
    assert len(server.requests) == 1
    return repo, folder / "out", {line["subject"].split()[0]: line for line in lines}


def test_a_feature_becomes_a_record_and_a_test_that_the_trace_missed_is_hidden_too(made):
    _, out, lines = made
    records = featurebench.check(out)
    (task,) = records["tasks.jsonl"]
    assert (lines["receipt"]["task_id"], lines["receipt"]["leaks"]) == (task["task_id"], False)
    assert (lines["cents"]["cause"], records["failures.jsonl"]) == ("too_central", [])
    assert [point["id"] for point in task["adapter"]["fail_to_pass"]] == [
        "tests/test_money.py::test_from_outside#0",
        "tests/test_receipts.py::test_empty#0",
        "tests/test_receipts.py::test_lines#0",
    ]
    metrics = task["adapter"]["metrics"]
    assert (metrics["gold_patch"]["files"], metrics["tests"]["p2p"], metrics["top"]["gold_patch_lines"]) == (3, 10, 12)


def test_it_is_exported_checked_out_and_scored_like_any_task(program, made, tmp_path):
    task_id = made[2]["receipt"]["id"]
    program.run("export", "--status", "verified", "--out", tmp_path / "set")
    row, gold = (json.loads((tmp_path / "set" / name).read_text()) for name in ("tasks.jsonl", "gold.jsonl"))
    assert (row["source"], row["buggy_files"]) == ("synthetic", ["shop/__init__.py", "shop/money.py"])
    assert "textwrap" not in json.dumps(row)
    assert [each.verdict for each in screen_file(tmp_path / "set")] == ["clean"]

    program.run("checkout", task_id, tmp_path / "start")
    grep = subprocess.run(["git", "grep", "-ic", "receipt\\|textwrap\\|label"], cwd=tmp_path / "start")
    assert grep.returncode == 1
    assert (tmp_path / "start/shop/money.py").read_text() == "def cents(amount):\n    return round(amount * 100)\n"

    (tmp_path / "patches.jsonl").write_text(json.dumps({"instance_id": task_id, "model_patch": gold["gold_patch"]}))
    assert program.json("score", tmp_path / "patches.jsonl")[0]["verdict"] == "resolved"


def test_a_finished_run_is_not_made_again_though_the_branch_has_moved(program, made):
    repo, out, lines = made
    written = (out / "tasks.jsonl").read_bytes()
    repo.commit("Say more", {"README.md": "More."})
    again = program.json("generate", repo.path, "--out", out)
    assert sorted(again, key=str) == sorted(({**line, "stored": True} for line in lines.values()), key=str)
    assert (out / "tasks.jsonl").read_bytes() == written


def test_rows_that_cannot_be_used_are_failures_and_a_changed_runner_fails_the_replay(program, made, tmp_path):
    (record,) = featurebench.check(made[1])["environments.jsonl"]
    answer = """#!/bin/bash
        python -c 'import json, sys; ids = json.load(open(sys.argv[2]))["test_ids"]; json.dump({
            "action": "run", "exit_code": 0, "collected": [], "errors": [], "output": "",
            "results": [{"id": each, "outcome": "passed", "message": ""} for each in ids]
        }, open(sys.argv[4], "w"))' "$@"
    """
    lying = record | {"runtime": record["runtime"] | {"runner": answer}}
    rows = [record | {"environment_id": "other", "language": "go", "commit": "a" * 40}, {"commit": "main"}, lying]
    (tmp_path / "environments.jsonl").write_text("".join(json.dumps(row) + "\r\n" for row in rows), "utf-8-sig")
    lines = program.json("generate", tmp_path / "environments.jsonl", "--out", tmp_path / "out")
    assert {line["cause"] for line in lines} == {"not_python", "no_environment", "replay", "too_central", "no_features"}
    assert any("passes without the gold patch" in line["detail"] for line in lines)
    records = featurebench.check(tmp_path / "out")
    assert [each["disposition"] for each in records["failures.jsonl"]] == ["rejected", "failed", "rejected"]
    assert not records["tasks.jsonl"]


def test_a_run_that_was_killed_as_it_wrote_gets_its_line_from_the_stored_task(program, made):
    written = (made[1] / "tasks.jsonl").read_bytes()
    (made[1] / "tasks.jsonl").write_bytes(written[:100])
    for name in ("finished.jsonl", "results.jsonl"):
        (made[1] / ".featurebench" / name).unlink()
    program.run("generate", made[0].path, "--out", made[1])
    assert (made[1] / "tasks.jsonl").read_bytes() == written


@pytest.mark.django_db
def test_a_job_on_another_language_leaves_a_failure_to_download(repo):
    repo.commit("Start", {"go.mod": "module sum\n", "sum.go": "package sum\n"})
    repository = add_repository(str(repo.path))
    job = generating.submit(repository, generating.GenerateRequest(count=2), None)
    with pytest.raises(PatchmillError, match="this is go"):
        list(generating.work(Job.objects.get(), {}, Progress()))
    assert repository.attempts.get().cause == "not_python"
    failures = featurebench.check(sites.home() / f"features/job-{job.pk}")["failures.jsonl"]
    assert [json.loads(generating.records_of(repository, "failures"))] == failures
    assert generating.records_of(repository, "tasks") == b""
