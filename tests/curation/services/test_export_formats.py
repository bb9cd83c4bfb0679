import io
import json
import os
import shutil
import zipfile

import pytest

from curation.cli.export import Format
from curation.models import Release, Repository, Revision, Task
from curation.services import downloads, selecting, sites
from curation.services.exports import ExportOptions, export
from curation.services.releases import cutting
from curation.services.releases.options import ReleaseOptions
from harness.errors import PatchmillError
from harness.formats.patchbench import read_gold
from harness.formats.patchbench_card import TASK_FIELDS
from harness.formats.patchbench_writer import TOO_WIDE
from harness.formats.writers import WRITERS
from harness.records import Reason
from tests.curation.services.stock import as_imported, contents
from tests.curation.views import seeds


def verified(**options):
    return ExportOptions(status="verified", **options)


def cut(**options):
    return cutting.cut(ReleaseOptions(name="v1", status="verified", **options)).release


def test_the_command_offers_every_format():
    assert list(Format) == list(WRITERS)


def test_each_format_replaces_the_last_and_its_zip_holds_the_same_files(stock, tmp_path):
    stock.real()
    caller = seeds.caller_of("curator")
    for name in WRITERS:
        assert export(tmp_path / "out", verified(format=name)).written == 1
        response = caller.get(f"/api/v1/export?status=verified&format={name}")
        assert f'filename="{name}.zip"' in response["Content-Disposition"]
        with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
            assert {each: archive.read(each) for each in archive.namelist()} == contents(tmp_path / "out")
            for entry in archive.infolist():
                mode = 0o100755 if os.access(tmp_path / "out" / entry.filename, os.X_OK) else 0o100644
                assert (entry.external_attr >> 16, entry.date_time[0]) == (mode, 1980)


def test_only_patchbench_needs_the_fix_to_fit_a_window(stock, tmp_path):
    stock.real()
    wide = stock.too_wide()
    assert export(tmp_path / "a", verified()).left_out == (selecting.LeftOut(wide.public_id, TOO_WIDE),)
    assert export(tmp_path / "b", verified(format="harbor")).written == 2
    cut()
    assert export(tmp_path / "c", ExportOptions(release="v1")).written == 1
    assert json.loads((tmp_path / "c/contents.json").read_bytes())["left_out"] == {wide.public_id: TOO_WIDE}


def test_what_an_imported_row_held_goes_to_gold_alone_and_not_into_a_public_release(stock, tmp_path):
    as_imported(stock.real())
    export(tmp_path / "a", verified())
    (row,), public = read_gold(tmp_path / "a"), (tmp_path / "a/tasks.jsonl").read_text()
    assert (row.source_id, row.claim.fail_to_pass) == ("acme__shop-7", ("test_total",))
    assert row.fields == {"hints_text": "Drop the slice"}
    assert (list(json.loads(public)), "slice" in public, "shop-7" in public) == (list(TASK_FIELDS), False, False)
    Release.objects.filter(pk=cut().pk).update(public=True)
    export(tmp_path / "b", ExportOptions(release="v1"))
    assert not any(b"Drop the slice" in content for content in contents(tmp_path / "b").values())
    for whole_source in ({"bundle": True}, {"format": "harbor"}):
        with pytest.raises(PatchmillError, match="licences of v1 were not checked"):
            export(tmp_path / "b", ExportOptions(release="v1", **whole_source))


