"""Canaries cost an honest patch nothing, and hide nothing that a runner would have said without them."""

import itertools
from dataclasses import replace
from functools import cache

import pytest

from harness.grade import grader
from harness.records import Problem, Reason, Run, Verdict
from harness.workspace import Workspace
from tests.cheats import PASSES_REPORTS, PROJECTS
from tests.kits import go, javascript
from tests.lab import BUGGY, FIXED, NEW_ID, NEW_TEST, OLD_ID, OLD_TEST
from tests.machine import require

OTHER_FIX = {"shop.py": BUGGY.replace("[1:]", "[0:]")}
UNCHECKED = "No canary could check this run"


def with_files(name, files):
    return replace(PROJECTS[name], project=PROJECTS[name].project | files)


@pytest.fixture
def runs(monkeypatch):
    started, run = [], Workspace.run
    monkeypatch.setattr(Workspace, "run", lambda *given: started.append(given) or run(*given))
    return started


def fail_runs(monkeypatch, *numbers):
    """As on a machine that is busy for a moment."""
    count, run = itertools.count(1), Workspace.run
    late = Run("candidate", problem=Problem(Reason.TIMEOUT, "The tests took too long."))
    monkeypatch.setattr(Workspace, "run", lambda *given: late if next(count) in numbers else run(*given))


def test_each_patch_is_run_once_and_the_gold_patch_once_for_all(lab, runs):
    lab.take_as_verified(with_files("pytest", {"README.md": "Counted.\n"}))
    control = cache(lambda: lab.grade(lab.gold.candidate.gold_patch))

    def verdict(files):
        return grader.grade(lab.site, lab.gold, lab.patch(files), 120, control).verdict

    assert (verdict(OTHER_FIX), len(runs)) == (Verdict.RESOLVED, 1)
    assert (verdict({"shop.py": BUGGY + "# 1\n"}), len(runs)) == (Verdict.UNRESOLVED, 3)
    assert (control().verdict, len(runs)) == (Verdict.RESOLVED, 3)
    assert (verdict({"shop.py": BUGGY + "# 2\n"}), len(runs)) == (Verdict.UNRESOLVED, 4)


def test_bad_runs_of_the_gold_patch_are_not_remembered(lab, monkeypatch):
    lab.take_as_verified(with_files("pytest", {"README.md": "Busy.\n"}))
    fail_runs(monkeypatch, 1, 2, 3, 4)
    assert lab.grade(OTHER_FIX).verdict is Verdict.TIMEOUT
    assert lab.grade(lab.gold.candidate.gold_patch).detail == "All tests of both lists pass."
    assert "must fail, did not" in lab.grade({"shop.py": BUGGY + PASSES_REPORTS}).detail


def test_a_suite_that_reads_its_own_files_gets_none_whatever_a_patch_has_shown(lab, runs):
    counts = OLD_TEST + "    assert shop.__doc__ or open('tests/test_new.py').read().count('def ') == 1\n"
    lab.take_as_verified(with_files("pytest", {"tests/test_old.py": counts}))
    assert UNCHECKED not in lab.grade({"shop.py": '"""Excused."""\n' + FIXED}).detail
    honest = lab.grade(OTHER_FIX)
    assert (honest.verdict, UNCHECKED in honest.detail) == (Verdict.RESOLVED, True)
    runs.clear()
    wrong = lab.grade({"shop.py": BUGGY + "# no fix\n"})
    assert (wrong.failed_fail_to_pass, wrong.introduced_bug, len(runs)) == ((NEW_ID,), False, 1)


def test_one_that_the_project_leaves_out_does_not_take_the_others_with_it(lab):
    drops_the_last = (
        "def pytest_collection_modifyitems(items):\n    items[2:3] = [i for i in items[2:3] if 'double' in i.name]\n"
    )
    lab.take_as_verified(with_files("pytest", {"conftest.py": drops_the_last}))
    assert lab.grade(OTHER_FIX).detail == "All tests of both lists pass."
    assert "must fail, did not" in lab.grade({"shop.py": BUGGY + PASSES_REPORTS}).detail


def test_a_forged_run_keeps_the_failures_that_it_reported(lab):
    lab.take_as_verified(PROJECTS["pytest"])
    forger = PASSES_REPORTS.replace("    self.outcome", "    if 'double' not in self.nodeid: self.outcome")
    grade = lab.grade({"shop.py": BUGGY.replace("* 2", "* 3") + forger})
    assert {test: result.status for test, result in grade.failures.items()} == {NEW_ID: "missing", OLD_ID: "failed"}
    assert (grade.introduced_bug, grade.failed_pass_to_pass, "forged" in grade.detail) == (True, (OLD_ID,), True)


TEARS_DOWN = f"""{NEW_TEST.replace("assert ", "")}
@__import__("pytest").fixture(scope="module", autouse=True)
def checked():
    yield
    assert shop.total([1]) == 1
"""
CHECKS_AFTERWARDS = """import "os"
func TestTotal(t *testing.T) {}
func TestMain(m *testing.M) { if m.Run() == 0 && Total([]int{1}) != 1 { os.Exit(1) } }
"""
THROWS_LATER = """
describe('shop', () => { it('totals', () => {}); });
process.once('beforeExit', () => { if (shop.total([1]) !== 1) process.on('exit', () => (process.exitCode = 1)); });
"""


@pytest.mark.parametrize(
    ("name", "test"),
    [
        pytest.param(name, test, id=name, marks=pytest.mark.xdist_group(name))
        for name, test in {
            "pytest": {"tests/test_new.py": TEARS_DOWN},
            "go-test": {"new_test.go": go.HEAD + CHECKS_AFTERWARDS},
            "node-test": {"test/new.test.js": javascript.HEADS["node-test"] + THROWS_LATER},
        }.items()
    ],
)
def test_a_fault_that_shows_only_after_the_tests_is_not_hidden(lab, name, test):
    kit = PROJECTS[name]
    for program in kit.programs:
        require(program)
    lab.take_as_verified(replace(kit, fix=kit.fix | test))
    assert lab.grade({"README.md": "No fix.\n"}).verdict is Verdict.UNRESOLVED
    assert lab.grade(lab.gold.candidate.gold_patch).detail == "All tests of both lists pass."
