"""The rules that go beyond an exact name or line, each with the line of the fix that it gives away."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.screening.leaks import screen, verdict


def patch_of(head, old, new, path="shop/cart.py"):
    """Line 11 is replaced."""
    return f"--- a/{path}\n+++ b/{path}\n@@ -10,2 +10,2 @@\n {head}\n-    {old}\n+    {new}\n".encode()


OLD, NEW = "return round_down(price * rate, 2)", "return max(round_even(price * rate, 4), floor_price)"
PATCH = patch_of("def apply_discount(price, rate):", OLD, NEW)


def found(statement, patch=PATCH, **pointers):
    return [(each.kind, each.text, each.severity) for each in screen(statement, patch, **pointers)]


@pytest.mark.parametrize(
    "spelling", ["applyDiscount", "ApplyDiscount", "APPLY_DISCOUNT", "apply discount", "Apply-discounts"]
)
def test_any_spelling_of_a_function_leads_to_its_first_changed_line(spelling):
    [each] = screen(f"🐛 {spelling} is off", PATCH)
    assert (each.kind, each.text, each.severity) == ("function", spelling, "leak")
    assert (each.path, each.side, each.line, each.code) == ("shop/cart.py", "old", 11, OLD)


@pytest.mark.parametrize(
    ("name", "statement", "text"),
    [
        ("delete", "Basket.Delete drops two", "Delete"),
        ("_merge_lines", "merge_lines drops two", "merge_lines"),
        ("getbasedir", "The `basedir` is wrong", "basedir"),
        ("visit_ListComp", "A ListComp is lost", "ListComp"),
        ("apply_bulk_price_rule", "bulk_price_rule is ignored", "bulk_price_rule"),
        ("is_empty", "The cart is empty", None),
        ("delete", "Delete drops two", None),
        ("get_amount", "The `amount` is wrong", None),
        ("Bool", "Accept a bool", None),
    ],
)
def test_a_loose_spelling_counts_unless_it_is_plain_english(name, statement, text):
    expected = [("function", text, "leak")] if text else []
    assert found(statement, patch_of(f"def {name}():", "a", "b")) == expected


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        ("```\nfrom shop import apply_discount\nprint(apply_discount(1, 2))\n```", "hint"),
        (">>> apply_discount(1, 2)", "hint"),
        ("x = cart.apply_discount(1, 2)", "hint"),
        ("I think apply_discount(1, 2) is to blame.", "leak"),
        ('```\n  File "x.py", line 99, in apply_discount\n```', "leak"),
        ("```\n--> 99     cart.apply_discount(1, 2)\n```", "leak"),
        ("```\ndef apply_discount(a, b):\n```", "leak"),
    ],
)
def test_a_call_in_a_reproduction_is_only_a_hint(body, severity):
    assert {each[2] for each in found(f"Prices are off\n\n{body}")} == {severity}


def test_a_call_is_a_leak_if_it_is_private_or_the_title_blames_its_argument():
    assert verdict(screen("Off\n>>> _cut(1)", patch_of("def _cut(a):", "a", "b"))) == "leak"
    assert verdict(screen("floor_price is ignored\n>>> apply_discount(1, floor_price=2)", PATCH)) == "leak"


def test_a_new_name_leaks_only_if_no_test_could_need_it():
    patch = b"--- a/m.py\n+++ b/m.py\n@@ -1,0 +2,2 @@\n+def _half_up(a): pass\n+def half_down(a): pass\n"
    assert found("Add _half_up, half_down", patch) == [
        ("function", "_half_up", "leak"),
        ("function", "half_down", "hint"),
    ]


@pytest.mark.parametrize(
    ("statement", "kind", "side"),
    [
        ("```\nreturn max(round_even(p * r, 4), low)\n```", "solution", "new"),
        ("```diff\n+ return max(round_even(price*rate), 0, floor_price)\n```", "solution", "new"),
        ("```diff\n- round_down(price * rate, digits)\n```", "line", "old"),
        ("Change round_down to round_even.", "solution", "new"),
        ("Use 4 digits instead of 2.", "solution", "new"),
        ("We could call round_even() here.", "solution", "new"),
        ("The fix is to respect floor_price.", "solution", "new"),
        ("In the file cart.py, which I read, line 12 is odd.", "line", "old"),
        ("https://example.invalid/o/r/blob/0a1b2c3/shop/cart.py#L9-L11", "line", "old"),
    ],
)
def test_a_reworded_fix_leads_to_its_line(statement, kind, side):
    leaks = {(f.kind, f.side, f.line, f.code) for f in screen(statement, PATCH) if f.severity == "leak"}
    assert leaks == {(kind, side, 11, NEW if side == "new" else OLD)}


@pytest.mark.parametrize(
    "statement",
    [
        "Add support for floor_price",
        "Fixes the issue of a wrong price",
        "Change the rate and the price goes up.",
        "```\nreturn max(other(p * r, 4), low)\n```",
        "- the price is wrong\n+ the rate too",
    ],
)
def test_a_request_or_a_symptom_is_not_advice(statement):
    assert found(statement) == []


@pytest.mark.parametrize(
    ("old", "new", "statement", "kind"),
    [
        ("if a < b:", "if a <= b:", "Replace `<` with `<=`", "solution"),
        ("except KeyError:", "except LookupError:", "A LookupError gets out", "solution"),
        (r"rule = r'^\w+$'", r"rule = r'^\w+\Z'", r"It goes by ^\w+$ now", "line"),
        (r"rule = r'^\w+$'", r"rule = r'^\w+\Z'", r"Better is ^\w+\Z", "solution"),
    ],
)
def test_a_small_exchange_is_given_away_by_its_pieces(old, new, statement, kind):
    assert [(each[0], each[2]) for each in found(statement, patch_of("def f():", old, new))] == [(kind, "leak")]


@pytest.mark.parametrize("text", ["#42", "PR 42", "pull request #42", "pull/42", "GH-42"])
def test_the_fixing_pull_request_is_a_pointer(text):
    assert found(f"See {text}, not #421 or 42", pull_request=42) == [("pointer", text, "leak")]


@pytest.mark.parametrize(
    ("test_id", "name"),
    [
        ("tests/test_a.py::TestA::test_rounding[1-2]", "test_rounding"),
        ("test_rounding (a.b.Tests)", "test_rounding"),
        ("a_test.go::TestRounding/half", "TestRounding"),
        ("src/ATest.java::ATest::roundsHalfUp[1]", "roundsHalfUp"),
        ("tests/a.rs::cart::rounds_half_up", "rounds_half_up"),
        ("a.test.ts::a cart > rounds a half up", "rounds a half up"),
    ],
)
def test_a_hidden_test_is_a_pointer(test_id, name):
    others = ["a.rs::fails", "a.js::it fails"]
    assert found(f"See {name}: it fails", fail_to_pass=[test_id, *others]) == [("pointer", name, "leak")]


def test_a_test_that_the_test_patch_adds_is_a_pointer():
    tests = b"--- a/test_a.py\n+++ b/test_a.py\n@@ -1 +1,3 @@\n def test_old(): pass\n"
    tests += b"+def test_half(): pass\n+def a_b_c(): pass\n"
    assert found("test_old test_half a_b_c", test_patch=tests) == [("pointer", "test_half", "leak")]


PIECES = ["apply", "discount", "apply_discount", "Change", "round_down", "round_even", NEW, OLD, "cart.py:11", "#42"]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*PIECES, *" \n.`(+-🐛İ", "```diff\n", "\r\n"]) | st.text(max_size=3)),
    st.sampled_from(["", " "]),
)
def test_spans_match_the_text_and_lines_are_changed_ones(pieces, gap):
    statement = gap.join(pieces)
    for each in screen(statement, PATCH, pull_request=42):
        assert each.text
        assert statement[each.start : each.end] == each.text
        assert (each.side, each.line, each.code) in {("", 0, ""), ("old", 11, OLD), ("new", 11, NEW)}


@pytest.mark.parametrize("piece", ["apply_discount/", "a.", " ", "`", "-\n", "(", "line 11 ", "Change `a` `b`. "])
def test_a_long_statement_that_repeats_itself_is_screened_to_its_end(piece):
    statement = "Title\n" + piece * (40_000 // len(piece)) + "\n\nThe fault is in `apply_discount`."
    assert any(each.start > 40_000 - len(piece) for each in screen(statement, PATCH))
