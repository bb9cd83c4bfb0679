import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import SetupError
from harness.languages.base import Role, Situation
from harness.languages.javascript import commands, globs, nodes, options
from harness.languages.javascript import language as javascript
from tests.kits.javascript import manifest

DATE = datetime(2024, 6, 1, tzinfo=UTC)
TEST = b"const shop = require('../src/shop');\nit('works', () => {});\n"


@pytest.fixture(autouse=True)
def host_with_node_20(monkeypatch):
    monkeypatch.setattr(nodes, "host_nodes", lambda: {20: nodes.Node((20, 11, 0), Path("node"), Path("npm"))})
    monkeypatch.setattr(nodes.toolchains, "can_fetch", lambda: True)


def tree_of(scripts=None, files=None, **fields):
    package = json.dumps({"name": "shop", "scripts": scripts or {"test": "jest"}} | fields).encode()
    return {"package.json": package, "src/shop.js": b"", "test/shop.js": TEST} | (files or {})


def recipes(tree, folder=".", changed=("test/shop.js",)):
    return javascript.recipes(Situation(tree, tree, folder, changed, DATE, ""))


@pytest.mark.parametrize(
    ("scripts", "runner", "command", "paths"),
    [
        ({"test": "eslint . && jest --coverage --maxWorkers 2 -c a.js test"}, "jest", "jest -c a.js", ("test",)),
        ({"test": "run-s lint test:*", "lint": "xo", "test:unit": "vitest run --coverage"}, "vitest", "vitest", ()),
        ({"test": "cross-env TZ=UTC nyc --all mocha -R dot --bail"}, "mocha", "TZ=UTC mocha", ()),
        ({"test": "istanbul cover node_modules/mocha/bin/_mocha -- -u tdd"}, "mocha", "mocha -u tdd", ()),
        ({"test": "c8 npm run unit -- --exit", "unit": "mocha test"}, "mocha", "mocha test --exit", ()),
        ({"test": "yarn unit --exit", "unit": "mocha test"}, "mocha", "mocha test --exit", ()),
        ({"test": "node bin/with-flags.js mocha test/*.js"}, "mocha", "mocha test/*.js", ()),
        ({"test": "tsx --test 'test/*.js'"}, "node-test", "node --import tsx", ("test/*.js",)),
        ({"test": "react-scripts test --watchAll"}, "jest", "react-scripts test", ()),
        ({"test": "tape -r esm 'test/*.js' | tap-spec"}, "tap", "tape -r esm", ("test/*.js",)),
        ({"test": "xo && ava --verbose && tsd"}, "tap", "ava", ()),
        ({"test": "standard && node test/shop.js"}, "exit-code", "node test/shop.js", ()),
    ],
)
def test_the_runner_is_found_behind_scripts_without_gates_or_coverage(scripts, runner, command, paths):
    best = recipes(tree_of(scripts))[0]
    assert (best.runner, best.command, best.paths, best.build) == (runner, command, paths, ())


def test_tests_written_for_tape_run_with_it_though_tap_starts_them():
    best = recipes(tree_of({"test": "tap test/*.js"}, {"test/shop.js": b"var test = require('tape');"}))[0]
    assert (best.command, best.paths) == ("tape", ("test/*.js",))


def test_of_two_runners_the_one_that_the_changed_tests_import_is_chosen():
    tree = tree_of({"test": "jest && vitest"}, {"test/shop.js": b"import { it } from 'vitest'; it('a', () => {});"})
    assert recipes(tree)[0].runner == "vitest"


@pytest.mark.parametrize(
    ("files", "fields", "start", "tools"),
    [
        ({}, {}, "npm install", {}),
        ({"package-lock.json": b'{"lockfileVersion": 3}'}, {}, "npm ci", {}),
        ({"yarn.lock": b"# yarn lockfile v1"}, {}, "yarn install --ignore-scripts", {"yarn": "1"}),
        ({"yarn.lock": b"__metadata:\n  version: 8"}, {}, "yarn install --immutable", {"yarn": "4"}),
        ({"pnpm-lock.yaml": b"lockfileVersion: '6.0'"}, {}, "pnpm install --frozen", {"pnpm": "8"}),
        ({"pnpm-lock.yaml": b"a: b"}, {"packageManager": "pnpm@9.1.0+sha"}, "pnpm install --frozen", {"pnpm": "9.1.0"}),
    ],
)
def test_the_manager_follows_the_lock_and_without_one_the_date_holds(files, fields, start, tools):
    best = recipes(tree_of(files=files, **fields))[0]
    assert best.install[0].startswith(start)
    assert (best.tools, best.pinned, best.resolved_at) == (tools, bool(files), None if files else DATE)