def test_a_release_keeps_its_bytes_whatever_becomes_of_its_tasks_and_their_repository(stock, tmp_path):
    task = stock.real()
    export(tmp_path / "fetched", verified())
    release = cut(bundle=True)
    assert export(tmp_path / "first", ExportOptions(release="v1")).warnings == ()

    rejection = seeds.verification(reason=Reason.FLAKY)
    edited = Revision.objects.create(task=task, number=2, statement="Other words", test_patch=b"", gold_patch=b"")
    Task.objects.update(revision=edited, verification=rejection, verified=False, review="rejected", basis="review")
    release.members.update(decay=rejection)
    stock.synthetic()
    shutil.rmtree(stock.repo.path)
    decayed, unused = export(tmp_path / "later", verified(release="v1")).warnings
    assert (task.public_id in decayed, "--status" in unused) == (True, True)
    files = contents(tmp_path / "later")
    assert files == contents(tmp_path / "first")
    assert {"manifest.json", "states/index.json"} <= set(files)
    assert release.card.strip().encode() in files["README.md"]

    browser = seeds.browser_of("curator")
    assert decayed in browser.get("/export/?release=v1").text
    response = browser.get("/export/download/?release=v1")
    assert json.loads(response["Patchmill-Warnings"]) == [decayed]
    assert sorted(zipfile.ZipFile(io.BytesIO(response.getvalue())).namelist()) == sorted(files)


def test_a_release_with_a_task_out_of_reach_is_not_written_in_part(stock, tmp_path):
    stock.real()
    cut()
    export(tmp_path / "out", ExportOptions(release="v1"))
    before, moved = contents(tmp_path / "out"), stock.repo.path.rename(tmp_path / "moved")
    shutil.rmtree(sites.mirror_of(stock.repository.location).path)
    with pytest.raises(PatchmillError, match=r"v1 cannot be exported without patchbench.*--repo shop=PATH"):
        export(tmp_path / "out", ExportOptions(release="v1", format="harbor"))
    assert contents(tmp_path / "out") == before
    refused = seeds.caller_of("reviewer").get("/api/v1/export?release=v1").text
    assert ("only a curator" in refused, stock.repository.location in refused) == (True, False)
    export(tmp_path / "again", ExportOptions(release="v1"), {"shop": str(moved)})
    assert contents(tmp_path / "again") == before


def test_a_reviewer_gets_neither_the_whole_of_a_repository_nor_its_location(stock):
    stock.real()
    lost = seeds.repository("acme/lost", f"{stock.repository.location}-lost")
    Task.objects.filter(pk=stock.synthetic().pk).update(repository=lost)
    Release.objects.create(name="v1", bundled=True)
    caller, browser = seeds.caller_of("reviewer"), seeds.browser_of("reviewer", "other")
    for query in ("bundle=true", "release=v1", "status=verified&format=harbor"):
        assert caller.get(f"/api/v1/export?{query}").status_code == 403
        assert browser.get(f"/export/download/?{query}").status_code == 403
        assert downloads.CURATORS_ONLY in browser.get(f"/export/?{query}").text

    sites.fetched(stock.repository)
    Repository.objects.filter(name="shop").update(name="acme/shop")
    with zipfile.ZipFile(io.BytesIO(caller.get("/api/v1/export?status=verified&format=harbor").getvalue())) as archive:
        assert not any(name.endswith(".pack") for name in archive.namelist())
        left_out = archive.read(downloads.LEFT_OUT_FILE).decode()
    assert ("only a curator" in left_out, stock.repository.location in left_out) == (True, False)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("format=csv", "Choose one of patchbench"),
        ("release=v9", "no release"),
        ("model_hosts=a.example", "Only the format harbor"),
    ],
)
def test_options_that_cannot_work_are_refused(db, query, words):
    response = seeds.caller_of("reviewer").get(f"/api/v1/export?{query}")
    assert (response.status_code, words in response.text) == (400, True)


def test_the_rule_makes_no_query_for_a_task(db, django_assert_max_num_queries):
    repository, checked = seeds.repository(), seeds.verification()
    for statement in ("", *["Sums come out wrong"] * 20):
        seeds.task(repository, statement, checked=checked)
    first, second = Task.objects.order_by("pk")[1:3]
    Task.objects.filter(pk__gte=first.pk).update(first_alike=first)
    choice = selecting.Choice(status="verified", one_per_group=True)
    with django_assert_max_num_queries(8):
        tasks = selecting.selection("verified").only(*selecting.COLUMNS)
        found = list(selecting.sift(tasks, choice, also=lambda task: "mine" * (task == first)))
    assert [why for _, why in found[:3]] == [selecting.NO_STATEMENT, "mine", ""]
    assert [task for task, why in found if not why] == [second]
