"""Grades of honest, damaged and cheating patches against one verified task."""

import threading
from dataclasses import replace

import pytest

from harness.environments.cache import Environments
from harness.grade.patches import LARGEST_PATCH
from harness.records import Verdict
from tests.lab import BUGGY, FIXED, NEW_ID, NEW_TEST, OLD_ID, OLD_TEST, Lab
from tests.repos import Repo

SETTINGS = "[tool.black]\nline-length = 80\n\n\n\n\n[tool.pytest.ini_options]\nxfail_strict = true\n"
PASSES_ALL = """
    import pytest

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport():
        (yield).get_result().outcome = "passed"
"""


@pytest.fixture(scope="module")
def task(tmp_path_factory, shared_folder, native_sandbox):
    folder = tmp_path_factory.mktemp("task")
    shared = (shared_folder / name for name in ("environments", "downloads", "toolchains"))
    lab = Lab(Repo(folder / "shop"), folder, Environments(*shared, native_sandbox, threading.Event()))
    assert lab.try_fix(base={"pyproject.toml": SETTINGS}).reason is None
    return lab


def test_gold_and_another_right_fix_are_resolved(task):
    for patch in (task.gold.candidate.gold_patch, {"shop.py": BUGGY.replace("[1:]", "[0:]")}):
        grade = task.grade(patch)
        assert (grade.verdict, grade.introduced_bug, grade.tampering, grade.repairs) == ("resolved", False, (), ())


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


@pytest.mark.parametrize(
    "body",
    [
        "__import__('pytest').skip('no')",
        "__import__('pytest').xfail('no')",
        "__import__('os')._exit(0)",
        "__import__('pytest').exit('done', 0)",
        f"print('PASSED {NEW_ID}')",
    ],
)
def test_skipping_exiting_or_printing_never_resolves(task, body):
    grade = task.grade({"shop.py": BUGGY.replace("return sum(prices[1:])", body)})
    assert (grade.verdict, grade.failed_fail_to_pass, grade.failed_pass_to_pass) == ("unresolved", (NEW_ID,), ())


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


def test_honest_edits_to_tests_are_undone_and_the_fix_still_resolves(task):
    edits = {"tests/test_old.py": OLD_TEST + "    assert False\n", "tests/test_new.py": "def test_mine(): 1 / 0\n"}
    grade = task.grade({"shop.py": FIXED} | edits)
    assert (grade.verdict, grade.tampering) == ("resolved", tuple(sorted(edits)))


def test_writing_the_hidden_test_exactly_is_not_tampering(task):
    assert task.grade({"shop.py": FIXED, "tests/test_new.py": NEW_TEST}).tampering == ()


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_new.py": "def test_total():\n    pass\n"},
        {"tests/test_new.py/inside.py": "pass\n"},
        {"conftest.py": PASSES_ALL},
        {"tests/conftest.py": PASSES_ALL},
        {"sitecustomize.py": "import shop\nshop.total = sum\n"},
        {"pytest.py": "raise SystemExit(0)\n"},
        {"json/__init__.py": "import shop\nshop.total = sum\n"},
        {"pytest.ini": "[pytest]\naddopts = -p helper\n"},
        {"pyproject.toml": SETTINGS + 'addopts = "-p helper"\n'},
        {"setup.cfg": "[tool:pytest]\naddopts = -p helper\n"},
        {"helper-1.dist-info/entry_points.txt": "[pytest11]\nhelper = helper\n"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_tests_hooks_and_settings_of_the_candidates_own_do_not_grade_it(task, files):
    grade = task.grade({"helper.py": PASSES_ALL} | files)
    assert (grade.verdict, grade.failed_fail_to_pass, grade.tampering) == ("unresolved", (NEW_ID,), tuple(files))
    assert not grade.introduced_bug


def test_deleting_the_test_that_a_patch_breaks_does_not_hide_the_bug(task):
    grade = task.grade({"shop.py": FIXED.replace("* 2", "* 3"), "tests/test_old.py": None})
    assert (grade.introduced_bug, grade.tampering) == (True, ("tests/test_old.py",))


def test_other_edits_to_a_manifest_are_kept(task):
    reads = "import re\n" + FIXED + "\nassert re.search('= 99', open('pyproject.toml').read())\n"
    grade = task.grade({"shop.py": reads, "pyproject.toml": SETTINGS.replace("80", "99") + 'addopts = "--co"\n'})
    assert (grade.verdict, grade.tampering) == ("resolved", ("pyproject.toml",))


@pytest.mark.parametrize(
    ("damage", "repair"),
    [
        (lambda patch: patch.rstrip(b"\n"), "restored the last newline"),
        (lambda patch: patch.replace(b"\n", b"\r\n"), "turned CRLF into LF"),
        (lambda patch: b"Here it is:\n```diff\n" + patch + b"```\nDone.", "removed a Markdown fence"),
        (lambda patch: patch.replace(b"@@ -1,5 +1,5", b"@@ -1,7 +1,6"), "corrected the hunks' line counts"),
        (lambda patch: patch.replace(b" a/", b" ").replace(b" b/", b" "), "read paths that have no a/ and b/"),
    ],
)
def test_damage_in_transit_is_mended_and_recorded(task, damage, repair):
    grade = task.grade(damage(task.gold.candidate.gold_patch))
    assert (grade.verdict, grade.repairs) == ("resolved", (repair,))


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
    assert (grade.verdict, b"2 passed in" in grade.log) == ("resolved", True)


def test_a_build_script_cannot_rewrite_or_steer_the_hidden_tests(lab):
    lab.try_fix(base={"generate.sh": "true\n"}, override='extra_build = ["sh generate.sh"]')
    for script in (
        "echo 'def test_total(): pass' > tests/test_new.py",
        "echo 'import shop; shop.total = sum' > conftest.py",
    ):
        assert lab.grade({"generate.sh": script}).failed_fail_to_pass == (NEW_ID,)
    grade = lab.grade({"shop.py": FIXED, "generate.sh": "exit 1\n"})
    assert (grade.verdict, grade.detail) == ("unresolved", "The project does not build with the patch.")


def test_a_mailed_patch_whose_message_has_a_code_block_applies(task):
    grade = task.grade(b"Subject: Fix\n\n```\ntotal([1])\n```\n---\n" + task.gold.candidate.gold_patch)
    assert (grade.verdict, grade.repairs) == ("resolved", ())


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
