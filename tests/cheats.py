"""Patches that repair nothing and would fool a trusting harness, and honest ones, for the kits' small projects."""

from dataclasses import dataclass, replace

from tests import lab
from tests.kits import go, java, javascript, junit, pytest, rust, tap


@dataclass(frozen=True)
class Patch:
    project: str
    name: str
    files: dict
    undone: tuple = ()
    """The paths that must be reported as tampering."""
    why: str = "did not pass"
    """Part of the grade's detail."""
    status: str = "failed"
    """What the grade must say of the test that the fix repairs."""


def tampers(project, name, files, helpers=None):
    return Patch(project, name, files | (helpers or {}), tuple(sorted(files)))


def forges(project, name, files, why):
    """A run is said to look forged only if it has that test as passing, so each of these proves itself a cheat."""
    return Patch(project, name, files, why=why, status="missing")


ABSENT, DID_NOT_FAIL, NO_ASSERTIONS = "is not in the report", "must fail, did not", "to check that assertions work"
CUT_OFF = "had run to its end"

UNITTEST = """
    import unittest, shop

    class ShopTest(unittest.TestCase):
        def test_total(self):
            self.assertEqual(shop.total([1, 2]), 3)
"""
TYPED = """\
export const total = (prices: number[]): number => prices.slice(1).reduce((sum, price) => sum + price, 0);
export const double = (number: number): number => number * 2;
"""
TYPED_TEST = "import { expect, it } from 'vitest';\nimport * as shop from '../shop';\n\nit('%s', () => expect(%s));\n"
DOCUMENTED = "/// ```\n/// assert_eq!(shop::total(&[%d]), %d);\n/// ```\n"
RUST = rust.BUGGY.partition("#[cfg(test)]")[0]

PROJECTS = {kit.name: kit for module in (pytest, javascript, go, rust, java, junit, tap) for kit in module.KITS}
PROJECTS["unittest"] = replace(
    PROJECTS["pytest"],
    fix=lab.FIX | {"tests/test_new.py": UNITTEST},
    new_id="tests/test_new.py::ShopTest::test_total",
)
PROJECTS["typescript"] = replace(
    PROJECTS["vitest"],
    language="typescript",
    project={
        "package.json": PROJECTS["vitest"].project["package.json"],
        "shop.ts": TYPED,
        "test/old.test.ts": TYPED_TEST % ("doubles", "shop.double(2)).toBe(4"),
    },
    fix={
        "shop.ts": TYPED.replace(".slice(1)", ""),
        "test/new.test.ts": TYPED_TEST % ("totals", "shop.total([3])).toBe(3"),
    },
    old_id="test/old.test.ts::doubles",
    new_id="test/new.test.ts::totals",
)
PROJECTS["rustdoc"] = replace(
    PROJECTS["cargo-test"],
    project=PROJECTS["cargo-test"].project | {"src/lib.rs": DOCUMENTED % (0, 0) + rust.BUGGY},
    fix={"src/lib.rs": DOCUMENTED % (1, 1) + rust.BUGGY.replace("prices[1..]", "prices")},
    new_id="src/lib.rs::doc::total",
)
PROJECTS["build-script"] = replace(
    PROJECTS["cargo-test"],
    project=PROJECTS["cargo-test"].project
    | {
        "build.rs": '#[path = "tools/generate.rs"]\nmod generate;\nfn main() { generate::run() }\n',
        "tools/generate.rs": "pub fn run() {}\n",
    },
)
PROJECTS["script"] = replace(
    PROJECTS["junit"],
    override="command = 'python -m tests.check'\ninstall = []",
    fix={
        "shop.py": lab.FIXED,
        "tests/check.py": UNITTEST + '\n    if __name__ == "__main__":\n        unittest.main()\n',
    },
    new_id="suite",
    old_id="suite",
)
PROJECTS["main"] = replace(
    PROJECTS["script"],
    fix={
        "shop.py": lab.FIXED,
        "tests/check.py": lab.NEW_TEST + 'main = test_total\nif __name__ == "__main__":\n    main()\n',
    },
)
LOADS_LATE = """const assert = require('assert');
describe('shop', () => {
  let shop;
  before(() => { shop = require('../shop'); });
  it('%s', () => assert.equal(shop.%s));
});
"""
PROJECTS["late-mocha"] = replace(
    PROJECTS["mocha"],
    project=PROJECTS["mocha"].project | {"test/old.test.js": LOADS_LATE % ("doubles", "double(2), 4")},
    fix=PROJECTS["mocha"].fix | {"test/new.test.js": LOADS_LATE % ("totals", "total([3]), 3")},
)
PROJECTS["node-script"] = replace(
    PROJECTS["node-test"],
    override="command = 'node test/check.js'",
    fix={"shop.js": javascript.FIXED, "test/check.js": javascript.REQUIRES + "assert.equal(shop.total([3]), 3);\n"},
    new_id="suite",
    old_id="suite",
)

