from dataclasses import dataclass
from difflib import unified_diff

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from harness.audit.fairness.check import find_unstated
from harness.audit.fairness.interface import with_interface
from harness.screening.leaks import screen, verdict

VAGUE = "Totals come out wrong for some baskets."


def patch(old, new):
    def lines(files, path):
        return [f"{line}\n" for line in files[path].split("\n")[:-1]] if path in files else []

    diffs = (
        unified_diff(lines(old, path), lines(new, path), f"a/{path}" if path in old else "/dev/null", f"b/{path}")
        for path in new
    )
    return "".join(line for diff in diffs for line in diff).encode()


@dataclass
class Change:
    start: dict
    fix: dict
    tests: dict

    @property
    def tree(self):
        return {path: text.encode() for path, text in self.start.items()}

    def unstated(self, statement=VAGUE, scored=(), with_tree=True):
        patches = patch(self.start, self.fix), patch(self.start, self.tests)
        return find_unstated(statement, *patches, scored, self.tree if with_tree else None)

    def names(self, *arguments, **options):
        return {each.name: each.kind for each in self.unstated(*arguments, **options)}

    def screen(self, statement):
        return screen(statement, patch(self.start, self.fix), self.tree)


def python(fix, test, start="def total(prices):\n    return sum(prices)\n", **others):
    tests = {"tests/test_shop.py": f"import shop\n\n\ndef test_new():\n    {test}\n"}
    return Change({"shop.py": start, **others}, {"shop.py": fix}, tests)


def javascript(suffix, typed):
    old = "export function total(prices, options) {\n  return sum(prices);\n}\n"
    new = f"""export function total(prices, options) {{
  if (options.skipFree) throw new Error(`no prices in basket ${{prices}}`);
  return sum(prices);
}}

export function netTotal(prices{typed}) {{
  const subtotal = sum(prices);
  return subtotal;
}}
"""
    test = f"""import {{ total, netTotal }} from '../shop{suffix}';
it('nets a basket', () => {{
  const subtotal = netTotal([1]);
  expect(() => total([], {{ skipFree: true }})).toThrow(/no prices in basket/);
}});
"""
    change = Change({f"shop{suffix}": old}, {f"shop{suffix}": new}, {f"test/shop.test{suffix}": test})
    return change, {"netTotal": "function", "skipFree": "option", "no prices in basket": "message"}


PLANTED = {
    "python": (
        python(
            '''def total(prices, skip_free=False):
    """Adds up every price there is."""
    if not prices:
        raise ValueError("no prices "
                         f"in basket {prices}")
    return sum(prices)


class Till:
    def __init__(self):
        self.opened_at = 0

    def net_total(
        self,
        prices: list[int],
    ) -> int:
        subtotal = sum(prices)
        return subtotal
''',
            """subtotal = shop.Till().net_total([1]) + shop.Till().opened_at
    with pytest.raises(ValueError, match="no prices in basket"):
        shop.total([], skip_free=True), "Adds up every price there is."
""",
        ),
        {"skip_free": "keyword", "Till": "class", "opened_at": "field", "net_total": "function"}
        | {"no prices in basket": "message"},
    ),
    "javascript": javascript(".js", ""),
    "typescript": javascript(".ts", ": number[]"),
    "go": (
        Change(
            {"shop.go": "package shop\n\ntype Till struct {\n\tOpen bool\n}\n"},
            {
                "shop.go": """package shop

type Till struct {
	Open bool
	SkipFree bool
}

func (t *Till) NetTotal(prices []int) error {
	subtotal := 0
	return fmt.Errorf("no prices in basket %d", subtotal)
}
"""
            },
            {
                "shop_test.go": """package shop

func TestNet(t *testing.T) {
	subtotal := (&Till{Open: true, SkipFree: true}).NetTotal(nil)
	if subtotal.Error() != "no prices in basket 0" {
		t.Fatal("wrong error")
	}
}
"""
            },
        ),
        {"SkipFree": "field", "NetTotal": "function", "no prices in basket 0": "message"},
    ),
    "rust": (
        Change(
            {"src/lib.rs": "pub enum Fault {\n    Closed,\n}\n"},
            {
                "src/lib.rs": """pub enum Fault {
    Closed,
    EmptyBasket(String),
}

pub fn net_total<'a>(prices: &'a [u32]) -> Fault {
    let subtotal = prices.len();
    Fault::EmptyBasket(format!("no prices in basket {subtotal}"))
}
"""
            },
            {
                "tests/net.rs": """#[test]
fn nets() {
    let subtotal = shop::net_total(&[]);
    assert_eq!(subtotal, Fault::EmptyBasket("no prices in basket 0".into()));
}
"""
            },
        ),
        {"EmptyBasket": "field", "net_total": "function", "no prices in basket 0": "message"},
    ),
    "java": (
        Change(
            {"src/main/java/Till.java": "public class Till {\n}\n"},
            {
                "src/main/java/Till.java": """public class Till {
    public static final int MOST_ITEMS = 9;

    public int netTotal(int[] prices) {
        int subtotal = prices.length;
        throw new IllegalStateException("no prices in basket " + subtotal);
    }
}
"""
            },
            {
                "src/test/java/TillTest.java": """class TillTest {
    @Test
    void nets() {
        int subtotal = Till.MOST_ITEMS;
        assertEquals("no prices in basket 0", thrown(() -> new Till().netTotal(null)).getMessage());
    }
}
"""
            },
        ),
        {"MOST_ITEMS": "field", "netTotal": "function", "no prices in basket 0": "message"},
    ),
}
each_language = pytest.mark.parametrize(("change", "planted"), PLANTED.values(), ids=PLANTED)


