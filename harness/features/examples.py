"""A few of the calls that the tests made, for a function whose docstring shows none."""

import ast
import re
from collections import defaultdict
from contextlib import suppress

from harness.features.survey import Survey
from harness.features.tracing import Call
from harness.features.units import Function, Unit

_MOST = 4
_LONGEST = 240
# What such a test sees depends on more than the arguments.
_ARRANGED = re.compile(r"patch|mock|freeze|tmp|environ|chdir|open\(", re.IGNORECASE)
_NAMES_A_FILE = re.compile(r"'/(testbed|tmp)\b")


def examples_of(survey: Survey, unit: Unit) -> list[tuple[str, str]]:
    """Calls and their results. Never more than half of those that were seen, so that the tests still judge."""
    node = next((each for each in reversed(unit.nodes) if isinstance(each, Function)), None)
    if unit.kind != "function" or node is None or ">>>" in (ast.get_docstring(node) or ""):
        return []
    results: dict[str, set[str]] = defaultdict(set)
    for test in (test for test in survey.points if test in survey.called_by.get(unit, ())):
        if len(survey.trace.called[test]) == 1 and not _is_arranged(survey, test):
            for call in survey.trace.calls[test]:
                if call.place[1] <= node.lineno and survey.unit_at(call.place) is unit:
                    with suppress(KeyError, ValueError, SyntaxError):
                        results[_written(node, call)].add(call.result)
    steady = [(call, *seen) for call, seen in results.items() if len(seen) == 1]
    short = [(call, result) for call, result in steady if len(call) + len(result) <= _LONGEST]
    short = [example for example in short if not _NAMES_A_FILE.search(example[0])]
    number = min(_MOST, len(short) // 2)
    return [short[at * len(short) // number] for at in range(number)]


def _is_arranged(survey: Survey, test: str) -> bool:
    unit = survey.unit_of(test)
    if unit is None or not unit.lines:
        return True
    return bool(_ARRANGED.search(survey.index.modules[unit.path].text(min(unit.lines), max(unit.lines))))


def _written(node: Function, call: Call) -> str:
    """As a person would: without what the defaults give."""
    given, signature = call.arguments, node.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
    defaults |= {each: value for each, value in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if value}
    extra = ast.literal_eval(given[signature.vararg.arg]) if signature.vararg else ()
    placed = [each for each in positional if extra or each not in defaults or each in signature.posonlyargs]
    words = [*(given[each.arg] for each in placed), *map(repr, extra)]
    for each in (*positional, *signature.kwonlyargs):
        if each not in placed and (each not in defaults or ast.unparse(defaults[each]) != given[each.arg]):
            words.append(f"{each.arg}={given[each.arg]}")
    if signature.kwarg:
        words += [f"{name}={value!r}" for name, value in ast.literal_eval(given[signature.kwarg.arg]).items()]
    return f"{node.name}({', '.join(words)})"
