"""From a commit to a candidate: nothing is lost, whatever the commit holds."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import diffs
from harness.records import Reason
from harness.sources.history import MOST_LINES, Unsuitable, candidate_from, change_hash
from harness.states import States
from tests.lab import FIX, FIXED, NEW_TEST, PROJECT, store_of
from tests.repos import Repo

PYPROJECT = """\
[project]
name = "shop"
dependencies = [
  "six",
]
keywords = []
authors = []
classifiers = []
maintainers = []

[project.optional-dependencies]
test = [
  "pytest",
]
"""


def mined(repo):
    """The head commit's candidate, checked to be the whole commit in either order of its patches."""
    with store_of(repo, repo.path.parent) as store:
        candidate = candidate_from(store, store.mirror.commit("HEAD"))
        for patches in ((candidate.test_patch, candidate.gold_patch), (candidate.gold_patch, candidate.test_patch)):
            whole = store.apply(store.apply(candidate.base_commit, patches[0].decode().encode()), patches[1])
            assert store.changes(whole, candidate.commit) == []
    return candidate


def paths(patch):
    return {file.path for file in diffs.parse(patch)}


def refusal(repo):
    with pytest.raises(Unsuitable) as raised:
        mined(repo)
    return raised.value


def test_files_go_to_the_side_that_they_belong_to(repo):
    tests = ["conftest.py", "tests/data/in.json", "pkg/__snapshots__/a.ambr", "pkg/test_in.py", "fixtures/a.csv"]
    tests += ["tox.ini", "requirements-test.txt", "pkg/test/test_a.py", "pkg/test/helpers.py"]
    fix = ["pyproject.toml", "CHANGES.md", "pkg/latest.py", "pkg/testing.py", "pkg/contest/a.py", "app/fixtures/a.json"]
    tests += ["testing/util.py", "t/unit/data.json", "pkg/testing/test_b.py"]
    fix += ["web/test/client.py", "requirements.txt", "app/ab_test.py", "app/tests.py"]
    repo.commit("Start", PROJECT | {"app/__init__.py": ""})
    repo.commit("Fix", FIX | {path: f"# {path}\n" for path in tests + fix})
    candidate = mined(repo)
    assert paths(candidate.test_patch) == {*tests, "tests/test_new.py"}
    assert paths(candidate.gold_patch) == {*fix, "shop.py"}


def test_binary_files_renames_deletions_modes_links_and_odd_bytes_are_kept(repo):
    moved = "".join(f"line_{number} = {number}\n" for number in range(30))
    base = {"old name.py": moved, "gone.py": "x = 1\n", "run.sh": "true\n", "tests/moves_out.py": moved + "y = 2\n"}
    repo.commit(
        "Start", PROJECT | base | {"dos.py": b"a = 1\r\nb = 2\r\n", "latin.py": b"# caf\xe9\n", "was_file": "1"}
    )
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "tests/link").symlink_to("../shop.py")
    changes = {"old name.py": None, 'new "näme".py': moved, "gone.py": None, "was_file": None, "was_file/now.py": "2"}
    changes |= {"tests/moves_out.py": None, "moved_in.py": moved + "y = 2\n", "tests/logo.png": os.urandom(300) + b"\0"}
    repo.commit("Fix", FIX | changes | {"dos.py": b"a = 1\r\nb = 3", "latin.py": b"# th\xe9\n"})
    candidate = mined(repo)
    assert b"+b = 3\n\\ No newline at end of file" in candidate.gold_patch
    assert b"-b = 2\r\n" in candidate.gold_patch
    assert b"new mode 100755" in candidate.gold_patch
    assert b"GIT binary patch" in candidate.test_patch


NAMES = st.sampled_from(["a.py", "a b.py", "é.py", "d/x", "tests/t x.bin", "tests/test_é.py", "pyproject.toml"])
CONTENTS = st.binary(max_size=30) | st.lists(st.sampled_from([b"a\n", b"b\r\n", b"--- a\n", b"\xe9", b"c"])).map(
    b"".join
)


@settings(max_examples=25)
@given(st.dictionaries(NAMES, CONTENTS), st.dictionaries(NAMES, CONTENTS))
def test_the_two_patches_are_always_the_whole_commit(before, after):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder, "repo"))
        repo.commit("Start", PROJECT | before)
        repo.commit("Fix", FIX | dict.fromkeys(before) | after)
        assert "shop.py" in paths(mined(repo).gold_patch)


