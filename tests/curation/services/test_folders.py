import pytest
from pydantic import ValidationError

from curation.models import Commit, Environment
from curation.services.options import MineOptions, VerifyOptions
from curation.services.progress import Progress
from curation.services.verifying import verify
from harness.errors import PatchmillError
from tests.lab import FIX, NEW_ID, OLD_ID, OLD_TEST, PROJECT
from tests.repos import under

MANIFEST = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'}


@pytest.fixture
def monorepo(repo):
    repo.commit("Start", under("web", PROJECT | MANIFEST) | under("web-api", PROJECT | MANIFEST))
    return repo


def test_each_folder_gets_its_own_commits_and_leaves_the_others_results_alone(monorepo, mined):
    web, api = monorepo.commit("Fix web", under("web", FIX)), monorepo.commit("Fix api", under("web-api", FIX))
    first = mined(paths=["./web/"])
    assert (first[web].fail_to_pass, first[web].pass_to_pass) == ((f"web/{NEW_ID}",), (f"web/{OLD_ID}",))
    assert (first[api].reason, first[api].detail) == ("no_test_change", "It changes no test under web.")
    assert not Commit.objects.filter(sha=api).exists()
    second = mined(paths=["web-api"], retry=True)
    assert (second[web].reason, second[web].id, second[api].outcome) == ("no_test_change", None, "verified")
    assert [(each.outcome, each.stored) for each in mined(last=2).values()] == [("verified", True)] * 2


def test_a_commit_rejected_in_one_folder_is_still_tried_in_another(monorepo, mined):
    idle = {"shop.py": PROJECT["shop.py"] + "# Tidied.\n", "tests/test_more.py": OLD_TEST}
    both = monorepo.commit("Both", under("web", idle) | under("web-api", FIX))
    assert mined(paths=["web"])[both].reason == "no_fail_to_pass"
    assert [each.folder for each in Environment.objects.get().setup.recipe.components] == ["web"]
    assert mined(paths=["web"])[both].stored
    assert mined(paths=["web-api"])[both].fail_to_pass == (f"web-api/{NEW_ID}",)


def test_a_task_says_that_a_project_was_not_run_until_a_new_recipe_runs_it(monorepo, mined):
    both = monorepo.commit("Both", under("web", FIX) | under("web-api", FIX))
    assert "unchecked_project" in mined(paths=["web"])[both].labels
    (widened,) = verify(VerifyOptions(new_recipe=True), Progress())
    assert (widened.fail_to_pass, widened.labels) == ((f"web-api/{NEW_ID}", f"web/{NEW_ID}"), ("part_of_repository",))


def test_a_change_to_the_source_alone_does_not_bring_a_commit_in(monorepo, mined):
    commit = monorepo.commit("Both", {"web/shop.py": "x = 1\n"} | under("web-api", FIX))
    assert mined(paths=["web"])[commit].detail == "It changes no test under web."


@pytest.mark.parametrize("path", ["wbe", "web/shop.py"])
def test_a_folder_that_no_chosen_commit_has_is_refused(monorepo, mined, path):
    with pytest.raises(PatchmillError, match=f"no folder '{path}'"):
        mined(paths=["web", path])


def test_folders_are_normalised_and_stay_in_the_repository():
    assert MineOptions(paths=["./web/", "web", "a//b/../c"]).paths == ("a/c", "web")
    assert MineOptions(paths=["web", "./"]).paths == ()
    for path, fault in {"/srv/web": "absolute", "web/../..": "leaves", "": "not a folder", "a\nb": "not a f"}.items():
        with pytest.raises(ValidationError, match=fault):
            MineOptions(paths=[path])


def test_a_task_is_in_the_language_of_the_folder(repo, mined):
    crate = {"Cargo.toml": "", "src/a.rs": "", "src/b.rs": ""}
    repo.commit("Start", under("web", PROJECT | MANIFEST) | under("core", crate))
    rust = {"src/a.rs": "fn a() {}\n", "src/b.rs": "fn b() {}\n", "tests/a.rs": "#[test]\nfn a() {}\n"}
    both = repo.commit("Both", under("web", FIX) | under("core", rust))
    assert mined(paths=["web"])[both].id.startswith("patchbench-python-")
