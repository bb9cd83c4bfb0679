import io
import json
import shutil
import zipfile

import pytest

from curation.models import Release, User
from curation.services import downloads, exports
from curation.services.releases import checking
from harness.errors import PatchmillError
from harness.formats import seal
from tests.curation.releases.shop import cut

_exported = {}


@pytest.fixture
def folder(shop, tmp_path, tmp_path_factory):
    """A copy of one export, of a release that this test's home does not have."""
    if not _exported:
        shop.task("Baskets come out too cheap \U0001f41b")
        shop.task()
        cut()
        exports.export(out := tmp_path_factory.mktemp("export") / "v1", exports.ExportOptions(release="v1"))
        _exported["folder"] = out
    return shutil.copytree(_exported["folder"], tmp_path / "v1")


def faults(folder):
    return [(each.subject, each.problem) for each in checking.check(folder).checked.faults]


def rewrite(folder, name, old, new):
    """With contents.json brought up to date, so that only the manifest can tell."""
    path = folder / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    contents = json.loads((folder / seal.CONTENTS_FILE).read_text())
    contents["files"][name] = seal.file_hash(path)
    (folder / seal.CONTENTS_FILE).write_text(json.dumps(contents))


def test_changed_missing_and_added_files_are_named(folder):
    (folder / ".DS_Store").write_text("")
    assert faults(folder) == []
    (folder / "tasks.parquet").write_bytes(b"other")
    (folder / "gold.parquet").unlink()
    (folder / "more.jsonl").write_text("{}")
    assert faults(folder) == [
        ("gold.parquet", "it is missing"),
        ("more.jsonl", "it is not part of the export"),
        ("tasks.parquet", "it has changed"),
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("gold.jsonl", "return sum(prices)", "return 3", "its code"),
        ("gold.jsonl", "too cheap", "too dear", "its statement"),
        ("gold.jsonl", '["tests/test_old.py::test_double"]', "[]", "its tests"),
        ("gold.jsonl", 'pytest==8.3.5\\\\n\\"}', 'pytest==9\\"}', "its environment"),
        ("gold.jsonl", "patchbench-python", "patchbench-go", "not in the manifest"),
        ("gold.jsonl", '"repo": "shop"', '"repo": "other"', "its repo"),
        ("gold.jsonl", "{", "", "Cannot"),
        ("tasks.jsonl", "too cheap", "too dear", "does not match"),
        ("manifest.json", '"source":"real"', '"source":"synthetic"', "do not give its hash"),
    ],
)
def test_the_hashes_of_each_task_are_worked_out_again(folder, name, old, new, problem):
    rewrite(folder, name, old, new)
    assert problem in faults(folder)[0][1]


@pytest.mark.parametrize(
    ("text", "problem"),
    [("{", "is not JSON"), ("[]", "is damaged"), ('{"manifest_version": 2}', "upgrade"), (None, "has no manifest")],
)
def test_a_manifest_that_cannot_be_read_is_explained(folder, text, problem):
    path = folder / seal.MANIFEST_FILE
    path.write_text(text) if text else path.unlink()
    with pytest.raises(PatchmillError, match=problem):
        checking.check(folder)


def test_the_gold_half_is_checked_alone_if_it_was_sealed_alone(folder):
    (folder / "tasks.jsonl").unlink()
    assert faults(folder) == [("tasks.jsonl", "it is missing")]
    contents = json.loads((folder / seal.CONTENTS_FILE).read_text())
    del contents["files"]["tasks.jsonl"]
    (folder / seal.CONTENTS_FILE).write_text(json.dumps(contents))
    assert faults(folder) == []


def test_a_zip_that_a_person_made_is_checked_and_a_bad_or_large_one_refused(folder, tmp_path):
    shutil.make_archive(tmp_path / "v1", "zip", tmp_path, "v1")
    assert faults(tmp_path / "v1.zip") == []
    with pytest.raises(PatchmillError, match="Cannot unpack"):
        checking.check(folder / "README.md")
    with (tmp_path / "v1.zip").open("rb") as file, pytest.raises(PatchmillError, match="more than 1 KiB"):
        checking.check_zip(file, "v1.zip", 1024)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_zip_is_refused_with_a_cause_however_it_is_compressed(db, method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("a", str(list(range(200))))
    file.getbuffer()[40:60] = b"\xff" * 20
    with pytest.raises(PatchmillError, match=r"Cannot unpack v1\.zip: (?!None)\w"):
        checking.check_zip(file, "v1.zip")


@pytest.mark.parametrize("format", ["patchbench", "harbor"])
def test_a_download_is_intact_and_is_compared_with_the_homes_release(shop, format):
    shop.task()
    cut()
    with downloads.export_zip(exports.ExportOptions(release="v1", format=format), User(role="curator")).file as file:
        report = checking.check_zip(file, "v1.zip")
        assert (report.checked.format, report.checked.faults, report.same_as_home) == (format, (), True)
        Release.objects.update(digest="other")
        assert checking.check_zip(file, "v1.zip").same_as_home is False