def test_a_manifests_test_hunks_go_with_the_tests(repo):
    repo.commit("Start", PROJECT | {"pyproject.toml": PYPROJECT})
    edited = PYPROJECT.replace('"six",', '"six",\n  "idna",').replace('"pytest",', '"pytest",\n  "mock",')
    repo.commit("Fix", FIX | {"pyproject.toml": edited})
    candidate = mined(repo)
    assert (b'+  "mock"' in candidate.test_patch, b"idna" in candidate.test_patch) == (True, False)
    assert (b'+  "idna"' in candidate.gold_patch, b"mock" in candidate.gold_patch) == (True, False)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pyproject.toml", PYPROJECT, PYPROJECT + '\n[tool.pytest.ini_options]\naddopts = "-q"\n'),
        ("setup.cfg", "[metadata]\nname = a\n", "[metadata]\nname = a\n[options.extras_require]\ntests = mock\n"),
        ("setup.py", "setup(name='a')\n", "setup(name='a', tests_require=['mock'])\n"),
    ],
)
def test_a_manifest_that_changes_only_for_the_tests_is_not_a_source_change(repo, path, old, new):
    repo.commit("Start", PROJECT | {path: old})
    repo.commit("Test", {path: new, "tests/test_new.py": NEW_TEST})
    assert refusal(repo).reason is Reason.NO_SOURCE_CHANGE


def test_a_merge_is_taken_against_its_first_parent_and_speaks_for_its_commits(repo):
    repo.commit("Start", PROJECT)
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit("Count the first price", {"shop.py": FIXED})
    repo.commit("Cover the total", {"tests/test_new.py": NEW_TEST})
    repo.git("checkout", "-q", "main")
    base = repo.commit("Unrelated", {"other.py": "x = 1\n"})
    repo.git("merge", "--no-ff", "-m", "Merge branch 'topic'", "topic")
    candidate = mined(repo)
    assert (candidate.base_commit, paths(candidate.gold_patch)) == (base, {"shop.py"})
    assert candidate.statement == "Count the first price\n\nCover the total"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"shop.py": FIXED}, Reason.NO_TEST_CHANGE),
        ({"shop.py": FIXED, "tox.ini": "[tox]\n"}, Reason.NO_TEST_CHANGE),
        ({}, Reason.NO_TEST_CHANGE),
        ({"shop.py": FIXED, "tests/test_old.py": None}, Reason.NO_TEST_CHANGE),
        ({"tests/test_new.py": NEW_TEST, "README.md": "Hi", "docs/conf.py": "x = 1"}, Reason.NO_SOURCE_CHANGE),
        (FIX | {"table.py": "x = 1\n" * MOST_LINES}, Reason.TOO_LARGE),
        (FIX | {os.fsdecode(b"caf\xe9.py"): "x = 1\n"}, Reason.UNSUPPORTED),
        ({"main.rb": "1", "test/main_test.rb": "1"}, Reason.UNSUPPORTED),
    ],
)
def test_an_unsuitable_commit_gets_a_named_reason(repo, files, reason):
    repo.commit("Start", PROJECT)
    repo.commit("Change", files)
    assert refusal(repo).reason is reason


def test_a_submodule_change_is_unsupported_by_name(repo):
    first = repo.commit("Start", PROJECT)
    repo.write(FIX)
    repo.git("add", "-A")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{first},vendor/lib")
    repo.git("commit", "-q", "-m", "Fix")
    assert (refusal(repo).reason, "submodule vendor/lib" in refusal(repo).detail) == (Reason.UNSUPPORTED, True)


def test_the_edge_of_a_shallow_clone_has_no_parent_until_it_is_deepened(repo, tmp_path):
    repo.commit("Start", PROJECT)
    assert "first commit" in refusal(repo).detail
    repo.commit("Fix", FIX)
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), str(tmp_path / "other/shallow"))
    shallow = Repo(tmp_path / "other/shallow")
    assert (refusal(shallow).reason, "--unshallow" in refusal(shallow).detail) == (Reason.NO_PARENT, True)
    shallow.git("fetch", "-q", "--unshallow")
    assert mined(shallow).statement == "Fix"


def test_a_cherry_pick_has_the_same_change_hash_and_another_fix_does_not(repo):
    def hashed(fix):
        repo.commit("Reset", {"shop.py": "# moved\n" * len(hashes) + PROJECT["shop.py"], "tests/test_new.py": ""})
        repo.commit("Fix", {"tests/test_new.py": NEW_TEST, "shop.py": "# moved\n" * len(hashes) + fix})
        with store_of(repo, repo.path.parent) as store:
            return change_hash(States(store, mined(repo)))

    hashes = []
    for fix in (FIXED, FIXED, FIXED.replace("(prices)\n", "(prices[:])\n")):
        hashes.append(hashed(fix))
    assert hashes[0] == hashes[1] != hashes[2]