@pytest.mark.parametrize(
    ("engines", "pinned", "year", "versions"),
    [
        ("", "", 2024, ["20"]),
        (">= 0.10", "", 2018, ["20", "10"]),
        (">=22.12.0", "", 2024, ["22"]),
        ("^14 || ^16", "", 2024, ["16"]),
        (">=20.19", "", 2024, ["22"]),
        ("", "v22.1.0\n", 2024, ["22"]),
        ("0.10.x", "", 2014, ["20", "10"]),
    ],
)
def test_the_hosts_node_comes_first_if_it_fits(engines, pinned, year, versions):
    assert nodes.suitable_versions(engines, pinned, DATE.replace(year=year)) == versions


def test_a_node_that_cannot_be_had_is_named(monkeypatch):
    monkeypatch.setattr(nodes.toolchains, "can_fetch", lambda: False)
    with pytest.raises(SetupError, match=r"needs Node\.js >=22 .* has Node 20"):
        nodes.suitable_versions(">=22", "", DATE)


def test_only_the_build_that_tests_import_is_run():
    scripts = {"test": "mocha", "build": "eslint . && babel src -d es && babel src -d lib"}
    (step,) = recipes(tree_of(scripts, {"test/shop.js": TEST.replace(b"src", b"lib")}))[0].build
    assert step.startswith("(babel src -d lib)")
    assert recipes(tree_of(scripts))[0].build == ()


@pytest.mark.parametrize(
    ("script", "output", "source"),
    [("rollup -c", "lib/shop.js", "src/shop.js"), ("tsc", "shop.js", "shop.ts"), ("gulp", "dist/a.js", "src/a.js")],
)
def test_committed_output_is_removed_and_built_again(script, output, source):
    files = {"test/shop.js": b"require('./helper'); it('a', f);", "test/helper.js": f"require('../{output}');".encode()}
    tree = tree_of({"pretest": script, "test": "mocha"}, files | {output: b"", source: b""})
    assert [step.partition(" ||")[0] for step in recipes(tree)[0].build] == [f"rm -f -- {output}", f"({script})"]


def test_vites_settings_belong_to_the_tests_if_they_set_up_vitest():
    tree = {"vite.config.ts": b"export default { test: { globals: true } }"}
    assert javascript.roles(list(tree), tree) == {"vite.config.ts": Role.TEST_SETTINGS}


@pytest.mark.parametrize("settings", [b"a: 2020-13-45", b"packages: &a [*a]", b"- ["])
def test_a_workspace_file_that_cannot_be_read_lists_no_packages(settings):
    tree = tree_of(files={"pnpm-workspace.yaml": settings})
    assert javascript.install_inputs(recipes(tree)[0], tree) == ["package.json", "pnpm-workspace.yaml"]


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/shop.js", Role.SOURCE),
        ("src/regexp-test.js", Role.SOURCE),
        ("src/shop.spec.tsx", Role.TEST),
        ("test/shop.js", Role.TEST),
        ("test/helper.js", Role.TEST_SUPPORT),
        ("src/__snapshots__/a.snap", Role.TEST_SUPPORT),
        ("vitest.config.mts", Role.TEST_SETTINGS),
        ("src/test-utils.tsx", Role.TEST_SUPPORT),
        ("lib/commands/test/index.js", Role.SOURCE),
        ("jest.unit.js", Role.TEST_SETTINGS),
        ("patches/left-pad+1.0.0.patch", Role.TEST_SETTINGS),
        ("vite.config.ts", Role.SOURCE),
        ("shop.min.js", Role.OTHER),
        ("package-lock.json", Role.OTHER),
    ],
)
def test_roles(path, role):
    assert javascript.roles([path], {path: b"exports.a = 1;"} | tree_of()) == {path: role}


