"""What one machine of a team has read, another can use. They take turns in this process, each with its own home."""

from unittest.mock import Mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError

from curation.services import jobs, sharing, sites
from curation.services.datasets import sources
from curation.services.options import MineOptions, VerifyOptions
from curation.services.repositories import add_repository
from tests.curation.views import seeds


@pytest.fixture
def be(db, settings, tmp_path):
    settings.TEAM_MODE = True
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "curation.storage.DatabaseStorage"}}

    def machine(name):
        settings.PATCHMILL_HOME = tmp_path / name
        settings.PATCHMILL_HOME.mkdir(exist_ok=True)

    machine("server")
    return machine


def test_a_branch_can_take_the_place_of_a_deleted_one_whose_commits_are_kept(be, repo):
    repo.commit("Start")
    repo.git("switch", "-q", "-c", "fix")
    dropped = repo.commit("Only on the branch", {"a": "b"})
    repo.git("switch", "-q", "main")
    repository = add_repository(str(repo.path))
    for old, new in (("fix", "fix/one"), ("fix/one", "fix")):
        be("server")
        sites.fetched(repository)
        be("worker")
        sites.mirror_of(repository.location)
        repo.git("branch", "-q", "-D", old)
        repo.git("branch", new)
        be("server")
        refs = sites.fetched(repository).refs()
        assert {"refs/patchmill/head", f"refs/remotes/source/{new}"} <= set(refs)
        be("worker")
        assert sites.mirror_of(repository.location).refs() == refs
    be("newcomer")
    assert sites.holds(repository, dropped)


def test_a_fetch_that_was_cut_off_from_the_database_is_shared_when_it_is_first_used(be, repo, monkeypatch):
    commit = repo.commit("Start")
    repository = add_repository(str(repo.path))
    with monkeypatch.context() as broken:
        broken.setattr(sharing, "share", Mock(side_effect=OperationalError))
        with pytest.raises(OperationalError):
            sites.fetched(repository)
    be("worker")
    assert not sites.holds(repository, commit)
    be("server")
    sites.mirror_holding(repository.name, commit, {}, repository)
    be("worker")
    assert sites.holds(repository, commit)


def test_the_clone_that_an_import_named_is_read_when_its_verification_is_queued(be, repo):
    commit = repo.commit("Start")
    here, gone = seeds.repository(location=str(repo.path)), seeds.repository("other", str(repo.path.parent))
    for repository in (gone, here):
        seeds.task(repository, verified=False, untried=True)
    jobs.submit_verify(VerifyOptions(), None)
    be("worker")
    assert sites.holds(here, commit)


def test_a_job_on_a_folder_that_has_gone_says_so(be, repo):
    repo.commit("Start")
    repository = add_repository(str(repo.path))
    assert jobs.submit_mine(repository, MineOptions(last=1), None).remarks == ""
    repo.path.rename(repo.path.with_name("gone"))
    assert "older copy" in jobs.submit_mine(repository, MineOptions(last=2), None).remarks


def test_an_upload_is_kept_only_in_the_database(be):
    name = sources.keep_upload([SimpleUploadedFile("rows.jsonl", b"{}\n")])
    assert not list((sites.home() / "uploads").iterdir())
    be("worker")
    sharing.bring(folder := sites.home() / "uploads" / name)
    assert (folder / "rows.jsonl").read_bytes() == b"{}\n"
