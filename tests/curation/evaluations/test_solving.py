"""From a mined task to figures, by the commands and by a worker's job."""

import json

import pytest
from typer.testing import CliRunner

from curation import startup
from curation.cli import app
from curation.models import Evaluation, Job, Repository, Sample
from curation.services.evaluations import working
from curation.services.progress import Progress
from harness.errors import PatchmillError
from tests.curation.views import seeds
from tests.lab import FIX, PROJECT
from tests.model_server import model_server

pytestmark = pytest.mark.django_db(transaction=True)

RIGHT = {"edits": [{"path": "shop.py", "old": "prices[1:]", "new": "prices[:]"}]}
WRONG = {"edits": [{"path": "shop.py", "old": "number * 2", "new": "number * 3"}]}


@pytest.fixture
def task(repo, mined):
    repo.commit("Start", PROJECT)
    fix = repo.commit("Totals are short", FIX)
    return mined()[fix].id


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.setattr(startup, "start", lambda: None)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, server=None):
        variables = server.variables | {"PATCHMILL_MODEL_PRICES": "1,10"} if server else None
        return CliRunner().invoke(app, list(map(str, arguments)), env=variables, catch_exceptions=False)

    return run


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_model_sees_the_public_row_alone_and_a_run_goes_on_where_it_stopped(task, run, tmp_path):
    command = ("solve", "--run", "first", "--attempts", 3, "--jobs", 1)
    with model_server([RIGHT, 401, WRONG]) as server:
        assert "1 attempt could not be made" in run(*command, server=server).stderr
    prompt = json.dumps(server.requests[0])
    assert [text in prompt for text in ("Totals are short", "prices[1:]", "test_total", "sum(prices)")] == [1, 1, 1, 0]
    assert lines(run("results", "list", "--json").stdout)[0]["figures"]["rate"] is None

    with model_server(["no idea", "still none"]) as server:
        shown = run(*command, server=server).stdout
    assert len(server.requests) == 2
    assert all(
        text in shown for text in ("Resolved 1 of 3 attempts", "pass@3: 100.0%", "1 of 2 that applied", "$0.0080")
    )
    rows = lines((tmp_path / "first.jsonl").read_text())
    assert [(row["attempt"], row["ending"], row["method"]) for row in rows] == [
        (1, "finished", "row"),
        (3, "finished", "row"),
        (2, "failed", "row"),
    ]
    assert "still none" in (tmp_path / rows[2]["transcript"]).read_text()
    with model_server([]) as server, pytest.raises(PatchmillError, match="pinned to attempts 3, not 1"):
        run("solve", "--run", "first", server=server)

    scored = lines(run("score", "first.jsonl", "--run", "copy", "--json").stdout)
    assert sorted((row["attempt"], row["verdict"]) for row in scored) == [
        (1, "resolved"),
        (2, "empty_patch"),
        (3, "unresolved"),
    ]
    assert "+0.0 points" in run("results", "show", "first", "copy").stdout
    [broke] = lines(run("results", "attempts", "copy", "--verdict", "unresolved", "--json").stdout)
    assert (broke["introduced_bug"], broke["dollars"], len(broke["failures"])) == (True, 0.002, 2)
    assert run("results", "show", "copy", "--csv").stdout.startswith("name,model,")
    run("results", "delete", "copy")
    assert [each.name for each in Evaluation.objects.all()] == ["first"]
    run("results", "delete", "first")
    with model_server([RIGHT]) as server, pytest.raises(PatchmillError, match="that the run first lacks"):
        run(*command, server=server)
    assert server.requests == []


def test_a_file_is_solved_from_an_export_without_its_gold_and_a_refused_key_stops_it(task, run, tmp_path):
    run("export", "--out", "dataset", "--status", "verified")
    (tmp_path / "dataset/gold.jsonl").unlink()
    command = ("solve", "--dataset", "dataset", "--jobs", 1, "--attempts")
    with model_server([RIGHT, *[401] * 20]) as server, pytest.raises(PatchmillError, match="refused the key"):
        run(*command, 20, server=server)
    assert len(server.requests) < 10
    with model_server([RIGHT]) as server:
        assert [row["attempt"] for row in lines(run(*command, 2, "--json", server=server).stdout)] == [2]
        with pytest.raises(PatchmillError, match="'scripted', not 'another'"):
            run(*command, 2, "--model", "another", server=server)
    assert "scripted (public row): resolved 2 of 2" in run("score", "predictions.jsonl").stdout

    Repository.objects.update(model_allowed=False)
    with model_server([RIGHT]) as server, pytest.raises(PatchmillError, match="No attempt could be made"):
        run("solve", "--out", "private.jsonl", server=server)
    assert (server.requests, (tmp_path / "private.jsonl").exists()) == ([], False)


def test_an_agent_is_run_by_the_command_and_by_a_job_from_the_api(task, run, tmp_path):
    (script := tmp_path / "agent.sh").write_text('#!/bin/sh\nsed -i "s/\\[1:\\]/$NEW/" shop.py; echo Mended\n')
    script.chmod(0o755)
    run("solve", task, "--agent", "./agent.sh", "--agent-env", "NEW=[:]", "--run", "here")
    body = {"name": "there", "agent": "sed -i 's/\\[1:\\]/[0:]/' shop.py"}
    caller = seeds.caller_of("curator")
    assert caller.post("/api/v1/results/solve", body, "application/json").status_code == 202
    list(working.work(Job.objects.get(foreground=False), {}, Progress()))
    assert set(Sample.objects.values_list("evaluation__method", "verdict")) == {("agent", "resolved")}
    assert "Mended" in caller.get(f"/api/v1/results/attempts/{Sample.objects.first().pk}/transcript").text

    assert [each["kind"] for each in lines(run("suspects", "list", "--json").stdout)] == ["trivial"]
    run("suspects", "keep", task, "--reason", "An easy one")
    assert "An easy one" in run("suspects", "list", "--state", "kept").stdout
