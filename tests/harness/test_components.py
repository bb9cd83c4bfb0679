"""Recipes with several components."""

from harness.components import combined
from harness.environments.overrides import parse_override
from harness.records import Component, Reason, Recipe, Run, Status, TestResult
from harness.runners.base import Report
from tests.lab import BUGGY, FIX, OLD_TEST, PROJECT
from tests.repos import under

PASSED, SKIPPED, FAILED = TestResult(Status.PASSED), TestResult(Status.SKIPPED), TestResult(Status.FAILED)
MANIFEST = {"pyproject.toml": '[project]\nname = "part"\nversion = "1"\n'}


def test_a_project_that_does_not_compile_fails_only_its_own_tests():
    java, web = Component("java", "17", "maven"), Component("javascript", "22", "jest", "web")
    tree = {"src/test/java/ATest.java": b"", "web/a.test.js": b""}
    reports = [(web, Report({"web/a.test.js::old": PASSED}, {})), (java, Report({}, {"": "no such symbol"}))]
    whole = combined(Recipe((java, web)), reports, tree)
    run = Run("before", whole.results, whole.load_errors)
    assert run.status("src/test/java/ATest.java::ATest::a") is Status.ERROR
    assert run.status("web/a.test.js::only with the fix") is Status.MISSING


def test_the_inner_project_decides_on_its_tests():
    outer, inner = Component("python", "3.12", "pytest"), Component("python", "3.12", "pytest", "part")
    tree = dict.fromkeys(["test_a.py", "part/test_b.py", "part/test_c.py"], b"")
    own = {"part/test_b.py::b": FAILED, "part/test_c.py::c": PASSED}
    from_outside = Report({"test_a.py::a": PASSED, "part/test_b.py::b": SKIPPED}, {"part/test_c.py": "no module"})
    whole = combined(Recipe((outer, inner)), [(inner, Report(own, {})), (outer, from_outside)], tree)
    assert (whole.results, whole.load_errors) == (own | {"test_a.py::a": PASSED}, {})


def verify_with_a_second_project(lab, override, test=OLD_TEST):
    second = MANIFEST | {"shop.py": BUGGY, "tests/test_old.py": test}
    lab.repo.commit("Open the shop", under("api", MANIFEST | PROJECT) | under("web", second))
    lab.repo.commit("Count the first price", under("api", FIX) | {"web/shop.py": BUGGY + "BROKEN = 1\n"})
    return lab.verify(override=f"[components.web]\n{override}")


def test_a_project_whose_build_the_fix_breaks_is_not_dropped(lab):
    found = verify_with_a_second_project(lab, 'build = ["test -z \\"$(grep BROKEN shop.py)\\""]')
    assert (found.reason, "build steps failed" in found.detail) == (Reason.ENVIRONMENT, True)


def test_a_project_that_never_builds_is_dropped(lab):
    found = verify_with_a_second_project(lab, 'build = ["false"]')
    assert (found.reason, [each.folder for each in found.setup.recipe.components]) == (None, ["api"])


def test_plain_commands_leave_out_a_project_with_no_listed_test(lab):
    found = verify_with_a_second_project(lab, "", test="def test_never():\n    assert False\n")
    assert len(found.setup.recipe.components) == 2
    assert [command.split()[1] for command in lab.test_commands()] == ["api"]


def test_an_override_may_spell_a_folder_as_a_path():
    assert parse_override('[components."./web/"]\nversion = "22"').of("javascript", "web").version == "22"
