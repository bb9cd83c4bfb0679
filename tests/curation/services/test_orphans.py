import os
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from curation.models import Chunk, Job, Verification
from curation.services import disk, sites
from curation.services.datasets.sources import keep_upload
from curation.services.verifications import store_log

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True, params=["embedded", "team"])
def _mode(request, settings, tmp_path):
    settings.PATCHMILL_HOME, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"
    if request.param == "team":
        settings.TEAM_MODE = True
        settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "curation.storage.DatabaseStorage"}}


def days_pass(days):
    then = timezone.now() - timedelta(days=days)
    Chunk.objects.update(stored_at=then)
    for path in sites.home().rglob("*"):
        os.utime(path, (then.timestamp(),) * 2)


def test_gc_removes_only_old_logs_that_no_row_names_or_is_about_to():
    named, orphan, reused = map(store_log, (b"named", b"orphan", b"reused"))
    days_pass(2)
    assert disk.collect().removed == [], "the database may be the wrong one"
    Verification.objects.create(log=named)
    assert store_log(b"reused") == reused
    fresh, size = store_log(b"fresh"), default_storage.size(orphan)
    for dry_run in (True, False):
        assert default_storage.exists(orphan)
        collected = disk.collect(dry_run=dry_run)
        assert ([each.kind for each in collected.removed], collected.freed) == (["logs"], size)
    assert list(map(default_storage.exists, (named, orphan, reused, fresh))) == [True, False, True, True]


def test_an_upload_is_kept_for_a_week_or_while_its_job_waits():
    def upload():
        return keep_upload([SimpleUploadedFile("rows.jsonl", b"{}")])

    failed, waiting = upload(), upload()
    Job.objects.create(kind="import", options={"upload": failed}, state="failed")
    Job.objects.create(kind="import", options={"upload": waiting})
    days_pass(8)
    fresh = upload()
    assert [each.kind for each in disk.collect().removed] == ["uploads"]
    kept = [*sites.home().glob("uploads/*/*"), *map(Path, Chunk.objects.values_list("name", flat=True))]
    assert {path.parent.name for path in kept} == {waiting, fresh}
