import subprocess
import sys
from types import SimpleNamespace

import pytest

from harness.records import Component, Problem, Reason, Status, TestResult
from harness.runners.base import Report
from harness.runners.registry import RUNNERS
from harness.stages import validation
from harness.stages.portable.program import _results
from harness.stages.scripts import runner_bundle
from harness.stages.shapes import Failure, Point, Result

IDS = [f"a_test.go::Test{number}" for number in range(12)]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_bundle_holds_all_that_its_runner_imports(runner, tmp_path):
    bundle = runner_bundle(Component("any", "1", runner))
    subprocess.run(["bash"], input=bundle.unpack("."), cwd=tmp_path, text=True, check=True)
    code = (
        f"import sys, harness.stages.portable.program, {RUNNERS[runner].__name__}\n"
        "print(*(module.__file__ for name, module in sys.modules.items() if name.startswith('harness')), sep='\\n')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).splitlines()
    assert all(path.startswith(str(tmp_path)) for path in loaded)
    known = {"defusedxml", "pydantic", "pyyaml", "tree-sitter", "tree-sitter-rust"}
    assert {each.partition("==")[0].replace("_", "-") for each in bundle.requirements} <= known


def test_no_pass_is_reported_from_a_run_that_cannot_be_trusted():
    report = Report({"t::a": TestResult(Status.PASSED)}, {}, Problem(Reason.NO_RESULTS, "It lied."))
    answer = _results(report, ["t::a"])
    assert (answer["exit_code"], answer["results"]) == (1, [{"id": "t::a", "outcome": "error", "message": "It lied."}])


def bench(*, made_up="error", failing=((), ()), tracked=("a_test.go",), modified=(), errors=(), later=IDS):
    """`failing` has the ids that fail in each run of the baseline, `later` the second listing."""
    runs, listings = iter(failing), iter([IDS, later])

    def ask(phase, ids=()):
        failed = next(runs) if phase == "baseline" else ()
        outcomes = {each: made_up if each not in IDS else "failed" if each in failed else "passed" for each in ids}
        results = [Result(id=each, outcome=outcome, message="") for each, outcome in outcomes.items()]
        collected = [Point(id=each, path="a_test.go") for each in (ids or next(listings))]
        return SimpleNamespace(exit_code=int(phase == "probe"), errors=errors, collected=collected, results=results)

    workspace = SimpleNamespace(files=tracked, dated_tests=lambda *_: set())
    known = {"component": Component("go", "1", "go-test"), "commit": "c", "timeout": 1, "workspace": workspace}
    return SimpleNamespace(ask=ask, head=lambda: "c", modified=modified, **known)


def test_a_point_passes_in_both_runs():
    assert set(validation.verified_points(bench(failing=(IDS[:1], IDS[1:2])))) == set(IDS[2:])


@pytest.mark.parametrize(
    ("fault", "category"),
    [
        ({"made_up": "passed"}, "dishonest_runner"),
        ({"errors": ["b_test.go cannot be loaded"]}, "collection_error"),
        ({"later": IDS[1:]}, "unstable_collection"),
        ({"tracked": ()}, "untracked_test_path"),
        ({"modified": ["dist/index.js"]}, "dirty_tree"),
        ({"failing": (IDS[:2], IDS[2:4])}, "too_few_passing_tests"),
    ],
)
def test_validation_refuses(fault, category):
    with pytest.raises(Failure) as raised:
        validation.verified_points(bench(**fault))
    assert raised.value.category == category
