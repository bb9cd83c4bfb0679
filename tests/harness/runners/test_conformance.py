"""What every runner must do, with its real toolchain. A runner joins by adding a module to `tests/kits`."""

import pkgutil
from importlib import import_module

import pytest

from harness.environments.overrides import parse_override
from harness.environments.planning import plan
from harness.records import Reason, Status, Verdict
from harness.runners.base import file_of
from harness.runners.registry import RUNNERS
from harness.sources.history import candidate_from
from harness.states import States
from harness.workspace import Workspace
from tests import kits
from tests.lab import store_of
from tests.machine import require

MODULES = [import_module(f"tests.kits.{module.name}") for module in pkgutil.iter_modules(kits.__path__)]
KITS = [kit for module in MODULES for kit in getattr(module, "KITS", ())]
# Gradle is slow to start, and its reports and time-outs go through the same code as Maven's.
# Its statuses are checked with its subprojects, in test_builds.
BUT_GRADLE = [kit for kit in KITS if kit.runner != "gradle"]


def parameters(kits):
    """A kit's tests stay in one process, where they share its environment."""
    return [pytest.param(kit, id=kit.name, marks=pytest.mark.xdist_group(kit.name)) for kit in kits]


@pytest.fixture(params=parameters(KITS))
def kit(request, repo):
    kit = request.param
    for program in kit.programs:
        require(program)
    repo.commit("Open the shop", kit.project, date=kit.date)
    repo.commit("Count the first price", kit.fix, date=kit.date)
    return kit


@pytest.fixture
def run(kit, lab):
    """Runs the whole suite of the repaired project, with a case's files added."""

    def run_case(case, seconds=200):
        patch = lab.repo.patch("HEAD", case.files)
        with store_of(lab.repo, lab.folder) as store:
            states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
            recipe = plan(states, parse_override(kit.override), lab.site.environments)[0]
            built = {each.name: lab.site.environments.get(each, store, states.after) for each in recipe.components}
            return Workspace(lab.site, store, store.apply(states.after, patch), recipe, built).run("after", (), seconds)

    return run_case


def assert_as_expected(found, case):
    assert found.problem is None, found.log.decode()
    assert case.expected
    assert {test: found.status(test).value for test in case.expected} == case.expected, found.log.decode()


def test_every_runner_that_reports_single_tests_is_covered():
    assert {kit.runner for kit in KITS} == RUNNERS.keys() - {"exit-code"}


@pytest.mark.parametrize("kit", parameters(BUT_GRADLE), indirect=True)
def test_every_kind_of_result_has_its_status_and_a_whole_id(kit, run):
    found = run(kit.statuses)
    assert_as_expected(found, kit.statuses)
    assert set(found.results) == {*kit.statuses.expected, kit.old_id, kit.new_id}
    assert {"passed", "failed", "skipped"} <= set(kit.statuses.expected.values())
    assert not all(test.isascii() for test in found.results)


@pytest.mark.parametrize("kit", parameters(BUT_GRADLE), indirect=True)
def test_printed_result_lines_are_not_believed(kit, run):
    found = run(kit.forgery)
    assert not any("phantom" in test.lower() and r.status is Status.PASSED for test, r in found.results.items())
    assert_as_expected(found, kit.forgery)


@pytest.mark.parametrize("kit", parameters(kit for kit in KITS if kit.compile_error), indirect=True)
def test_tests_that_do_not_compile_are_errors_with_the_compilers_words(kit, run):
    found = run(kit.compile_error)
    assert_as_expected(found, kit.compile_error)
    assert all(found.load_error(test) for test in kit.compile_error.expected)


def test_a_test_that_ends_the_process_is_blamed_and_the_others_still_run(kit, run):
    found = run(kit.crash)
    assert_as_expected(found, kit.crash)
    assert found.status(kit.old_id) is found.status(kit.new_id) is Status.PASSED


@pytest.mark.parametrize("kit", parameters(BUT_GRADLE), indirect=True)
def test_a_hang_is_a_time_out_and_no_result(kit, run):
    assert run(kit.hang, seconds=kit.hang_seconds).problem.reason is Reason.TIMEOUT


def test_a_fix_is_verified_scored_and_replayed_in_a_plain_clone(kit, lab):
    found = lab.verify(override=kit.override)
    assert found.reason is None, (found.detail, found.log.decode(), [run.log.decode() for run in found.runs])
    assert (found.evidence.fail_to_pass, found.evidence.pass_to_pass) == ((kit.new_id,), (kit.old_id,))
    candidate = lab.gold.candidate
    assert (candidate.language, found.setup.recipe.components[0].runner) == (kit.language, kit.runner)
    assert file_of(kit.new_id) in kit.fix

    grade = lab.grade(candidate.gold_patch)
    assert grade.verdict is Verdict.RESOLVED
    # Only a command of the recipe's own has no canaries.
    assert ("No canary" in grade.detail) == bool(kit.override)
    assert lab.replays()
