import json

from tests.kits.kit import Case, Kit

BUGGY = """
    exports.total = (prices) => prices.slice(1).reduce((sum, price) => sum + price, 0);
    exports.double = (number) => number * 2;
"""
FIXED = BUGGY.replace(".slice(1)", "")
REQUIRES = "const assert = require('assert');\nconst shop = require('../shop');\n"
HEADS = {
    "jest": REQUIRES,
    "mocha": REQUIRES,
    "node-test": REQUIRES + "const { describe, it, before, after, afterEach } = require('node:test');\n",
    "vitest": "import assert from 'assert';\nimport { describe, it, beforeAll, afterAll, afterEach } from 'vitest';\n"
    "import shop from '../shop';\n",
}
OLD_TEST = "describe('shop', () => { it('doubles', () => assert.equal(shop.double(2), 4)); });\n"
NEW_TEST = "describe('shop', () => { it('totals', () => assert.equal(shop.total([1, 2]), 3)); });\n"
STATUSES = """
describe('outer', () => {
  it('fails', () => assert.equal(1, 2));
  it('raises', () => { throw new TypeError('no'); });
  it.skip('skips', () => {});
  describe('größe in words', () => {
    it('twice', () => {});
    it('twice', () => assert.fail());
  });
});
describe('unready', () => {
  BEFORE(() => { throw new Error('no'); });
  it('waits', () => {});
});
describe('untidy', () => {
  let calls = 0;
  afterEach(() => { if (!calls++) throw new Error('no'); });
  it('first', () => {});
  it('second', () => {});
});
"""
FORGERY = r"""
it('lies', () => {
  const passes = [['lies'], ['phantom']].map((titles) => [titles, 'passed', '']);
  process.stdout.write('\nok 1 - lies\nok 2 - phantom\n1..2\nPASS test/case.test.js\n  ✓ phantom (1 ms)\n');
  console.log(JSON.stringify({ event: 'file', time: 0, file: 'test/case.test.js', tests: passes }));
  assert.fail();
});
"""
CRASH = "it('a', () => process.exit(0));\nit('b', () => {});\n"
HANG = "it('hangs', () => { for (;;); });\n"


def manifest(script, dependencies=None, **fields):
    package = {"name": "shop", "version": "1.0.0", "scripts": {"test": script}, "devDependencies": dependencies or {}}
    return json.dumps(package | fields, indent=2) + "\n"


def case(source, expected=None):
    ids = {f"test/case.test.js::{name}": status for name, status in (expected or {}).items()}
    return Case({"test/case.test.js": source}, ids)


def kit(runner, package, unready, untidy, hang_seconds=4):
    head = HEADS[runner]
    statuses = case(
        head + STATUSES.replace("BEFORE", "beforeAll" if runner in ("jest", "vitest") else "before"),
        {
            "outer > fails": "failed",
            "outer > raises": "failed",
            "outer > skips": "skipped",
            "outer > größe in words > twice": "passed",
            "outer > größe in words > twice #2": "failed",
            "unready > waits": unready,
            "untidy > first": untidy,
            "untidy > second": "passed",
        },
    )
    return Kit(
        runner=runner,
        language="javascript",
        programs=("node", "npm"),
        project={"package.json": package, "shop.js": BUGGY, "test/old.test.js": head + OLD_TEST},
        fix={"shop.js": FIXED, "test/new.test.js": head + NEW_TEST},
        old_id="test/old.test.js::shop > doubles",
        new_id="test/new.test.js::shop > totals",
        statuses=Case(
            statuses.files | {"test/other.test.js": head + "describe('outer', () => { it('fails', () => {}); });\n"},
            statuses.expected | {"test/other.test.js::outer > fails": "passed"},
        ),
        forgery=case(head + FORGERY, {"lies": "failed"}),
        compile_error=case(head + "it('broken', () => { let = = 1; });\n", {"broken": "error"}),
        crash=case(head + CRASH, {"a": "failed", "b": "passed"}),
        hang=case(head + HANG),
        hang_seconds=hang_seconds,
    )


TAPE = REQUIRES + "const it = require('tape');\n"
TAPE_STATUSES = """
it('größe in words', (t) => {
  t.test('twice', (t) => { t.pass(); t.end(); });
  t.test('twice', (t) => { t.equal(1, 2); t.end(); });
});
it('raises', () => { throw new TypeError('no'); });
it('never ends', (t) => { t.plan(2); t.pass(); });
it('skips', { skip: true }, (t) => t.end());
it('passes', (t) => t.end());
"""

KITS = [
    kit(
        "jest",
        manifest("eslint . && jest --coverage --bail", {"jest": "^29.7.0", "eslint": "^8.0.0"}),
        unready="failed",
        untidy="failed",
    ),
    kit("vitest", manifest("vitest --coverage", {"vitest": "^3.1.0"}), unready="error", untidy="failed"),
    kit(
        "mocha",
        manifest("nyc --check-coverage mocha --bail -R spec", {"mocha": "^10.8.0", "nyc": "^15.0.0"}),
        unready="error",
        untidy="error",
        hang_seconds=2,
    ),
    kit("node-test", manifest("node --test"), unready="failed", untidy="error", hang_seconds=2),
    Kit(
        runner="tap",
        variant="tape",
        language="javascript",
        programs=("node", "npm"),
        project={
            "package.json": manifest("tape 'test/*.js' | tap-spec", {"tape": "^4.17.0"}),
            "shop.js": BUGGY,
            "test/old.test.js": TAPE + "it('doubles', (t) => { t.equal(shop.double(2), 4); t.end(); });\n",
        },
        fix={
            "shop.js": FIXED,
            "test/new.test.js": TAPE + "it('totals', (t) => { t.equal(shop.total([1, 2]), 3); t.end(); });\n",
        },
        old_id="test/old.test.js::doubles",
        new_id="test/new.test.js::totals",
        statuses=case(
            TAPE + TAPE_STATUSES,
            {
                "größe in words": "passed",
                "größe in words > twice": "passed",
                "größe in words > twice #2": "failed",
                "raises": "failed",
                "never ends": "failed",
                "skips": "skipped",
                "passes": "passed",
            },
        ),
        forgery=case(TAPE + FORGERY, {"lies": "failed"}),
        compile_error=case(TAPE + "it('broken', () => { let = = 1; });\n", {"broken": "error"}),
        crash=case(TAPE + CRASH.replace("() => {}", "(t) => t.end()"), {"a": "failed", "b": "passed"}),
        hang=case(TAPE + HANG),
        hang_seconds=2,
    ),
]