@each_language
@pytest.mark.parametrize("with_tree", [True, False])
def test_planted_names_are_found_and_shared_locals_are_not(change, planted, with_tree):
    assert change.names(with_tree=with_tree) == planted


@each_language
def test_each_is_placed_in_the_test_and_in_the_fix(change, planted):
    for found in change.unstated():
        for files, place in ((change.tests, found.used), (change.fix, found.added)):
            assert files[place.path].split("\n")[place.line - 1].strip() == place.code
        assert found.name in found.used.code


@each_language
def test_a_statement_that_gives_them_is_fair(change, planted):
    assert change.names(f"{VAGUE} Add {', '.join(planted)}.") == {}


@each_language
def test_the_added_interface_makes_it_fair_and_does_not_leak(change, planted):
    stated = with_interface(VAGUE, change.unstated(), change.screen)
    assert stated.statement.startswith(VAGUE)
    assert change.names(stated.statement) == {}
    assert verdict(change.screen(stated.statement)) == "clean"


@each_language
def test_files_with_windows_line_ends_and_a_byte_order_mark_give_the_same(change, planted):
    sides = (change.start, change.fix, change.tests)
    saved = ({path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()} for files in sides)
    assert Change(*saved).names() == planted


@each_language
def test_tests_that_the_solver_is_given_hide_nothing(change, planted):
    assert Change(change.start | change.tests, change.fix, {}).names() == {}


def test_the_interface_has_signatures_and_does_not_name_the_changed_function():
    change = PLANTED["python"][0]
    statement = with_interface(VAGUE, change.unstated(), change.screen).statement
    assert "- The method `net_total` of `Till`: `def net_total(self, prices: list[int]) -> int`" in statement
    assert "- The keyword argument `skip_free`\n" in statement


def test_a_message_that_looks_like_code_is_quoted():
    change = python('def total(prices):\n    fail("no price (or tax) set")\n', 'assert said("no price (or tax) set")')
    assert with_interface(VAGUE, change.unstated(), change.screen).statement.endswith('"no price (or tax) set"')


def test_a_private_helper_is_withheld_as_it_would_leak():
    change = python("def _add_up(prices):\n    return 1\n", "assert shop._add_up([1])")
    stated = with_interface(VAGUE, change.unstated(), change.screen)
    assert (stated.statement, [each.name for each in stated.withheld]) == (VAGUE, ["_add_up"])


def test_only_scored_tests_count():
    change = python("def net_total():\n    return 1\n", "assert shop.net_total()\n\n\ndef test_other():\n    pass")
    assert change.names(scored=["tests/test_shop.py::test_other"]) == {}
    assert change.names(scored=["tests/test_shop.py::test_new[1]"]) == {"net_total": "function"}
    change = PLANTED["javascript"][0]
    assert change.names(scored=["test/shop.test.js::another"]) == {"netTotal": "function"}  # It is still imported.
    assert len(change.names(scored=["test/shop.test.js::shop > nets a basket"])) == 3


def test_an_unscored_test_must_still_compile():
    assert set(PLANTED["go"][0].names(scored=["shop_test.go::TestOther"])) == {"SkipFree", "NetTotal"}


def test_what_the_starting_state_has_is_not_new():
    fix, test = (
        'def net_total():\n    return "no prices in basket"\n',
        'assert shop.net_total() == "no prices in basket"',
    )
    change = python(fix, test, **{"other.py": fix})
    assert change.names() == {}
    assert len(change.names(with_tree=False)) == 2


