import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.screening.leaks import screen, verdict
from tests.repos import Repo

SOURCE = b'''\
MAX_ITEMS = 10


def above_it():
    return 0


def total(prices):
    return sum(prices) + len(prices)


class Basket:
    def untouched_one(self):
        return 1

    def apply_discount(self, rate):
        """Lowers every price.

        Rates are fractions.
        """
        for item in self.items:
            item.price = item.price * rate
        return self


def intword(value):
    def inner_step():
        return value // 1000
    return inner_step()
'''
CHANGES = {
    b"10\n": b"20\n",
    b" + len(prices)": b"",
    b"* rate": b"* (1 - min(rate, self.ceiling))",
    b"// 1000": b"/ 1000",
    b"def total": b"def brand_new(x):\n    raise ValueError('the rate is far too high')\n\n\ndef total",
}
START = {"src/shop/cart.py": SOURCE, "CHANGES.md": b"# Changes\n"}
COMMIT = "abc1234def5678900000abc1234def5678900000"


@pytest.fixture(scope="module")
def patch(tmp_path_factory):
    fixed = SOURCE
    for old, new in CHANGES.items():
        fixed = fixed.replace(old, new)
    repo = Repo(tmp_path_factory.mktemp("repo"))
    notes = b"# Changes\nSee shop.buy(item, count=2) for details\n"
    return repo.patch(repo.commit("base", START), {"src/shop/cart.py": fixed, "CHANGES.md": notes})


@pytest.fixture(params=[START, None], ids=["with the tree", "from the patch alone"])
def found(request, patch):
    def run(statement):
        findings = screen(statement, patch, request.param, commit=COMMIT)
        assert all(statement[each.start : each.end] == each.text for each in findings)
        return [(each.kind, each.text, each.severity) for each in findings]

    return run


@pytest.mark.parametrize(
    ("statement", "kind", "text"),
    [
        ("🐛 Fix intword for large numbers", "function", "intword"),
        ("Intword rounding", "function", "Intword"),
        ("inner_step rounds down", "function", "inner_step"),
        ("`total` is too high", "function", "total"),
        ("total() is too high", "function", "total"),
        ("Fix cart.total for two items", "function", "total"),
        ("The total function is wrong", "function", "total"),
        ("Line 22 looks wrong", "line", "Line 22"),
        ("It does item.price=item.price*rate", "line", "item.price=item.price*rate"),
        ("Use\r\n```\r\nreturn value / 1000\r\n```", "solution", "return value / 1000"),
        ("Try `min(rate, self.ceiling)`", "solution", "min(rate, self.ceiling)"),
        ("Fixed by ABC1234.", "pointer", "ABC1234"),
    ],
)
def test_what_gives_the_fix_away_is_a_leak(found, statement, kind, text):
    assert found(statement) == [(kind, text, "leak")]


@pytest.mark.parametrize(
    "statement",
    [
        "The total is too high. Total prices are wrong, and the total (with tax) too.",
        "above_it() and untouched_one() work, as do subtotal() and intwords",
        "Line 14 is fine, and so is other.py:22 or elsewhere/cart.py:22",
        "```\nSyntaxError at line 22\n```",
        "See shop.buy(item, count=2) for details, and CHANGES.md",
        "It should say that the rate is far too high",
        "Broken since abc1235",
        "See intword.py and intword/run.py",
        "",
    ],
)
def test_a_plain_report_has_no_findings(found, statement):
    assert found(statement) == []


@pytest.mark.parametrize(
    "place",
    [
        'File "C:\\env\\shop\\cart.py", line 22',
        "https://example.invalid/o/r/blob/main/src/shop/cart.py#L20-L23",
        "cart.py:22",
        "line 22 of cart.py",
    ],
)
def test_a_line_of_the_changed_file_is_a_leak_in_any_spelling(found, place):
    assert {(kind, severity) for kind, _, severity in found(place)} == {("line", "leak"), ("file", "hint")}


def test_files_and_new_names_are_only_hints(found, patch):
    statement = "Add brand_new(x) to shop/cart.py"
    assert found(statement) == [("function", "brand_new", "hint"), ("file", "shop/cart.py", "hint")]
    assert verdict(screen(statement, patch)) == "clean"


def test_the_tree_shows_a_method_that_the_patch_does_not(patch):
    findings = screen("apply_discount ignores MAX_ITEMS", patch, START)
    assert [each.evidence for each in findings] == [
        "the fix changes the function Basket.apply_discount at src/shop/cart.py:22",
        "the fix changes the variable MAX_ITEMS at src/shop/cart.py:1",
    ]
    assert verdict(findings) == "leak"


def test_a_heading_that_does_not_enclose_the_change_is_not_blamed(tmp_path):
    source = b"def before_it():\n    a\n    b\n    c\n    d\n\nX = [\n    1,\n]\n"
    repo = Repo(tmp_path)
    patch = repo.patch(repo.commit("base", {"m.py": source}), {"m.py": source.replace(b"1,", b"2,")})
    assert b"@@ def before_it" in patch
    assert screen("before_it()", patch) == ()


def test_a_method_in_the_heading_does_not_enclose_the_next_one():
    hunk = b"@@ -9,2 +9 @@ def first_one(self):\n     def second_one(self):\n-        a()\n"
    assert [each.text for each in screen("first_one second_one", b"--- a/m.py\n+++ b/m.py\n" + hunk)] == ["second_one"]


def test_other_languages_are_screened_by_their_hunk_headings():
    patch = b"--- a/m.go\n+++ b/m.go\n@@ -9 +9 @@ func (s *Set) AddAll(x int) {\n-\ta()\n+\tb()\n"
    assert [each.text for each in screen("AddAll drops one", patch)] == ["AddAll"]


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.text(), st.integers(0, 900), st.binary(max_size=5))
def test_spans_hold_for_any_text_and_a_damaged_patch(patch, noise, cut, damage):
    statement = f"{noise} intword {noise}"
    findings = screen(statement, patch[:cut] + damage + patch[cut + 9 :], START)
    assert all(statement[each.start : each.end] == each.text for each in findings)
