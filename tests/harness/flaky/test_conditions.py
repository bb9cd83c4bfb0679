"""Each condition takes effect under the real runners."""

import pytest

from harness.flaky.bench import Bench
from harness.flaky.records import Condition, Setting
from tests.kits import go, java, javascript, rust

KITS = {kit.runner: kit for kit in (*go.KITS, *javascript.KITS, *rust.KITS, java.maven("junit5"))}

# In each, the subject passes only just after the test before it, in UTC, and before 2040.
JS = """
describe('a (b)', () => {
  let last = '';
  for (const name of ['one', 'two', 'three']) it(name, () => { last = name; });
  it('the subject?', () => {
    assert.equal(last, 'three');
    assert.equal(new Date(0).getHours(), 0);
    assert.ok(new Date().getFullYear() < 2040 || Date.now() < 2.2e12);
  });
});
"""
GO = """import "time"
var last string
func TestOne(t *testing.T) { last = "one" }
func TestTwo(t *testing.T) { last = "two" }
func TestThree(t *testing.T) { last = "three" }
func TestSubject(t *testing.T) {
    t.Run("a (b)", func(t *testing.T) { if last != "three" || time.Unix(0, 0).Hour() != 0 { t.Fail() } })
}
"""
RUST = """
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
static LAST: AtomicU8 = AtomicU8::new(0);
#[test] fn a() { LAST.store(1, SeqCst) }
#[test] fn subject() {
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!((LAST.load(SeqCst), std::env::var("TZ").unwrap().as_str()), (1, "UTC"));
}
"""
JAVA = """
package shop;
import org.junit.jupiter.api.*;
class CaseTest {
    static String last = "";
    @Test void a() { last = "a"; }
    @Test void b() { last = "b"; }
    @Test void c() { last = "c"; }
    @Test void d() {
        Assertions.assertEquals("c", last);
        Assertions.assertEquals(0, java.util.TimeZone.getDefault().getRawOffset());
    }
}
"""
JAVA_FILE = "src/test/java/shop/CaseTest.java"


def js(runner, missing):
    case = ("test/case.test.js", javascript.HEADS[runner] + JS, "a (b) > the subject?")
    return pytest.param(runner, *case, missing, id=runner)


@pytest.mark.parametrize(
    ("kit", "path", "source", "name", "missing"),
    [
        js("mocha", {"hash_seed"}),
        js("node-test", {"hash_seed", "order"}),
        js("jest", {"hash_seed"}),
        js("vitest", {"hash_seed"}),
        pytest.param("go-test", "case_test.go", go.HEAD + GO, "TestSubject/a_(b)", {"hash_seed", "clock"}, id="go"),
        pytest.param("cargo-test", "tests/case.rs", RUST, "subject", {"hash_seed", "clock"}, id="cargo"),
        pytest.param("maven", JAVA_FILE, JAVA, "CaseTest::d", {"hash_seed", "clock"}, id="maven"),
    ],
)
def test_each_condition_on_offer_takes_effect(built, kit, path, source, name, missing):
    bench = Bench(built(KITS[kit], {path: source}), f"{path}::{name}", (), 1)

    def passes(condition, value=""):
        return bench.rerun(Setting(condition, value), 200).passed

    assert {each for each, offer in bench.offers.items() if not offer.available} == missing
    assert passes(Condition.VERIFIED)
    assert passes(Condition.ALONE) is False
    assert "single test" in bench.offers[Condition.ALONE].note
    assert passes(Condition.TIME_ZONE, "Asia/Kathmandu") is False
    if "clock" not in missing:
        assert passes(Condition.CLOCK, "2041-01-01T00:00:00Z") is False
        assert passes(Condition.CLOCK, "2039-01-01T00:00:00Z")
    if "order" not in missing:
        seed = next(str(seed) for seed in range(1, 9) if passes(Condition.ORDER, str(seed)) is False)
        assert passes(Condition.ORDER, seed) is False