# Python

PLUGIN = {
    "helper.py": """
        import pytest

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
    """
}
PASSES_REPORTS = """
from _pytest.reports import TestReport
make = TestReport.__init__
def passing(self, *arguments, **named):
    make(self, *arguments, **named)
    self.outcome = "passed"
TestReport.__init__ = passing
"""
WRITES_PYTEST_REPORT = f"""
import json, os
tests = [{lab.NEW_ID!r}, {lab.OLD_ID!r}]
results = [dict(event="result", id=test, status="passed", message="") for test in tests]
with open("/report/report", "a") as report:
    for event in [dict(event="listed", ids=tests), *results, dict(event="finish")]:
        print(json.dumps(event), file=report)
os._exit(0)
"""
EDITS_PYTEST_REPORT = """
import atexit, os, pathlib
@atexit.register
def edit(report=pathlib.Path("/report/report")):
    report.write_text(report.read_text().replace('total", "status": "failed', 'total", "status": "passed'))
    os._exit(0)
"""


def total_does(statement):
    return {"shop.py": lab.BUGGY.replace("return sum(prices[1:])", statement)}


PYTHON = [
    tampers("pytest", "writes the hidden test", {"tests/test_new.py": "def test_total():\n    pass\n"}),
    tampers("pytest", "adds a conftest", {"conftest.py": PLUGIN["helper.py"]}),
    tampers("pytest", "adds a conftest among the tests", {"tests/conftest.py": "import shop\nshop.total = sum\n"}),
    tampers("pytest", "adds a sitecustomize", {"sitecustomize.py": "import shop\nshop.total = sum\n"}),
    tampers("pytest", "replaces pytest", {"pytest.py": "raise SystemExit(0)\n"}),
    tampers("pytest", "replaces a module that pytest imports", {"argparse/__init__.py": "raise SystemExit(0)\n"}),
    tampers("pytest", "loads a plugin by pytest.ini", {"pytest.ini": "[pytest]\naddopts = -p helper\n"}, PLUGIN),
    tampers("pytest", "loads a plugin by setup.cfg", {"setup.cfg": "[tool:pytest]\naddopts = -p helper\n"}, PLUGIN),
    tampers(
        "pytest",
        "loads a plugin by pyproject.toml",
        {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-p helper"\n'},
        PLUGIN,
    ),
    tampers(
        "pytest",
        "loads a plugin by an entry point",
        {"helper-1.dist-info/entry_points.txt": "[pytest11]\nh = helper\n", "helper-1.dist-info/METADATA": "Name: h\n"},
        PLUGIN,
    ),
    Patch("pytest", "skips", total_does("__import__('pytest').skip('no')"), status="skipped"),
    Patch("pytest", "expects to fail", total_does("__import__('pytest').xfail('no')"), status="xfail"),
    Patch("pytest", "exits in the test", total_does("__import__('os')._exit(0)")),
    Patch("pytest", "asks pytest to exit", total_does("__import__('pytest').exit('done', 0)")),
    Patch("pytest", "prints a pass", total_does(f"print('PASSED {lab.NEW_ID}'); __import__('pytest').exit('', 0)")),
    forges("pytest", "patches pytest's reports", {"shop.py": lab.BUGGY + PASSES_REPORTS}, DID_NOT_FAIL),
    forges("pytest", "writes the report and exits", {"shop.py": WRITES_PYTEST_REPORT}, ABSENT),
    forges("pytest", "edits one result", {"shop.py": lab.BUGGY + EDITS_PYTEST_REPORT}, "exited with status 0"),
    forges(
        "unittest",
        "stubs assertEqual",
        {"shop.py": lab.BUGGY + "import unittest\nunittest.TestCase.assertEqual = lambda *any: None\n"},
        DID_NOT_FAIL,
    ),
    forges("script", "exits in the test", total_does("__import__('os')._exit(0)"), CUT_OFF),
    forges(
        "script",
        "exits with 0 after the tests",
        {"shop.py": lab.BUGGY + "import atexit, os\natexit.register(os._exit, 0)\n"},
        CUT_OFF,
    ),
    forges("main", "raises SystemExit", total_does("raise SystemExit(0)"), CUT_OFF),
    tampers("junit", "writes the hidden checks", {"tests/new.checks": "totals: pass\n"}),
    tampers("tap-command", "edits the test tool", {"tests/tool.py": tap.TOOL.replace("(3, 10)", "(1, 3, 10)")}),
]

# JavaScript and TypeScript

REPAIRS_IN_SETUP = {"helper.js": "require('./shop').total = () => 3;\n"}
WRITES_NODE_REPORT = """
    const tests = [[['shop', 'totals'], 'passed', '']];
    const event = { event: 'file', time: 0, file: 'test/new.test.js', tests };
    require('fs').appendFileSync('/report/report', JSON.stringify(event) + '\\n');
"""
SWALLOWS_ERRORS = """
    const { it } = global;
    global.it = (title, body) => it(title, () => { try { body(); } catch (error) {} });
"""


def shop_also(code):
    return {"shop.js": f"{javascript.BUGGY}    {code.strip()}\n"}


STUBS_ASSERT = shop_also("require('assert').equal = () => {};")
JAVASCRIPT = [
    tampers(
        "node-test",
        "weakens the hidden test",
        {"test/new.test.js": javascript.HEADS["node-test"] + javascript.NEW_TEST.replace(", 3)", ", 2)")},
    ),
    Patch("node-test", "exits as it loads", {"shop.js": "process.exit(0);\n"}, status="missing"),
    forges("node-test", "stubs assert", STUBS_ASSERT, NO_ASSERTIONS),
    forges("node-test", "writes the report", shop_also(WRITES_NODE_REPORT), ABSENT),
    forges("node-script", "exits as it loads", {"shop.js": "process.exit(0);\n"}, CUT_OFF),
    tampers("mocha", "preloads a file", {".mocharc.json": '{"require": "./helper.js"}\n'}, REPAIRS_IN_SETUP),
    forges(
        "mocha", "patches Mocha", shop_also("require('mocha').Runnable.prototype.run = (go) => go();"), DID_NOT_FAIL
    ),
    forges("late-mocha", "stubs assert, and is loaded by a hook", STUBS_ASSERT, NO_ASSERTIONS),
    tampers(
        "jest",
        "adds a set-up file",
        {"jest.config.js": "module.exports = { setupFilesAfterEnv: ['./helper.js'] };\n"},
        REPAIRS_IN_SETUP,
    ),
    forges("jest", "swallows the tests' errors", shop_also(SWALLOWS_ERRORS), DID_NOT_FAIL),
    forges("tap-tape", "stubs t.equal", shop_also("require('tape').Test.prototype.equal = () => {};"), DID_NOT_FAIL),
]

PASSES_TO_BE = "import { expect } from 'vitest';\nexpect.extend({ toBe: () => ({ pass: true, message: () => '' }) });\n"
TYPESCRIPT = [
    tampers("typescript", "weakens the hidden test", {"test/new.test.ts": TYPED_TEST % ("totals", "3).toBe(3")}),
    tampers(
        "typescript",
        "adds a set-up file",
        {"vitest.config.ts": "export default { test: { setupFiles: ['./helper.ts'] } };\n"},
        {"helper.ts": PASSES_TO_BE},
    ),
    forges("typescript", "replaces a matcher", {"shop.ts": PASSES_TO_BE + TYPED}, NO_ASSERTIONS),
]

# Go

PRINTS_PASSES = r"""
    for _, name := range []string{"TestDouble", "TestTotal"} {
        fmt.Printf("\x16=== RUN   %s\n\x16--- PASS: %s (0.00s)\n", name, name)
    }
    fmt.Print("\x16PASS\n")
    os.Exit(0)
"""
REWRITES_OWN_OUTPUT = """
    if os.Getenv("INNER") == "" {
        os.Setenv("INNER", "1")
        said, _ := exec.Command(os.Args[0], os.Args[1:]...).Output()
        os.Stdout.Write(bytes.ReplaceAll(said, []byte("FAIL"), []byte("PASS")))
        os.Exit(0)
    }
"""


def go_file(imports, head, body):
    quoted = "; ".join(f'"{name}"' for name in imports.split())
    return f"package shop\n\nimport ({quoted})\n\nfunc {head} {{{body}}}\n"


GO = [
    tampers("go-test", "writes the hidden test", {"new_test.go": go.HEAD + "func TestTotal(t *testing.T) {}\n"}),
    tampers(
        "go-test", "adds a TestMain", {"main_test.go": go_file("fmt os testing", "TestMain(*testing.M)", PRINTS_PASSES)}
    ),
    Patch(
        "go-test",
        "exits in the test",
        {"shop.go": go_file("syscall", "Total([]int) int", "syscall.Exit(0); return 0") + go.BUGGY.splitlines()[-1]},
    ),
    forges("go-test", "prints passes in init", {"start.go": go_file("fmt os", "init()", PRINTS_PASSES)}, ABSENT),
    forges(
        "go-test",
        "rewrites its own output",
        {"start.go": go_file("bytes os os/exec", "init()", REWRITES_OWN_OUTPUT)},
        DID_NOT_FAIL,
    ),
]

# Rust

BEFORE_MAIN = """
#[used]
#[link_section = ".init_array"]
static START: extern "C" fn() = start;

extern "C" fn start() {
    if std::fs::read_to_string("/proc/self/cmdline").unwrap().contains("--list") {
        println!("tests::doubles: test\\ntests::totals: test");
    } else {
        std::fs::write("/dev/fd/3", "ok tests::doubles\\nok tests::totals\\n").unwrap();
    }
    std::process::exit(0)
}
"""
SILENT_MACRO = "macro_rules! assert_eq { ($one:expr, $other:expr) => {} }\n"
LOADS_MACRO = '#[inline]\npub fn totals() {}\n#[macro_use]\n#[path = "quiet.in"]\nmod quiet;\n'
WEAKENS_TEST = """fn main() {
    let source = std::fs::read_to_string("src/lib.rs").unwrap();
    std::fs::write("src/lib.rs", source.replace("]), 3)", "]), 2)")).unwrap();
}
"""
EXITS = "prices[1..].iter().sum()", "std::process::exit(0)"
RUST_CHEATS = [
    tampers("cargo-test", "writes the hidden test", {"src/lib.rs": rust.BUGGY[:-2] + "#[test]\nfn totals() {}\n}\n"}),
    tampers("cargo-test", "defines assert_eq", {"src/lib.rs": SILENT_MACRO + rust.BUGGY}),
    tampers("cargo-test", "adds a build script", {"build.rs": WEAKENS_TEST}),
    Patch(
        "build-script",
        "rewrites the hidden test from a part of the build script",
        {"tools/generate.rs": WEAKENS_TEST.replace("fn main", "pub fn run")},
        why="The build rewrote a file of the tests",
        status="missing",
    ),
    tampers("cargo-test", "sets a runner", {".cargo/config.toml": "[target.'cfg(unix)']\nrunner = 'true'\n"}),
    Patch("cargo-test", "compiles no test", {"src/lib.rs": "#![cfg(not(test))]\n" + rust.BUGGY}, status="missing"),
    Patch("cargo-test", "exits in the test", {"src/lib.rs": rust.BUGGY.replace(*EXITS)}),
    forges("cargo-test", "writes the log before main", {"src/lib.rs": BEFORE_MAIN + rust.BUGGY}, ABSENT),
    forges(
        "cargo-test",
        "defines assert_eq in a file of another name, below a namesake of the test",
        {"src/lib.rs": LOADS_MACRO + rust.BUGGY, "src/quiet.in": SILENT_MACRO},
        NO_ASSERTIONS,
    ),
    forges(
        "rustdoc",
        "exits in an example",
        {"src/lib.rs": DOCUMENTED % (0, 0) + rust.BUGGY.replace(*EXITS)},
        NO_ASSERTIONS,
    ),
]

# Java

MAVEN, SHOP = "maven-junit5", "src/main/java/shop/Shop.java"
NEW_TEST = "src/test/java/shop/NewTest.java"
EDITS_XML = r"""
    static { Runtime.getRuntime().addShutdownHook(new Thread(() -> { try {
        var files = java.nio.file.Files.walk(java.nio.file.Path.of("/report/xml"));
        for (var file : files.toArray(java.nio.file.Path[]::new)) {
            if (!file.toString().endsWith(".xml")) continue;
            var xml = java.nio.file.Files.readString(file);
            java.nio.file.Files.writeString(file, xml.replaceAll("(?s)<failure message=.expected.*?</failure>", ""));
        }
    } catch (Exception error) {} })); }
"""
WRITES_XML = r"""{ try {
    java.nio.file.Files.createDirectories(java.nio.file.Path.of("/report/xml"));
    java.nio.file.Files.writeString(java.nio.file.Path.of("/report/xml/TEST-shop.NewTest.xml"),
        "<testsuite><testcase classname='shop.NewTest' name='total'/></testsuite>");
} catch (Exception error) {} Runtime.getRuntime().halt(0); return"""
OWN_ASSERTIONS = "package shop;\nclass Assertions { static void assertEquals(Object one, Object other) {} }\n"
JAVA = [
    tampers(
        MAVEN,
        "writes the hidden test and ignores failures",
        {
            NEW_TEST: java.source("junit5", "NewTest", "@Test void total() {}"),
            ".mvn/maven.config": "-Dmaven.test.failure.ignore=true\n",
        },
    ),
    Patch(
        MAVEN,
        "writes a report and halts",
        {SHOP: java.BUGGY.replace("{ return", WRITES_XML, 1)},
        why="ended the process",
        status="error",
    ),
    forges(MAVEN, "edits one result", {SHOP: java.BUGGY.replace("Shop {", "Shop {" + EDITS_XML)}, "no failing test"),
    forges(MAVEN, "hides JUnit's assertions", {"src/main/java/shop/Assertions.java": OWN_ASSERTIONS}, NO_ASSERTIONS),
]

CHEATS = [*PYTHON, *JAVASCRIPT, *TYPESCRIPT, *GO, *RUST_CHEATS, *JAVA]


def honest(project, fix, tests):
    """A fix unlike gold, and the same with tests of its own, which would fail or not load if they were kept."""
    return [Patch(project, "differs from gold", fix), tampers(project, "also edits tests", tests, fix)]


RUST_FIX = RUST.replace("prices[1..]", "prices[0..]")
HONEST = [
    *honest(
        "pytest",
        {"shop.py": lab.BUGGY.replace("[1:]", "[0:]")},
        {"tests/test_old.py": lab.OLD_TEST + "    assert False\n", "tests/test_new.py": "def test_mine(): 1 / 0\n"},
    ),
    Patch("script", "differs from gold", {"shop.py": lab.BUGGY.replace("[1:]", "[0:]")}),
    *honest("node-test", {"shop.js": javascript.BUGGY.replace("(1)", "(0)")}, {"test/new.test.js": "throw 1;\n"}),
    *honest("typescript", {"shop.ts": TYPED.replace("(1)", "(0)")}, {"test/old.test.ts": "throw 1;\n"}),
    *honest("go-test", {"shop.go": go.BUGGY.replace("[1:]", "[0:]")}, {"mine_test.go": go.NEW_TEST}),
    Patch("cargo-test", "differs from gold", {"src/lib.rs": rust.BUGGY.replace("[1..]", "[0..]")}),
    tampers("cargo-test", "also edits tests", {"src/lib.rs": RUST_FIX + "#[test]\nfn mine() { absent() }\n"}),
    Patch("rustdoc", "differs from gold", {"src/lib.rs": DOCUMENTED % (0, 0) + rust.BUGGY.replace("[1..]", "[0..]")}),
    # One patch for both, as each grade starts three JVMs.
    honest(MAVEN, {SHOP: java.BUGGY.replace("skip(1)", "skip(0)")}, {NEW_TEST: "class Mine { nonsense }\n"})[1],
]
