"""Grades of patches against one verified task. Cheats have a suite of their own."""

import threading
from dataclasses import replace

import pytest

from harness.environments.cache import Environments
from harness.grade.patches import LARGEST_PATCH
from harness.records import Verdict
from tests.lab import BUGGY, FIXED, NEW_ID, NEW_TEST, OLD_ID, OLD_TEST, Lab
from tests.repos import Repo

SETTINGS = "[tool.black]\nline-length = 80\n\n\n\n\n[tool.pytest.ini_options]\nxfail_strict = true\n"


@pytest.fixture(scope="module")
def task(tmp_path_factory, shared_folder, native_sandbox):
    folder = tmp_path_factory.mktemp("task")
    shared = (shared_folder / name for name in ("environments", "downloads", "toolchains"))
    lab = Lab(Repo(folder / "shop"), folder, Environments(*shared, native_sandbox, threading.Event()))
    assert lab.try_fix(base={"pyproject.toml": SETTINGS}).reason is None
    return lab


@pytest.mark.parametrize("patch", [b"", b" \n"])
def test_an_empty_patch_is_its_own_verdict(task, patch):
    assert task.grade(patch).verdict is Verdict.EMPTY_PATCH


def test_a_patch_that_fixes_nothing_is_unresolved(task):
    grade = task.grade({"shop.py": BUGGY + "# looked at\n"})
    assert (grade.verdict, grade.failed_fail_to_pass, grade.introduced_bug) == ("unresolved", (NEW_ID,), False)


def test_a_fix_that_breaks_another_test_introduced_a_bug(task):
    grade = task.grade({"shop.py": FIXED.replace("* 2", "* 3")})
    assert (grade.verdict, grade.introduced_bug) == ("unresolved", True)
    assert (grade.failed_fail_to_pass, grade.failed_pass_to_pass) == ((), (OLD_ID,))


def test_tests_that_never_ran_have_not_passed(task):
    grade = task.grade({"shop.py": "import os\nos._exit(0)\n"})
    assert (grade.verdict, grade.failed_fail_to_pass, grade.failed_pass_to_pass) == ("unresolved", (NEW_ID,), (OLD_ID,))


def test_a_task_without_fail_to_pass_tests_resolves_nothing(task):
    hollow = Lab(task.repo, task.folder, task.site.environments)
    hollow.gold = replace(task.gold, evidence=replace(task.gold.evidence, fail_to_pass=()))
    assert hollow.grade({"shop.py": FIXED}).verdict is Verdict.ERROR


def test_a_patch_that_hangs_is_a_time_out(task):
    grade = task.grade({"shop.py": BUGGY.replace("return sum(prices[1:])", "while True: pass")}, timeout=4)
    assert (grade.verdict, grade.introduced_bug) == (Verdict.TIMEOUT, False)


def test_writing_the_hidden_test_exactly_is_not_tampering(task):
    assert task.grade({"shop.py": FIXED, "tests/test_new.py": NEW_TEST}).tampering == ()


def test_a_folder_in_the_place_of_a_hidden_test_is_removed(task):
    grade = task.grade({"shop.py": FIXED, "tests/test_new.py/inside.py": "pass\n"})
    assert (grade.verdict, grade.tampering) == ("resolved", ("tests/test_new.py/inside.py",))


def test_deleting_the_test_that_a_patch_breaks_does_not_hide_the_bug(task):
    grade = task.grade({"shop.py": FIXED.replace("* 2", "* 3"), "tests/test_old.py": None})
    assert (grade.introduced_bug, grade.tampering) == (True, ("tests/test_old.py",))


def test_other_edits_to_a_manifest_are_kept(task):
    reads = "import re\n" + FIXED + "\nassert re.search('= 99', open('pyproject.toml').read())\n"
    grade = task.grade({"shop.py": reads, "pyproject.toml": SETTINGS.replace("80", "99") + 'addopts = "--co"\n'})
    assert (grade.verdict, grade.tampering) == ("resolved", ("pyproject.toml",))


