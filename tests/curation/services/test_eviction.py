import json
from types import SimpleNamespace

import pytest

from curation.models import Commit, Environment
from curation.services import disk, environments, sites
from curation.services.options import RunOptions, VerifyOptions
from curation.services.progress import Progress
from curation.services.repositories import add_repository, set_override
from curation.services.scoring import score
from curation.services.verifying import verify
from harness.errors import DiskError
from harness.git import store
from harness.git.process import GitError
from harness.workspace import Workspace
from tests.lab import FIX, FIXED, PROJECT

pytestmark = pytest.mark.own_environments


@pytest.fixture(autouse=True)
def fix(repo, settings, tmp_path):
    settings.PATCHMILL_HOME = tmp_path
    repo.commit("Start", PROJECT)
    return repo.commit("Fix", FIX)


def state():
    (only,) = environments.listed(Environment.objects.all())
    return only.state


def test_an_evicted_environment_is_built_again_to_verify_and_to_score(repo, mined, fix, tmp_path):
    task_id = mined()[fix].id
    (before,) = environments.listed(Environment.objects.all())
    assert (before.state, before.task_count, before.size > 1 << 20) == ("on_disk", 1, True)
    assert disk.evict(before.row).removed[0].component == "python:."
    assert state() == "evicted"
    assert ([each.outcome for each in verify(VerifyOptions(), Progress())], state()) == (["verified"], "on_disk")

    assert disk.collect(everything=True).used < 1 << 20
    predictions = tmp_path / "predictions.jsonl"
    patch = repo.patch("main~1", {"shop.py": FIXED}).decode()
    predictions.write_text(json.dumps({"instance_id": task_id, "model_patch": patch}))
    assert [each.grade.verdict for each in score(predictions, RunOptions(), Progress())] == ["resolved"]
    assert state() == "on_disk"


def test_the_quota_is_kept_around_builds_but_never_at_a_running_job_s_expense(mined, fix, monkeypatch):
    stale = sites.disk().environments / "other/stale"
    stale.mkdir(parents=True)
    (stale / "ready").touch()
    spared, run = [], Workspace.run

    def run_after_gc(*arguments, **options):
        spared.append((stale.exists(), sites.disk().collect(0)[0].in_use))
        return run(*arguments, **options)

    monkeypatch.setenv("PATCHMILL_DISK_QUOTA", "1K")
    monkeypatch.setattr(Workspace, "run", run_after_gc)
    assert (mined()[fix].outcome, set(spared)) == ("verified", {(False, 1)})
    assert [each.kind for each in disk.collect().removed] == ["environment"]


@pytest.mark.parametrize("fills_during_install", [False, True])
def test_a_full_disk_ends_the_job_and_is_no_verdict(repo, mined, fix, monkeypatch, fills_during_install):
    def usage(_):
        roomy = fills_during_install and not any(sites.disk().downloads.glob("*/full"))
        return SimpleNamespace(free=1 << 40 if roomy else 1 << 20)

    set_override(add_repository(str(repo.path)), """install = ['touch "$PATCHMILL_CACHE/full"; false']""")
    monkeypatch.setattr("shutil.disk_usage", usage)
    with pytest.raises(DiskError, match=r"Only 1 MiB of disk is free.*patchmill gc"):
        mined()
    assert not Commit.objects.filter(sha=fix).exists()
    assert not any(sites.disk().environments.glob("*/*/files"))


@pytest.mark.parametrize("victim", ["tests", "git"])
def test_what_fails_on_a_disk_that_has_just_filled_is_no_verdict(repo, mined, fix, monkeypatch, victim):
    def fill():
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))

    def run(*arguments, real=Workspace.run, **options):
        fill()
        return real(*arguments, **options)

    def git(*arguments, real=store.git, **options):
        if arguments[0] == "apply":
            fill()
            raise GitError("unable to create backing store for newly created file")
        return real(*arguments, **options)

    monkeypatch.setattr(*((Workspace, "run", run) if victim == "tests" else (store, "git", git)))
    with pytest.raises(DiskError, match="The disk is full"):
        mined()
    assert not Commit.objects.filter(sha=fix).exists()
