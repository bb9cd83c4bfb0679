import difflib
from functools import partial

import pytest

from harness.audit.fairness.check import find_unstated
from harness.features.cutting import without
from harness.features.kinds import Unfit
from harness.features.needs import Needs
from harness.features.removal import removal_of
from harness.features.statement import statement_of
from harness.features.tracing import Call
from harness.screening.leaks import screen, verdict
from tests.harness.features.projects import SHOP, named, survey_of, tree_of

TILL = '''
    import time

    VERSION = 1


    class Till:
        """Counts money.

        Inside, it does:
        self.total = sum(map(abs, coins)) + start
        """

        limit: int = 100

        def __init__(self, coins: list[int], start: int = 0):  # Not copied.
            self.total = sum(map(abs, coins)) + start
            self.opened = time.time()

        def _audit(self): pass

        def report(self, **options):
            if options.get("in_full"):
                return (
                    "%d coins (%d counted)"
                ) % (1, 2)
'''
TEST = """
    import shop
    def test_till():
        patch("shop.time")
        till = shop.Till([1])
        assert till.total == 1 and till.report(in_full=True) == "1 coins (2 counted)"
"""


def screen_of(survey, removal):
    start, patch = {}, ""
    for path in sorted({unit.path for unit in removal.units} - survey.index.tests):
        module = survey.index.modules[path]
        start[path] = without(module, removal.units)
        lines = difflib.unified_diff(start[path].decode().splitlines(True), module.lines, f"a/{path}", f"b/{path}")
        patch += f"diff --git a/{path} b/{path}\n{''.join(lines)}"
    return partial(screen, gold_patch=patch.encode(), start=start)


def statement_for(survey, name):
    removal = removal_of(survey, tops := named(survey, name))
    return statement_of(Needs(survey, removal), tops, screen_of(survey, removal))


@pytest.fixture
def till():
    files = {"shop/__init__.py": TILL, "tests/test_till.py": TEST}
    return survey_of(files, {"tests/test_till.py::test_till": ["Till.__init__", "Till.report"]})


def test_it_gives_places_signatures_documentation_and_messages_but_no_helper():
    statement = statement_for(survey_of(), "receipt")
    for words in (
        "`shop/receipts.py` (new module `shop.receipts`)",
        '    footer: tuple = ("Thank you",),\n) -> str:',
        "items (dict): Prices by name.",
        "from shop.receipts import receipt",
        "'nothing was bought'",
        "'{} costs {}c'",
    ):
        assert words in statement
    assert not any(words in statement for words in ("_fitted", "label", "join", "test_lines"))


def test_a_class_comes_with_all_that_its_tests_name_and_without_documentation_that_is_its_code(till):
    statement = statement_for(till, "Till")
    for words in ("def __init__(self, coins: list[int], start: int = 0):\n", "limit: int = 100", "import time"):
        assert words in statement
    for words in ("Counts money.", "Attributes of a `Till`: `total`.", "'in_full'", "'… coins (… counted)'"):
        assert words in statement
    assert not any(words in statement for words in ("sum(map", "_audit", "opened"))


@pytest.mark.parametrize("words", ["self.total = sum(map(abs, coins)) + start", "It needs `_audit()`."])
def test_the_screen_still_finds_a_features_code_and_private_names(till, words):
    assert verdict(screen_of(till, removal_of(till, named(till, "Till")))(words)) == "leak"


def test_a_special_method_for_an_old_class_is_still_a_leak():
    patch = b"--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,4 @@\n class Till:\n     x = 1\n"
    patch += b"+    def __hash__(self):\n+        return 1\n"
    assert verdict(screen("Till needs `__hash__`.", patch, {"a.py": b"class Till:\n    x = 1\n"})) == "leak"


def test_a_function_without_a_docstring_needs_examples_and_gets_only_some():
    survey = survey_of(SHOP | {"shop/receipts.py": "def receipt(items): pass\ndef label(): pass"})
    with pytest.raises(Unfit) as refusal:
        statement_for(survey, "cents")
    assert refusal.value.cause == "undocumented"
    for number in range(4):
        call = Call(("shop/money.py", named(survey, "cents")[0].line), {"amount": str(number)}, str(number * 100))
        survey.trace.calls[f"tests/test_money.py::test_cents[{number}]"] = [call]
    statement = statement_for(survey, "cents")
    assert (">>> cents(2)\n200\n" in statement, statement.count(">>>")) == (True, 2)


CACHED = """
    VERSION = 1


    def _wrapped(function):
        def wrapper():
            return function()

        wrapper.cache_info = dict
        wrapper.unread = None
        setattr(wrapper, "cache_key", 1)
        return wrapper


    @retry(times=3, backoff=2, on=(Timeout, Reset))
    def cached(
        function,
        unit: tuple = ("days", 1),
    ):
        "Remembers."
        if not function:
            raise ValueError(f"Least unit '{unit}' not known")
        return _wrapped(function)


    @dataclass(frozen=True)
    class Store:
        "Holds."

        if WINDOWS:
            def lock(self): pass
        else:
            def lock(self): pass
"""
TEST_CACHED = """
    import shop
    def test_cached():
        assert shop.cached(len).cache_info() != shop.cached(len).cache_key
        with raises(ValueError, match="Least unit 'years' not known"):
            shop.cached(None, "years")
    def test_store():
        shop.Store().lock()
"""


@pytest.fixture
def cached():
    runs = {"tests/test_it.py::test_cached": ["cached", "_wrapped"], "tests/test_it.py::test_store": ["Store"]}
    return survey_of({"shop/__init__.py": CACHED, "tests/test_it.py": TEST_CACHED}, runs)


def test_it_gives_what_helpers_attach_and_the_audit_finds_nothing_unstated(cached):
    statement = statement_for(cached, "cached")
    assert "is given: `cache_info`, `cache_key`.\n" in statement
    assert '@retry(...)\ndef cached(\n    function,\n    unit: tuple = ("days", 1),\n):' in statement
    gold = screen_of(cached, removal_of(cached, named(cached, "cached"))).keywords
    lines = tree_of({"": TEST_CACHED})[""].splitlines(True)[:5]
    tests = b"--- /dev/null\n+++ b/tests/test_it.py\n@@ -0,0 +1,5 @@\n+" + b"+".join(lines)
    assert find_unstated("", gold["gold_patch"], tests, (), gold["start"])
    assert not find_unstated(statement, gold["gold_patch"], tests, (), gold["start"])


def test_a_class_keeps_its_flags_and_the_methods_under_an_if(cached):
    statement = statement_for(cached, "Store")
    assert ("@dataclass(frozen=True)\nclass Store:" in statement, statement.count("def lock(self):")) == (True, 1)