def test_a_release_or_a_new_linter_needs_no_new_environment():
    def essence(**fields):
        tree = {"package.json": manifest("jest", **fields).encode(), "test/shop.js": TEST}
        return javascript.install_essence(recipes(tree)[0], "package.json", tree["package.json"])

    usual = essence(dependencies={"jest": "29", "eslint": "8"})
    assert essence(dependencies={"jest": "29", "eslint": "9"}, version="2.0.0") == usual
    assert essence(dependencies={"jest": "30", "eslint": "8"}) != usual


def test_a_candidate_keeps_its_manifest_edits_but_not_runner_settings():
    before = manifest("jest", main="a.js", files=list("abcdefgh")).encode()
    edited = before.replace(b'"shop"', b'"store"')
    cheating = edited.replace(b"  ]\n", b'  ],\n  "jest": {"testMatch": []}\n')
    assert cheating != edited
    assert javascript.without_tampering("package.json", cheating, before, before) == edited


def test_a_patch_cannot_switch_off_the_compiler_or_replace_a_package():
    paths = ["tsconfig.json", "web/.babelrc", "node_modules/chai/index.js", "src/config.json"]
    assert [path for path in paths if javascript.is_runner_hook(path, {})] == paths[:-1]


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("Cannot find module 'left-pad/x' from 'a.js'", "the package left-pad"),
        ("Cannot find module '../src/new'", None),
        ("Cannot find module 'src/new'", None),
        ("Cannot find package 'shop'", None),
    ],
)
def test_a_missing_package_is_told_from_a_file_that_the_fix_adds(message, wanted):
    assert javascript.wanted_dependency(message, tree_of()) == wanted


WORDS = [
    "npm",
    "run",
    "yarn",
    "test",
    "a",
    "pre*",
    "run-s",
    "c8",
    "node",
    "jest",
    "mocha",
    "ava",
    "--test",
    "--",
    "-",
    "-c",
    "&&",
    "|",
    "(",
    ")",
    "'",
    '"',
    "\\",
    "cd",
    "A=1",
    ";",
]
LINES = st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join) | st.text(max_size=20)


@given(st.dictionaries(st.sampled_from(["test", "pretest", "a", "build"]), LINES))
def test_any_scripts_give_a_recipe_even_if_they_call_each_other(scripts):
    assert all(command.words for command in commands.expand("test", scripts))
    assert all(each.command for each in recipes(tree_of(scripts)))


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["node", "test", "a"]), inner),
    max_leaves=4,
)
FIELDS = [
    "name",
    "scripts",
    "main",
    "exports",
    "bin",
    "workspaces",
    "dependencies",
    "devDependencies",
    "packageManager",
    "ava",
    "nyc",
    "volta",
]


@given(st.dictionaries(st.sampled_from(FIELDS), JSON))
def test_a_manifest_of_any_shape_gives_a_recipe(fields):
    tree = tree_of() | {"package.json": json.dumps(fields).encode()}
    assert "package.json" in javascript.install_inputs(recipes(tree)[0], tree)


@given(st.lists(st.sampled_from(["--coverage", "--bail", "--watch", "--silent", "--env=node", "src"])))
def test_no_coverage_or_bailing_survives(words):
    kept, paths = options.divide("jest", words)
    assert (kept, paths) == ([w for w in words if w == "--env=node"], [w for w in words if w == "src"])


@given(st.text("ab/*?{},()!@[]|.\\", max_size=12), st.text("ab.", min_size=1, max_size=5))
def test_any_glob_compiles_and_stars_keep_to_their_folder(pattern, name):
    assert set(globs.select([name], [pattern])) <= {name}
    assert globs.select([f"t/{name}.js", f"t/u/{name}.js"], ["t/*.{js,ts}"]) == [f"t/{name}.js"]


@given(*[st.tuples(st.integers(1, 30), st.integers(0, 30), st.integers(0, 3))] * 2)
def test_ranges_agree_with_the_order_of_versions(version, bound):
    written = ".".join(map(str, bound))
    assert nodes.satisfies(version, f">= {written}") == (version >= bound)
    assert nodes.satisfies(version, f"^{written}") == (bound <= version < (bound[0] + 1,))
    assert nodes.satisfies(version, f"<{written} || >={written}")
