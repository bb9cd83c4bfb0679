import http.server
import threading
from functools import partial

import pytest

from harness.errors import PatchmillError
from harness.git.locations import locate
from harness.git.mirror import Mirror


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("owner/name", "owner/name"),
        ("https://github.com/owner/name.git", "owner/name"),
        ("git@github.com:owner/name.git", "owner/name"),
        ("https://user:secret@git.example.org/team/name", "https://git.example.org/team/name"),
    ],
)
def test_a_remote_is_named_without_credentials(typed, name):
    assert locate(typed).name == name


def test_a_local_clone_is_named_by_its_origin_or_its_folder_and_never_by_its_path(repo):
    repo.git("remote", "add", "origin", "/somewhere/private")
    assert {locate(form) for form in (f"{repo.path}/", repo.path.as_uri(), f"{repo.path}/.git")} == {
        locate(str(repo.path))
    }
    assert locate(str(repo.path)).name == "shop"
    repo.git("remote", "set-url", "origin", "https://github.com/owner/name")
    assert locate(str(repo.path)).name == "owner/name"


@pytest.mark.parametrize(
    "typed", ["", "/no/such/folder", "--upload-pack=x", "ext::sh -c x", "a\nb", "a/..", "x" * 5000]
)
def test_anything_else_is_refused(typed):
    with pytest.raises(PatchmillError, match="Give"):
        locate(typed)


def test_a_folder_that_is_not_a_repositorys_root_is_refused(repo, tmp_path):
    (repo.path / "sub").mkdir()
    with pytest.raises(PatchmillError, match="inside the repository"):
        locate(str(repo.path / "sub"))
    with pytest.raises(PatchmillError, match="not a git repository"):
        locate(str(tmp_path))


def test_a_repository_without_commits_says_so(repo, tmp_path):
    with pytest.raises(PatchmillError, match="no commit checked out"):
        Mirror(tmp_path / "mirror.git").fetch(str(repo.path))


def test_a_mirror_keeps_commits_that_were_rewritten_away(repo, tmp_path):
    mirror = Mirror(tmp_path / "mirror.git")
    first = repo.commit("One", {"a": "1"})
    mirror.fetch(str(repo.path))
    repo.git("commit", "-q", "--amend", "-m", "Other")
    mirror.fetch(str(repo.path))
    assert (mirror.has(first), mirror.commit("main").subject, mirror.commit("HEAD").subject) == (True, "Other", "Other")


def test_a_repository_is_fetched_from_a_url(repo, tmp_path):
    head = repo.commit("One", {"a": "1"})
    repo.git("update-server-info")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=repo.path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://team:hunter2@127.0.0.1:{server.server_port}"
        mirror = Mirror(tmp_path / "mirror.git")
        mirror.fetch(locate(f"{url}/.git").address)
        with pytest.raises(PatchmillError, match="Cannot fetch") as raised:
            mirror.fetch(f"{url}/absent.git")
        server.shutdown()
    assert (mirror.commit("HEAD").sha, "hunter2" in str(raised.value)) == (head, False)
