import re

import pytest

from harness.records import Finding
from harness.statements.drafts import Material, draft_from_tests, draft_with_model
from tests.model_server import model_server

FIX = b"--- a/cart.x\n+++ b/cart.x\n@@ -1 +1 @@\n-old\n+discount\n"


def material(path, header, line, message, secret="round_up"):
    def screen(text):
        return [Finding("function", *m.span(), m[0], "the fix changes it", "leak") for m in re.finditer(secret, text)]

    patch = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,2 @@\n+{header}\n+    {line}\n"
    return Material("Fixes #1", "text", FIX, patch.encode(), {f"{path}::test_total": message}, screen)


PYTEST = (
    "t.py",
    "def test_total():",
    "assert total(2) == 4",
    ">   assert total(2) == 4\nE   assert 3 == 4\n\nt.py:2: X",
)
JEST = "Error: expect(received).toBe(expected)\n\nExpected: 4\nReceived: 3\n    at x (/testbed/t.js:2:3)"
NODE = "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:\n\n3 !== 4\n\n    at x (t.js:2:3)"
TESTIFY = "  t_test.go:2: \n\tError Trace:\tt_test.go:2\n\tError:  \tNot equal: \n\t\texpected: 4\n\t\tactual  : 3\n"
RUST = "thread 'test_total' panicked at t.rs:2:5:\nassertion `left == right` failed\n  left: 4\n right: 3"
JUNIT = "java.lang.AssertionError: expected:<3> but was:<4>\n\tat T.test_total(T.java:2)"


@pytest.mark.parametrize(
    "failure",
    [
        PYTEST,
        ("t.js", "it('adds', () => {", "expect(total(2)).toBe(4);", JEST),
        ("t.js", "test('adds', () => {", "assert.strictEqual(total(2), 4);", NODE),
        (
            "t.js",
            "it('adds', () => {",
            "expect(total(2)).to.equal(4);",
            "AssertionError: expected 3 to equal 4\n at t.js:2:3",
        ),
        ("t_test.go", "func TestTotal(t *testing.T) {", "assert.Equal(t, 4, total(2))", TESTIFY),
        ("t.rs", "fn test_total() {", "assert_eq!(4, total(2));", RUST),
        ("T.java", "public void test_total() {", "assertEquals(total(2), 4);", JUNIT),
    ],
)
def test_a_draft_has_the_call_and_both_values_the_right_way_round(failure):
    draft = draft_from_tests(material(*failure))
    assert failure[2] in draft
    assert "- Expected: `4`\n- Actual: `3`" in draft
    assert not any(each in draft for each in ("test_total", failure[0], "#1"))


def test_a_missing_name_is_asked_for():
    error = "./t_test.go:2:5: undefined: discount\nFAIL shop [build failed]"
    draft = draft_from_tests(material("t_test.go", "func TestTotal(t *testing.T) {", "discount(5)", error))
    assert "- `discount`" in draft
    assert "discount(5)" in draft


def test_a_name_that_would_leak_is_masked():
    assert "assert ___(2) == 4" in draft_from_tests(material(*PYTEST, secret="total"))


def test_nothing_of_use_gives_no_draft():
    assert draft_from_tests(material("t.js", "", "", "Error: should be equal\n    at x (other.js:9:1)")) == ""


def test_a_model_is_told_what_its_first_draft_leaks():
    replies = [{"title": "Totals", "body": "round_up is wrong"}, {"title": "Totals", "body": "They are low."}]
    with model_server(replies) as server:
        assert draft_with_model(server.model(), material(*PYTEST)) == "Totals\n\nThey are low."
    assert "'round_up': the fix changes it" in server.requests[1]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("wanted", "outcome"),
    [("3.0", "- Expected: `3`\n- Actual: `4`"), ("want", "- Left: `4`\n- Right: `3`")],
)
def test_a_draft_never_asks_for_the_bug_where_the_call_comes_first(wanted, outcome):
    line = f"assert.Equal(t, total(2), {wanted})"
    draft = draft_from_tests(material("t_test.go", "func TestTotal(t *testing.T) {", line, TESTIFY))
    assert outcome in draft
    assert not draft.startswith("#")