def test_an_everyday_word_in_a_comment_is_no_name():
    change = python("def refund():\n    return 1\n", "assert shop.refund()", **{"other.py": "# We never refund.\n"})
    assert change.names() == {"refund": "function"}


@pytest.mark.parametrize(
    ("line", "test", "expected"),
    [
        ('return "unpriced"', 'assert shop.total([]) == "unpriced"', {"unpriced": "literal"}),
        ("return 4096", "assert shop.total([]) == 4096", {"4096": "literal"}),
        ('return kwargs.get("skip_free")', "assert shop.total([], skip_free=1)", {"skip_free": "option"}),
        ("return sum(prices) * 100", "assert shop.total([1]) == 100", {}),
        ("return math.fsum(prices)", "assert shop.total([1]) == math.fsum([1])", {}),
        ('raise ValueError("the basket has no prices")', 'assert fails(shop.total, []), "the test has failed"', {}),
    ],
)
def test_literals_and_options(line, test, expected):
    assert python(f"def total(prices):\n    {line}\n", test).names() == expected


def test_a_new_module_is_found():
    tests = {"tests/test_tax.py": "from shop import levies\n"}
    assert Change({"shop/a.py": ""}, {"shop/levies.py": "x = 1\n"}, tests).names() == {"levies": "module"}


def test_a_version_in_a_manifest_is_no_message():
    manifest = '{\n  "left-pad": "^1.30.10"\n}\n'
    assert Change({}, {"package-lock.json": manifest}, {"package.json": manifest}).names() == {}


def test_a_message_in_a_snapshot_is_found():
    change = python('def total(prices):\n    print("no prices in basket")\n', "pass")
    change.tests["tests/expected.txt"] = "warning: no prices in basket\n"
    assert change.names() == {"warning: no prices in basket": "message"}


PIECES = ['"', "'", '"""', "`", "/*", "*/", "//", "#", "\\", "\n", "    ", "(", ")", "{", ":", "=", ".", "ab", "def "]
SOURCES = st.lists(st.sampled_from([*PIECES, "fn ", "r#", "é", "\r", "/"]), max_size=40).map("".join)


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(SOURCES, SOURCES, SOURCES, st.sampled_from([".py", ".js", ".go", ".rs", ".java", ".json"]), st.booleans())
def test_any_source_gives_findings_that_an_interface_settles(old, new, test, suffix, with_tree):
    change = Change({f"a{suffix}": f"{old}\n"}, {f"a{suffix}": f"{new}\n"}, {f"t{suffix}": f"{test}\n{new}\n"})
    stated = with_interface("", change.unstated("", with_tree=with_tree), lambda statement: ())
    assert change.names(stated.statement, with_tree=with_tree) == {}


BULK = "def total(prices):\n    return sum(prices)\n\n\ndef is_bulk(count):\n    return count > 9\n"


def test_a_docstring_under_a_licence_line_does_not_hide_the_code():
    head = '# Copyright\n"""\nPrices.\n"""\n'
    assert "is_bulk" in python(head + BULK, "assert shop.is_bulk(10)", start=head + BULK.split("\n\n")[0]).names()


def test_a_helper_that_is_named_like_a_test_counts_for_those_that_call_it():
    change = python(BULK, "assert testing_basket()\n\n\ndef testing_basket():\n    return shop.is_bulk(10)")
    assert "is_bulk" in change.names(scored=["tests/test_shop.py::test_new"])


@pytest.mark.parametrize(("title", "shown"), [("case %#", "case 0"), ("9%% off", "9% off"), ("caf\\u00e9", "café")])
def test_a_title_is_matched_to_its_id_whatever_its_escapes(title, shown):
    fix = "export function ticks(s) {\n  return /`/.test(s);\n}\nexport function isBulk(n) {\n  return n;\n}\n"
    test = f"it('{title}', () => {{\n  expect(isBulk(1)).toBe(1);\n}});\n"
    assert "isBulk" in Change({}, {"shop.js": fix}, {"a.test.js": test}).names(scored=[f"a.test.js::{shown}"])


def test_the_value_of_an_objects_member_is_neither_interface_nor_a_signature_to_the_screen():
    members = "  same: x => x,\n  bulkLimit: Math.ceil(BOX * width - 1),\n"
    start, fix = ({"shop.js": f"export const rules = {{\n{each}}};\n"} for each in ("", members))
    change = Change(start, fix, {"a.test.js": "expect(rules.bulkLimit).toBe(3);\n"})
    assert [(each.name, each.signature) for each in change.unstated()] == [("bulkLimit", "")]
    assert verdict(change.screen("Add `bulkLimit: Math.ceil(BOX * width - 1)`.")) == "leak"
