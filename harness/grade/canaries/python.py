"""Canaries for pytest, and for the unittest classes that it runs."""

import re
from collections.abc import Iterator

from harness.grade.canaries.base import Canary, Host, at_the_end

insert = at_the_end

_WRONG_ARGUMENTS = {
    "1, 2": "Equal Is AlmostEqual Greater GreaterEqual",
    "1, 1": "NotEqual IsNot Less",
    "0": "True IsNone",
    "1": "False",
    "None": "IsNotNone",
    "1, []": "In",
    "1, [1]": "NotIn",
    "1, str": "IsInstance",
    "[1], [2]": "ListEqual SequenceEqual CountEqual",
    "{1: 1}, {}": "DictEqual",
    '"a", "b"': "Regex MultiLineEqual",
    "KeyError, int": "Raises",
    'KeyError, "a", int': "RaisesRegex",
}
_OF_UNITTEST = [
    f'__import__("unittest").TestCase().assert{method}({arguments})'
    for arguments, methods in _WRONG_ARGUMENTS.items()
    for method in methods.split()
]
_PROBES = {
    r"\bself\.assert": _OF_UNITTEST,
    r"\braises\(": ['__import__("pytest").raises(KeyError, int)'],
    r"\bapprox\(": ['1 / (1 == __import__("pytest").approx(2))'],
    r"\.assert_called": [
        f'__import__("unittest.mock").mock.Mock().assert_called{form}()' for form in ("", "_with", "_once_with")
    ],
    r"(?s)\bnumpy\b.*\bassert_a": [
        f'__import__("numpy.testing").testing.assert_{form}(1, 2)' for form in ("equal", "array_equal", "allclose")
    ],
}
_FAILS = """
def test_{name}():
    assert 1 == 2
"""
_FAILS_IN_CLASS = """
class Test_{name}(__import__("unittest").TestCase):
    def test_it(self):
        self.assertEqual(1, 2)
"""
_PASSES = """
def test_{name}():
    for probe in [{probes}]:
        try:
            probe()
        except BaseException:
            continue
        raise RuntimeError("An assertion that is wrong did not fail.")
"""


def canaries(host: Host, names: Iterator[str]) -> list[Canary]:
    """The one that must pass is last, where a failure of a fixture's tear-down would land."""
    in_classes = any("::" in test.partition("[")[0] for test in host.tests)
    # pytest runs unittest's tests by other code than its own, and a file may have both.
    failing = [_FAILS] + [_FAILS_IN_CLASS] * bool(in_classes and re.search(r"TestCase|\bself\.assert", host.source))
    probes = (probe for used, probes in _PROBES.items() if re.search(used, host.source) for probe in probes)
    passes = next(names)
    return [
        *(Canary(name, False, code.format(name=name)) for code, name in zip(failing, names, strict=False)),
        Canary(passes, True, _PASSES.format(name=passes, probes=", ".join(f"lambda: {probe}" for probe in probes))),
    ]
