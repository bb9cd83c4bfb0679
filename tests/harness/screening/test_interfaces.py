"""Only the interface of a new definition may be quoted."""

import difflib

import pytest

from harness.screening.leaks import screen

GAP = "".join(f"step{number} = {number}\n" for number in range(9))
OLD = f"class A:\n    @cache\n    def run(self, word=r'a'):\n        return 1\n{GAP}class B:\n    size = 1\n"
GAINED = "\n    def run(self):\n        return 2\n"
CACHE, PATTERN = "@lru_cache(maxsize=None, typed=True)", r"^\w+[.]\d*$"
RETRY = "@retry(times=3, backoff=2, on=(Timeout, Reset))"
SUM = "Math.max(roundEven(price * rate, 4), floorPrice)"
DEFAULT = "limit=max(floor_price, rate * 4)"


def solutions(quote, old, new, path, *, has_start):
    patch = "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}"))
    findings = screen(f"Try `{quote}` there.", patch.encode(), {path: old.encode()} if has_start else None)
    return [each.text for each in findings if (each.kind, each.severity) == ("solution", "leak")]


@pytest.mark.parametrize("has_start", [True, False])
@pytest.mark.parametrize(
    ("quote", "old", "new", "path"),
    [
        (CACHE, OLD, OLD.replace("@cache", CACHE) + GAINED, "a.py"),
        (PATTERN, OLD, OLD.replace("r'a'", f"r'{PATTERN}'") + GAINED, "a.py"),
        (RETRY, OLD, f"{OLD}{RETRY}\ndef fetch():\n    return 2\n", "a.py"),
        (DEFAULT, "def f():\n    pass\n", f"def f(\n    {DEFAULT},\n):\n    pass\n", "a.py"),
        (DEFAULT, "def f():\n    pass\n", f"def f():\n    def g(\n        {DEFAULT},\n    ): pass\n", "a.py"),
        (SUM, "function f() {\n}\n", f"function f() {{\n  const total = (\n    {SUM}\n  );\n}}\n", "a.js"),
    ],
    ids=["decorator", "default", "arguments", "old function", "local function", "brackets"],
)
def test_code_beside_a_new_signature_is_still_the_fix(quote, old, new, path, has_start):
    assert quote in solutions(quote, old, new, path, has_start=has_start)


@pytest.mark.parametrize("has_start", [True, False])
@pytest.mark.parametrize("body", ["\n    return 2", " return 2", " ..."])
def test_the_parameters_of_a_new_function_may_be_given(body, has_start):
    assert not solutions(DEFAULT, OLD, f"{OLD}def fetch(\n    {DEFAULT},\n):{body}\n", "a.py", has_start=has_start)
