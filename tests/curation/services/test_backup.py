"""What backup and restore refuse. tests/team/test_backup.py has the round trips."""

import gzip
import io
import json
import tarfile
import threading

import pytest
from django.db import connection

from curation.models import Repository, User
from curation.services.backup import archive, files, restoring, schema
from curation.services.backup.restoring import restore
from curation.services.backup.saving import back_up
from harness.errors import PatchmillError

pytestmark = pytest.mark.django_db(transaction=True)

LOG = "files/logs/ab/one.gz"


@pytest.fixture(scope="module")
def tables():
    return schema.tables_at(schema.known())


@pytest.fixture
def home(tmp_path, settings, monkeypatch, tables):
    # Both take long, and would give the same each time.
    monkeypatch.setattr(schema, "tables_at", lambda _: tables)
    monkeypatch.setattr(restoring, "start", lambda: None)
    settings.PATCHMILL_HOME = tmp_path / "home"
    settings.PATCHMILL_HOME.mkdir()
    return settings.PATCHMILL_HOME


@pytest.fixture
def backup(tmp_path, home):
    """Of one repository, which the database no longer has."""
    Repository.objects.create(name="shop", location="/shop")
    back_up(tmp_path / "backup.tar")
    Repository.objects.all().delete()
    return tmp_path / "backup.tar"


def rewritten(path, members, **header):
    """A copy whose checksums are right."""
    with path.open("rb") as file:
        reader = archive.Reader(file)
        with archive.writing(copy := path.with_name("copy.tar"), reader.header.model_copy(update=header)) as writer:
            for name, content in ({name: each.read() for name, each in reader.members("tables")} | members).items():
                if content is not None:
                    writer.add(name, io.BytesIO(content))
    return copy


def refused(path, words):
    with pytest.raises(PatchmillError, match=words):
        restore(path)
    assert not Repository.objects.exists()


def test_a_damaged_backup_is_refused(backup, tmp_path):
    sound = rewritten(backup, {LOG: b"a passing run"}).read_bytes()
    damages = {
        "do not match": sound.replace(b"a passing run", b"a failing run"),
        "cut short": sound[: sound.index(b"SHA256SUMS")],
        "unexpected end": sound[: sound.index(b"a passing run") + 3],
        "not a backup": b"SQLite format 3",
    }
    for words, content in damages.items():
        (tmp_path / "damaged").write_bytes(content)
        refused(tmp_path / "damaged", words)
    refused(tmp_path / "absent", "No such file")
    refused(rewritten(backup, {"tables/curation_job.jsonl.gz": None}), "lacks tables/curation_job")
    refused(rewritten(backup, {}, columns={}), "not those of its migrations")
    refused(rewritten(backup, {}, format=archive.FORMAT + 1), "newer release")
    refused(rewritten(backup, {}, migrations=[*schema.known(), ("curation", "9999_later")]), "newer release")


def test_unsafe_members_are_refused(backup, home):
    mirror = "mirrors/ab.git"
    names = ["../x", str(home / "x"), "files/../x", "files/a/..", "files//x", "files/a\nb", "secret-key"]
    for name in [*names, f"{mirror}/config", f"{mirror}/hooks/update", f"{mirror}/objects/info/alternates"]:
        refused(rewritten(backup, {name: b"x"}), "a name that no backup has")
    link = tarfile.TarInfo("files/link")
    link.type, link.linkname = tarfile.SYMTYPE, str(home)
    with tarfile.open(backup, "a") as tar:
        tar.addfile(link)
    refused(backup, "not a plain file")
    assert [path.name for path in home.iterdir()] == ["scratch"]


def test_a_restore_that_fails_late_leaves_no_row_and_no_file(backup, home):
    User.objects.create(name="admin", role="admin")
    state = json.dumps({"refs": {"refs/tags/v1": "1" * 40}, "shallow": []}).encode()
    refused(rewritten(backup, {LOG: b"x", "mirrors/ab.git/state.json": state}), "refs/tags/v1")
    assert [path.name for path in home.iterdir()] == ["scratch"]
    assert User.objects.get().name == "admin"


def test_a_row_that_the_database_refuses_is_named(backup):
    rows = b'[1, "a", "2025-01-01T00:00:00+00:00"]\n[2, null, "2025-01-01T00:00:00+00:00"]\n'
    refused(rewritten(backup, {"tables/curation_failedsignin.jsonl.gz": gzip.compress(rows)}), "row 2 of curation_fail")


def test_work_is_never_overwritten(backup):
    for name in ("admin", "ann"):
        User.objects.create(name=name, role="admin")
    refused(backup, "holds work")
    User.objects.get(name="ann").delete()
    restore(backup)
    assert (Repository.objects.get().name, User.objects.count()) == ("shop", 0)
    with pytest.raises(PatchmillError, match=r"holds work \(in curation_repository\)"):
        restore(backup)


def test_what_is_written_during_a_backup_neither_waits_nor_is_in_it(home, tmp_path, monkeypatch):
    def write():
        Repository.objects.create(name="late", location="/late")
        connection.close()

    def kept():
        (writer := threading.Thread(target=write)).start()
        writer.join(20)
        assert not writer.is_alive()
        return []

    monkeypatch.setattr(files, "kept", kept)
    assert (back_up(tmp_path / "backup.tar").rows, Repository.objects.count()) == (0, 1)


def test_only_a_whole_backup_replaces_a_file_and_only_an_earlier_backup(backup, tmp_path, monkeypatch):
    def kept():
        raise OSError(28, "No space left on device")

    (tmp_path / "notes").write_text("mine")
    with pytest.raises(PatchmillError, match="not an earlier backup"):
        back_up(tmp_path / "notes")
    earlier = backup.read_bytes()
    monkeypatch.setattr(files, "kept", kept)
    with pytest.raises(PatchmillError, match="No space left"):
        back_up(backup)
    assert backup.read_bytes() == earlier
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.tar", "home", "notes"]
