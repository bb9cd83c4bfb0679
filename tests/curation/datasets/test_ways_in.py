"""Importing by the command, the page and the API."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from curation.cli.importing import _where
from curation.models import Dataset, Job
from curation.services import sites
from curation.services.datasets import importing, sources
from curation.services.datasets.options import ImportRequest
from curation.services.progress import Progress
from harness.errors import PatchmillError
from tests.curation.datasets.imports import run, saved
from tests.curation.views import seeds
from tests.program import Program
from tests.published import jsonl, row

ROWS = [row(1, hints_text="<script>alert(1)</script>"), row(2, without=["patch"]), "<b>", row(1)]


def upload(name="../theirs.jsonl", rows=ROWS):
    return SimpleUploadedFile(name, jsonl(rows).encode())


def work():
    job = Job.objects.get()
    list(importing.work(job, {}, Progress()))
    job.refresh_from_db()
    return job


def test_the_command_prints_a_line_a_row(tmp_path):
    program = Program(tmp_path / "home")
    lines = program.json("import", saved(tmp_path, ROWS))
    assert [(each["source_id"], each["id"], each["outcome"]) for each in lines] == [
        ("acme__shop-1", "patchbench-python-real-0001", "imported"),
        ("acme__shop-2", "patchbench-python-real-0002", "imported"),
        (None, None, "error"),
        ("acme__shop-1", "patchbench-python-real-0001", "duplicate"),
    ]
    assert (lines[0]["reason"], lines[2]["reason"][:28]) == (None, "line 3: it is not valid JSON")


def test_a_name_is_on_the_hub_unless_it_is_a_path_or_ends_like_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "acme/shop").mkdir(parents=True)
    assert _where("acme/bugs") == {"hub": "acme/bugs"}
    assert _where("acme/shop") == {"path": str(tmp_path / "acme/shop")}
    assert _where("hf:acme/shop") == {"hub": "acme/shop"}
    for missing in ("acme/bugs.jsonl", "~nobody-here/bugs", ""):
        with pytest.raises(PatchmillError, match="There is no file at"):
            _where(missing)


def test_a_format_can_be_spelled_as_its_makers_spell_it():
    names = {"SWE-bench": "swebench", "SWE-bench_Verified": "swebench", "SWE-bench Pro": "swebench-pro"}
    names |= {"swesmith": "swe-smith", "Multi-SWE-bench": "multi-swe-bench", "Rust-SWE-bench": "rustbench"}
    assert {typed: ImportRequest(format=typed).format for typed in names} == names


@pytest.mark.django_db
def test_an_upload_is_imported_by_a_job_and_its_rows_are_shown():
    browser = seeds.browser_of("curator")
    assert browser.post("/datasets/", {"file": upload(), "licence": "mit", "name": ""}).status_code == 302
    assert 'name="from" value="datasets"' in browser.get("/datasets/").text

    job = work()

    assert job.remarks == "theirs: 4 rows, 2 imported, 1 duplicate, 1 error."
    assert not (sites.home() / "uploads" / job.options["upload"]).exists()
    assert "swebench · MIT" in browser.get("/datasets/").text
    dataset = Dataset.objects.get()
    lacking = browser.get(f"/datasets/{dataset.pk}/?state=lacking").text
    assert "Line 2 · lacks gold patch" in lacking
    assert "acme__shop-1" not in lacking
    kept = browser.get(f"/datasets/{dataset.pk}/rows/{dataset.entries.earliest('pk').pk}/").text
    assert "&lt;script&gt;alert(1)" in kept

    browser.post(f"/datasets/{dataset.pk}/verify/")
    assert Job.objects.get(kind="verify").options["dataset"] == "theirs"
    assert 'name="from" value="datasets"' in browser.get(f"/datasets/{dataset.pk}/").text


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"hub": "acme/bugs"}, "not both"),
        ({"format": "xml"}, "Choose from"),
        ({}, "at most"),
        ({"licence": "?"}, "SPDX"),
    ],
)
def test_a_refused_upload_says_why_and_queues_nothing(monkeypatch, form, words):
    monkeypatch.setattr(sources, "LARGEST_UPLOAD", 100)
    response = seeds.browser_of("curator").post("/datasets/", form | {"file": upload()})
    assert (response.status_code, words in response.text, Job.objects.count()) == (400, True, 0)


@pytest.mark.django_db
def test_an_upload_that_cannot_be_read_is_named_as_the_user_named_it():
    seeds.browser_of("curator").post("/datasets/", {"file": upload("notes.txt", ["Dear all"])})
    with pytest.raises(PatchmillError, match=r"^Cannot read notes\.txt\. It is not JSON"):
        work()


@pytest.mark.django_db
def test_the_api_takes_several_files_as_one_dataset():
    caller = seeds.caller_of("curator")
    files = [upload("a.jsonl"), upload("b.jsonl", [row(3)])]
    assert caller.post("/api/v1/datasets", {"file": files, "name": "Ours"}).status_code == 202
    work()

    (dataset,) = caller.get("/api/v1/datasets").json()["items"]
    counts = {"name": "Ours", "rows": 5, "imported": 3, "duplicates": 1, "errors": 1, "lacking": 1, "unverified": 4}
    assert counts.items() <= dataset.items()
    rows = f"/api/v1/datasets/{dataset['id']}/rows"
    (found,) = caller.get(rows, {"q": "SHOP-3"}).json()["items"]
    assert found["place"] == "line 1 of b.jsonl"
    assert caller.get(f"{rows}/{found['id']}").json()["fields"]["hints_text"] == "Drop the slice."


@pytest.mark.django_db
def test_text_that_is_not_unicode_breaks_no_page_or_route(tmp_path):
    run(saved(tmp_path, [row(problem_statement="A\0 \ud83d", FAIL_TO_PASS=["t\udce9"], note="\ud83d\0")]))
    entry = Dataset.objects.get().entries.get()
    path = f"datasets/{entry.dataset_id}/rows/{entry.pk}"
    assert seeds.browser_of("admin").get(f"/{path}/").status_code == 200
    assert seeds.caller_of("reviewer").get(f"/api/v1/{path}").json()["fields"]["note"] == "\ud83d\0"