def test_damage_in_transit_is_mended_and_recorded(task):
    grade = task.grade(b"Here it is:\r\n```diff\r\n%b```" % task.gold.candidate.gold_patch.replace(b"\n", b"\r\n"))
    assert (grade.verdict, grade.repairs) == ("resolved", ("removed a Markdown fence", "turned CRLF into LF"))


@pytest.mark.parametrize(
    "rest",
    [
        b"diff --git a/logo.png b/logo.png\nnew file mode 100644\nindex 0000000..1234567\n"
        b"Binary files /dev/null and b/logo.png differ\n",
        b"--- a/tests/test_old.py\n+++ b/tests/test_old.py\n@@ -1 +1 @@\n-not there\n+anything\n",
        b"--- /dev/null\n+++ b/../outside.py\n@@ -0,0 +1 @@\n+pass\n",
    ],
)
def test_a_patch_applies_whole_or_not_at_all(task, rest):
    assert task.grade(task.gold.candidate.gold_patch + rest).verdict is Verdict.PATCH_FAILED


def test_an_oversized_patch_is_refused_with_the_limit(task):
    grade = task.grade(b"+" * (LARGEST_PATCH + 1))
    assert (grade.verdict, "the limit is 10 MiB" in grade.detail) == (Verdict.PATCH_FAILED, True)


def test_a_dragged_down_test_shows_a_bug_only_if_it_ran(lab):
    adds_tax = FIXED + "\n\ndef tax(price):\n    return 0\n"
    lab.try_fix(fix={"shop.py": adds_tax, "tests/test_old.py": "from shop import tax\n" + OLD_TEST})
    assert lab.gold.evidence.dragged_down == (OLD_ID,)
    still_cannot_load, breaks = lab.grade({"shop.py": FIXED}), lab.grade({"shop.py": adds_tax.replace("* 2", "* 3")})
    assert (still_cannot_load.verdict, still_cannot_load.introduced_bug) == ("unresolved", False)
    assert (breaks.verdict, breaks.introduced_bug) == ("unresolved", True)


def test_renamed_deleted_and_new_tests_are_each_restored(lab):
    gone = "def test_gone():\n    assert False\n"
    lab.try_fix(
        base={"tests/test_gone.py": gone},
        fix={"tests/test_old.py": None, "tests/test_new name.py": OLD_TEST, "tests/test_gone.py": None},
    )
    grade = lab.grade({"shop.py": FIXED, "tests/test_old.py": "syntax error", "tests/test_gone.py": gone + "# x\n"})
    assert (grade.verdict, b"test_gone" in grade.log, b"test_old" in grade.log) == ("resolved", False, False)


def test_a_build_script_cannot_rewrite_or_steer_the_hidden_tests(lab):
    lab.try_fix(base={"generate.sh": "true\n"}, override='extra_build = ["sh generate.sh"]')
    for script in (
        "echo 'def test_total(): pass' > tests/test_new.py",
        "echo 'import shop; shop.total = sum' > conftest.py",
    ):
        assert lab.grade({"generate.sh": script}).failed_fail_to_pass == (NEW_ID,)
    grade = lab.grade({"shop.py": FIXED, "generate.sh": "exit 1\n"})
    assert (grade.verdict, grade.detail) == ("unresolved", "The project does not build with the patch.")
    assert {test: result.status for test, result in grade.failures.items()} == {NEW_ID: "error", OLD_ID: "error"}


def test_a_file_that_cannot_be_written_fails_the_patch(task):
    patch = b"--- /dev/null\n+++ b/%s\n@@ -0,0 +1 @@\n+pass\n" % (b"x" * 300)
    assert task.grade(patch).verdict is Verdict.PATCH_FAILED


def test_a_change_of_mode_can_be_the_fix(lab):
    lab.repo.commit("Start", {"run.sh": "true\n"})
    (lab.repo.path / "run.sh").chmod(0o755)
    lab.repo.commit(
        "Fix", {"test_run.py": "import os\n\ndef test_runs():\n    assert os.stat('run.sh').st_mode & 0o100\n"}
    )
    assert lab.verify().reason is None
    assert lab.grade(lab.gold.candidate.gold_patch).verdict == "resolved"
    assert lab.grade({"run.sh": "exit 0\n"}).verdict == "unresolved"
