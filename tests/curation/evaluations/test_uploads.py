import gzip
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from curation.jobs.needs import needs
from curation.models import Evaluation, Job, Release, Sample, Task
from curation.services import statements
from curation.services.evaluations import uploads
from curation.services.evaluations.options import UploadRequest
from harness.errors import PatchmillError
from harness.formats.predictions import Prediction
from tests.curation.services.stock import as_imported
from tests.curation.views import seeds


@pytest.fixture
def tasks(repository):
    """The release v1 has the first two."""
    made, release = [seeds.task(repository) for _ in range(3)], Release.objects.create(name="v1")
    for task in made[:2]:
        release.members.create(task=task, revision=task.revision, verification=task.verification)
    return made


def add(*rows, **asked):
    predictions = [Prediction(str(task), patch, **(more[0] if more else {})) for task, patch, *more in rows]
    return uploads.add(UploadRequest(**{"name": "one"} | asked), predictions, None)


def held():
    rows = Sample.objects.order_by("task", "attempt").values_list("patch", "verdict")
    return [(patch and bytes(patch), verdict) for patch, verdict in rows]


def test_an_id_that_two_datasets_give_means_the_task_of_the_release_or_is_refused(tasks):
    as_imported(tasks[2], "acme-2", "other")
    as_imported(tasks[1], "acme-2")
    add(("acme-2", b"2"), release="v1")
    assert Sample.objects.exclude(patch=None).get().task == tasks[1]
    with pytest.raises(PatchmillError, match="Several datasets"):
        add(("acme-2", b"2"), (tasks[0], b"1"), name="two")


def test_an_id_that_an_imported_task_had_in_another_home_is_warned_of(tasks):
    as_imported(tasks[1], str(tasks[0]))
    as_imported(tasks[2], str(tasks[2]), "other")
    assert add((tasks[1], b"2"), (tasks[2], b"3")).warnings == []
    assert f"{tasks[0]} became {tasks[1]}" in add((tasks[0], b"1"), name="two").warnings[0]


def test_a_runs_job_needs_the_languages_of_its_tasks(tasks):
    Task.objects.filter(pk=tasks[0].pk).update(language="go")
    assert needs(Job.Kind.EVALUATE, None, {"evaluation": add((tasks[0], b"1")).run.pk})["languages"] == ["go"]


def test_a_run_has_the_releases_tasks_as_they_were_and_later_files_only_fill_it(tasks):
    first, second, outside = tasks
    released = first.revision_id
    statements.save(first, None, statements.propose(first, "Sums come out too small for any two"), revision=1)
    added = add((first, b"1"), (outside, b"3"), ("unknown", b"4"), release="v1")
    assert held() == [(b"1", "waiting"), (None, "missing")]
    assert added.run.samples.get(task=first).revision_id == released
    assert [text[:25] for text in added.warnings] == ["Left out 2 predictions no", "There is no prediction fo"]

    as_imported(second, "acme__shop-7")
    with pytest.raises(PatchmillError, match="never replaced"):
        add(("acme__shop-7", b"2"), (first, b"better"))
    assert held()[1] == (None, "missing")
    assert add(("acme__shop-7", b"2"), (first, b"1")).warnings == []
    assert held() == [(b"1", "waiting"), (b"2", "waiting")]


def test_attempts_are_numbered_by_the_rows_or_else_by_their_order(tasks):
    a, b, _ = tasks
    assert add((a, b"1"), (b, b"3"), (a, b"2"), (b, b"4")).run.attempts == 2
    assert [patch for patch, _ in held()] == [b"1", b"2", b"3", b"4"]
    Evaluation.objects.all().delete()
    add((a, b"2", {"attempt": 2}))
    assert held() == [(None, "missing"), (b"2", "waiting")]


