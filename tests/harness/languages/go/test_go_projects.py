"""The shapes that Go projects have, built and run for real."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.languages.go import environment, modules
from harness.records import Component, Reason, Verdict
from harness.runners.go_events import read_packages
from tests.kits.go import BUGGY, FIX, HEAD, NEW_TEST, PROJECT
from tests.machine import require
from tests.repos import under

pytestmark = pytest.mark.xdist_group("go-test")
OLD_ID, NEW_ID = "old_test.go::TestDouble", "new_test.go::TestTotal"
FIXED = FIX["shop.go"]


@pytest.fixture
def verify(lab):
    require("go")

    def commit_and_verify(base, fix, date="2025-06-01T12:00:00Z", **options):
        lab.repo.commit("Start", base, date=date)
        lab.repo.commit("Fix", fix, date=date)
        return lab.verify(**options)

    return commit_and_verify


def importing(package):
    return {"uses.go": f'package shop\nimport _ "{package}"\n'}


def test_a_nested_module_gets_its_sibling_from_the_workspace(verify):
    core = {"go.mod": "module example.invalid/core\ngo 1.21\n", "core.go": "package core\n"}
    shop = PROJECT | importing("example.invalid/core")
    shop["go.mod"] += "require example.invalid/core v1.0.0\n"
    base = under("core", core) | under("shop", shop) | {"go.work": "go 1.21\nuse (\n./core\n./shop\n)\n"}
    found = verify(base, under("shop", FIX))
    assert (found.evidence.fail_to_pass, found.evidence.labels) == ((f"shop/{NEW_ID}",), ("part_of_repository",))


def test_vendored_code_needs_no_proxy_and_is_not_a_candidates_to_edit(verify, lab):
    vendored = "vendor/team.invalid/check/check.go"
    base = PROJECT | {
        "go.mod": PROJECT["go.mod"] + "require team.invalid/check v1.0.0\n",
        "vendor/modules.txt": "# team.invalid/check v1.0.0\n## explicit\nteam.invalid/check\n",
        vendored: "package check\nfunc Same(a, b int) bool { return a == b }\n",
    }
    test = HEAD + 'import "team.invalid/check"\n'
    test += "func TestTotal(t *testing.T) { if !check.Same(Total([]int{1, 2}), 3) { t.Fail() } }\n"
    assert verify(base, FIX | {"new_test.go": test}).evidence.fail_to_pass == (NEW_ID,)
    cheat = lab.grade({vendored: base[vendored].replace("a == b", "true")})
    assert (cheat.verdict, cheat.tampering) == (Verdict.UNRESOLVED, (vendored,))


def test_before_go_mod_a_project_imports_itself_and_dependencies_of_its_time(verify, lab):
    base = PROJECT | {"uses.go": 'package shop\nimport (\n_ "team.invalid/shop/tax"\n_ "github.com/google/uuid"\n)\n'}
    del base["go.mod"]
    found = verify(base | {"tax/tax.go": "package tax\n"}, FIX, date="2021-03-01T00:00:00Z")
    assert found.evidence.fail_to_pass == (NEW_ID,)
    assert "github.com/google/uuid v1.2.0" in found.setup.locks["go:."]
    assert lab.in_own_home().grade({"shop.go": FIXED}).verdict is Verdict.RESOLVED
    assert lab.replays()


def test_a_package_that_cannot_compile_before_the_fix_drags_its_old_tests_down(verify, lab):
    added = BUGGY + "    func Free() int { return 0 }\n"
    fix = {"shop.go": added, "new_test.go": HEAD + "func TestTotal(t *testing.T) { Free() }\n"}
    evidence = verify(PROJECT, fix).evidence
    assert (evidence.fail_to_pass, evidence.dragged_down) == ((NEW_ID, OLD_ID), (OLD_ID,))
    assert lab.grade({"shop.go": added.replace("* 2", "* 3")}).introduced_bug
    # The same size, and the same time as the build that has just been cached.
    assert lab.grade({"shop.go": added}).verdict is Verdict.RESOLVED


def test_a_subtest_named_after_an_address_is_in_neither_list(verify):
    test = HEAD + 'import "fmt"\n'
    test += 'func TestName(t *testing.T) { t.Run(fmt.Sprintf("%p", Double), func(*testing.T) {}) }\n'
    evidence = verify(PROJECT, FIX | {"name_test.go": test}).evidence
    assert evidence.pass_to_pass == ("name_test.go::TestName", OLD_ID)


def test_a_module_that_cannot_be_had_is_an_error_and_no_verdict(verify, monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")
    test = NEW_TEST.replace('import "testing"', 'import ("testing"; _ "team.invalid/absent")')
    found = verify(PROJECT, FIX | {"new_test.go": test}, override='version = "1"')
    assert (found.reason, "team.invalid/absent" in found.detail) == (Reason.ENVIRONMENT, True)


def test_a_go_that_the_host_lacks_comes_from_conda_forge(verify, monkeypatch):
    require("micromamba")
    monkeypatch.setattr("harness.languages.go.toolchain.host_toolchains", dict)
    found = verify(PROJECT, FIX)
    assert (found.evidence.fail_to_pass, found.setup.recipe.components[0].version) == ((NEW_ID,), "1.24")


def test_requirements_alone_and_in_blocks():
    manifest = 'module "a.b/c" // x\r\nrequire d.e/f v1.0.0\r\nrequire (\r\n\tg.h/i v2.0.0 // indirect (so)\r\n)\r\n'
    assert modules.requirements(manifest) == {"d.e/f": "v1.0.0", "g.h/i": "v2.0.0"}
    assert modules.first_word(manifest, "module") == "a.b/c"


EVENTS = st.builds(
    '{{"Action": "{}", "Package": "p", "Test": "{}", "Output": "x", "Elapsed": {}}}'.format,
    st.sampled_from(["run", "pass", "fail", "skip", "pause", "output", "build-output"]),
    st.sampled_from(["", "TestA", "TestA/b"]),
    st.sampled_from(["0.1", "null", "[]"]),
)


@given(st.lists(EVENTS | st.text(max_size=20)))
def test_no_stream_of_events_passes_a_test_without_gos_own_line(lines):
    report = "\n".join(["/testbed", "package\tp\t/testbed\ta_test.go\t", *lines]).encode(errors="replace")
    assert "passed" not in read_packages(report)["p"].results.values()


def test_plain_commands_do_not_ask_for_the_hosts_patch_level():
    steps, _ = environment.plain_commands(Component("go", "1.26", "go-test"), "module shop\n\ngo 1.26.8\n")
    assert any("module shop\n\ngo 1.26.0\n" in step for step in steps)
