"""Projects that the conformance kits do not cover, with the real tools."""

import pytest

from harness.environments.overrides import Override
from harness.environments.planning import plan
from harness.records import Reason, Verdict
from harness.sources.history import candidate_from
from harness.states import States
from tests import lab as python
from tests.kits.javascript import BUGGY, FIXED, HEADS, KITS, NEW_TEST, OLD_TEST, manifest
from tests.machine import require
from tests.repos import under

TYPED = """
    export const total = (prices: number[]): number => prices.slice(1).reduce((sum, price) => sum + price, 0);
    export const double = (number: number): number => number * 2;
"""
BUILT = HEADS["node-test"].replace("../shop", "../dist/shop")
SCRIPTS = {"pretest": "eslint . && npm run build", "build": "tsc", "test": "node --test"}
TYPESCRIPT = {
    "package.json": manifest("", {"typescript": "~5.4.0"}, scripts=SCRIPTS),
    "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "lib": ["es5"], "skipLibCheck": true}}',
    "src/shop.ts": TYPED,
    "test/old.test.js": BUILT + OLD_TEST,
}
TYPESCRIPT_FIX = {"src/shop.ts": TYPED.replace(".slice(1)", ""), "test/new.test.js": BUILT + NEW_TEST}


@pytest.fixture(autouse=True)
def node():
    require("npm")


def verified(lab, project, fix):
    lab.repo.commit("Start", project)
    lab.repo.commit("Fix", fix)
    found = lab.verify()
    assert found.reason is None, (found.detail, found.log.decode(), [run.log.decode() for run in found.runs])
    return found.evidence


def test_a_commit_in_a_python_and_a_typescript_project_runs_both_suites(lab):
    api = python.PROJECT | {"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n"}
    fix = under("api", python.FIX) | under("web", TYPESCRIPT_FIX)
    evidence = verified(lab, under("api", api) | under("web", TYPESCRIPT), fix)
    assert evidence.fail_to_pass == (f"api/{python.NEW_ID}", "web/test/new.test.js::shop > totals")
    assert evidence.pass_to_pass == (f"api/{python.OLD_ID}", "web/test/old.test.js::shop > doubles")

    assert lab.grade(lab.gold.candidate.gold_patch).verdict is Verdict.RESOLVED
    # The build writes over a compiled file that a patch brings along.
    half = lab.grade({"api/shop.py": python.FIXED, "web/dist/shop.js": FIXED})
    assert (half.verdict, half.failed_fail_to_pass) == (Verdict.UNRESOLVED, evidence.fail_to_pass[1:])

    with python.store_of(lab.repo, lab.folder) as store:
        states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
        for folder, runner in (("api", "pytest"), ("web", "node-test")):
            best = plan(states, Override(), lab.site.environments, within=[folder])[0]
            assert [(each.folder, each.runner) for each in best.components] == [(folder, runner)]


@pytest.mark.parametrize(
    ("tool", "version", "form"),
    [
        ("ava", "^5.3.0", "require('ava')('NAME', (t) => { t.is(CHECK); });"),
        ("tap", "^16.3.0", "require('tap').test('NAME', (t) => { t.equal(CHECK); t.end(); });"),
    ],
    ids=["ava", "tap"],
)
def test_ava_and_tap_name_tests_by_file(lab, tool, version, form):
    def tests(**checks):
        lines = (form.replace("NAME", name).replace("CHECK", check) for name, check in checks.items())
        return "const shop = require('../shop');\n" + "\n".join(lines)

    project = {"package.json": manifest(tool, {tool: version}), "shop.js": BUGGY}
    project["test/old.js"] = tests(doubles="shop.double(2), 4")
    fix = {
        "shop.js": FIXED,
        "rate.js": "",
        "test/old.js": tests(doubles="shop.double(2), 4", totals="shop.total([1]), 1"),
    }
    evidence = verified(lab, project, fix | {"test/new.js": "require('../rate');\n" + tests(loads="1, 1")})
    assert evidence.fail_to_pass == ("test/new.js::loads", "test/old.js::totals")
    assert evidence.pass_to_pass == ("test/old.js::doubles",)
    assert not evidence.set_aside


@pytest.mark.parametrize(("script", "needs"), [("mocha", {"mocha": "^10.8.0"}), ("jest", {"jest": "^29.7.0"})])
def test_plain_commands_leave_out_what_fails_with_the_fix_too(lab, script, needs):
    head = HEADS[script]
    project = {
        "package.json": manifest(script, needs),
        "shop.js": BUGGY,
        "test/old.test.js": f"{head}{OLD_TEST}describe('a (b)', () => {{ it('fails?', () => assert.fail()); }});\n",
        "test/broken.test.js": "require('../absent');\n",
    }
    evidence = verified(lab, project, {"shop.js": FIXED, "test/new.test.js": head + NEW_TEST})
    assert evidence.still_failing == ("test/broken.test.js", "test/old.test.js::a (b) > fails?")
    assert lab.replays()


def test_the_first_releases_of_tape(lab):
    head = "const shop = require('../shop'), test = require('tape');\n"
    project = {"package.json": manifest("tape test/*.js", {"tape": "1.0.4"}), "shop.js": BUGGY}
    fix = {"shop.js": FIXED, "test/a.js": head + "test('totals', (t) => { t.equal(shop.total([1]), 1); t.end(); });"}
    assert verified(lab, project, fix).fail_to_pass == ("test/a.js::totals",)


def test_a_throw_while_mocha_declares_a_suite_hides_no_later_file(lab):
    (kit,) = (kit for kit in KITS if kit.runner == "mocha")
    throws = HEADS["mocha"] + "describe('a', () => { assert.equal(shop.total([1]), 1); it('loads', () => {}); });"
    evidence = verified(lab, kit.project, {"shop.js": FIXED, "test/a.test.js": throws})
    assert (evidence.fail_to_pass, evidence.pass_to_pass) == (("test/a.test.js::a > loads",), (kit.old_id,))


def test_tests_that_run_in_their_compiled_form(lab):
    project = {"package.json": manifest("mkdir -p out && cp test/* out && node --test out/*.js"), "shop.js": BUGGY}
    head = HEADS["node-test"]
    fix = {"shop.js": FIXED, "test/new.js": head + NEW_TEST}
    evidence = verified(lab, project | {"test/old.js": head + OLD_TEST}, fix)
    assert evidence.fail_to_pass == ("out/new.js::shop > totals",)


def test_an_obsolete_snapshot_fails_nothing(lab):
    (kit,) = (kit for kit in KITS if kit.runner == "jest")
    obsolete = "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`gone 1`] = `1`;\n"
    evidence = verified(lab, kit.project | {"test/__snapshots__/old.test.js.snap": obsolete}, kit.fix)
    assert evidence.pass_to_pass == (kit.old_id,)


def test_a_package_that_nobody_declared_is_an_error_and_no_verdict(lab):
    head = HEADS["node-test"]
    lab.repo.commit("Start", {"package.json": manifest("node --test"), "shop.js": BUGGY, "test/a.js": head + OLD_TEST})
    lab.repo.commit("Fix", {"shop.js": FIXED, "test/b.js": f"require('left-pad');\n{head}{NEW_TEST}"})
    found = lab.verify()
    assert found.reason is Reason.ENVIRONMENT
    assert "the package left-pad" in found.detail