@pytest.mark.parametrize(
    ("rows", "asked", "words"),
    [
        ([(0, {}), (0, {}), (1, {})], {}, "Remove the repeats"),
        ([(0, {}), (0, {"attempt": 7}), (1, {})], {}, "Remove the repeats"),
        ([(0, {"attempt": 1}), (1, {"attempt": 3})], {}, "counts retries"),
        ([(0, {}), (0, {})], {"attempts": 1}, "has 1 attempt at a task"),
        ([(0, {"attempt": 1}), (0, {"attempt": 1})], {}, "twice"),
        ([(0, {"attempt": 0})], {}, "Number them from 1"),
        ([(0, {"model": "a"}), (1, {"model": "b"})], {}, "one model"),
        ([(0, {"method": "row"}), (1, {"method": "agent"})], {}, "never pooled"),
        ([(0, {"method": "row"})], {"method": "agent"}, "never pooled"),
        ([(2, {})], {"release": "v1"}, "No prediction is for a task of v1"),
        ([(0, {})], {"release": "v9"}, "no release 'v9'"),
    ],
)
def test_a_file_that_would_give_a_wrong_score_makes_no_run(tasks, rows, asked, words):
    with pytest.raises(PatchmillError, match=words):
        add(*((tasks[index], b"patch", more) for index, more in rows), **asked)
    assert not Evaluation.objects.exists()


@pytest.mark.parametrize(
    "asked", [{"model": "other"}, {"method": "row"}, {"attempts": 2}, {"release": "v1"}, {"name": "ONE"}]
)
def test_what_a_run_pins_cannot_be_changed(tasks, asked):
    add((tasks[0], b"1"), model="mine", method="agent")
    with pytest.raises(PatchmillError, match="another name"):
        add((tasks[0], b"1"), **asked)


def test_a_file_is_uploaded_on_the_page_and_by_the_api(tasks, admin):
    row = {"instance_id": tasks[0].public_id, "model_patch": "1", "model_name_or_path": "m", "cost": 0.5}

    def form(name, content):
        return {"name": name, "release": "v1", "file": SimpleUploadedFile("preds.jsonl", content)}

    refused = admin.post("/results/new/", form("page", b'{"model_patch": "1"}'))
    assert (refused.status_code, "line 1 of preds.jsonl" in refused.text, 'value="page"' in refused.text) == (400, 1, 1)
    assert (
        "no prediction for 1 attempt"
        in admin.post("/results/new/", form("page", json.dumps(row).encode()), follow=True).text
    )
    answer = seeds.caller_of("curator").post(
        "/api/v1/results/runs", form("api", gzip.compress(json.dumps([row]).encode()))
    )
    assert (answer.status_code, answer.json()["job"]["kind"]) == (202, "evaluate")
    assert [job.options["name"] for job in Job.objects.order_by("pk")] == ["page", "api"]
    assert set(Sample.objects.exclude(patch=None).values_list("evaluation__model", "dollars")) == {("m", 0.5)}
    misspelt = form("other", json.dumps(row).encode()) | {"relase": "v1"}
    assert seeds.caller_of("curator").post("/api/v1/results/runs", misspelt).status_code == 422
    assert "Cancel it first" in admin.post("/results/runs/page/delete/").text


def test_only_a_command_can_show_an_agent_the_hosts_files_and_its_variables_are_never_shown(tasks, admin):
    asked, caller = {"name": "one", "agent": "true"}, seeds.caller_of("curator")
    for forbidden in ({"agent_mount": ["/srv"]}, {"sandbox": "none"}):
        assert caller.post("/api/v1/results/solve", asked | forbidden, "application/json").status_code == 422
    admin.post("/results/new/", asked | {"how": "solve", "agent_mount": "/srv", "agent_env": "TOKEN=s3cret\r\n"})
    solver = Evaluation.objects.get().solver
    assert (solver["agent_mount"], solver["agent_env"], Sample.objects.count()) == ([], {"TOKEN": "s3cret"}, 3)
    shown = [admin.get("/results/runs/one/"), caller.get("/api/v1/results/runs/one"), caller.get("/api/v1/jobs")]
    assert [(each.status_code, "s3cret" in each.text) for each in shown] == [(200, False)] * 3


def test_a_models_name_fits_its_column_once_it_is_escaped(tasks):
    assert len(add((tasks[0], b"1", {"model": "\0" * 200})).run.model) == 200
    assert len(add((tasks[0], b"1"), name="two", model="\0" * 200).run.model) == 200
