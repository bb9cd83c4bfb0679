"""The objects that a test file is about: by the call graph, or by a model that reads the file."""

import posixpath
import re
from collections.abc import Sequence

from pydantic import BaseModel

from harness.features.survey import Survey
from harness.features.units import Unit
from harness.git.tree import text
from harness.llm.client import Model, quoted
from harness.runners.base import file_of

_MOST_OFFERED = 80
_INSTRUCTIONS = """You are given a Python test file, and numbered functions, classes and methods that its tests use.
Choose those whose behaviour the file sets out to check. Leave out those that it only uses to prepare an input, to read
a result, or to check something else. Answer with their numbers, the most central first."""


class _Choice(BaseModel):
    subjects: list[int]


def candidates(survey: Survey, seed: str) -> list[Unit]:
    """The public objects that the file's tests call or name, the most used first."""
    index = survey.index
    named = {used for unit in index.modules[seed].units.values() for used in index.uses[unit]}
    # A test that the file only inherits or imports is about another file's objects.
    written = {test for unit, own in survey.tests_in.items() if unit.path == seed and _is_written(unit) for test in own}
    weights = {}
    for unit in named | {unit for unit, tests in survey.called_by.items() if tests & written}:
        if unit.is_code and not index.is_test(unit) and not re.search(r"(^|\.)_", unit.name):
            tests = survey.run_by if unit in named and unit.kind != "method" else survey.called_by
            # A class may have no code but that of its bases.
            bases = (used for used in index.uses[unit] if unit in named and used.kind == unit.kind == "class")
            if own := _of(seed, tests.get(unit) or {test for base in bases for test in tests.get(base, ())}):
                weights[unit] = own
    return sorted(weights, key=lambda unit: (-weights[unit], unit.kind == "method", unit.id))


def _is_written(unit: Unit) -> bool:
    return unit.kind not in ("class", "import")


def _of(seed: str, tests: set[str]) -> int:
    return sum(file_of(test) == seed for test in tests)


def by_graph(survey: Survey, seed: str) -> list[Unit]:
    """Those that the file or its tests are named after, or that it calls more than all other files do."""
    topic = re.sub(r"^tests?_?|_tests?$", "", posixpath.basename(seed).removesuffix(".py"))
    titles = [_plain(unit.name) for unit in survey.tests_in if unit.path == seed]

    def is_namesake(unit: Unit) -> bool:
        places = survey.index.import_name(unit.path)[-2:]
        return _plain(topic) in map(_plain, (*places, *unit.name.split(".")))

    def is_its_own(unit: Unit) -> bool:
        callers = survey.called_by.get(unit) or survey.run_by[unit]
        in_title = len(unit.short_name) > 3 and any(_plain(unit.short_name) in title for title in titles)
        return _of(seed, callers) >= max(1, len(callers) * (0.25 if in_title else 0.6))

    found = candidates(survey, seed)
    return list(dict.fromkeys([*filter(is_namesake, found), *filter(is_its_own, found)]))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def by_model(model: Model, survey: Survey, seed: str) -> list[Unit]:
    """Empty if it chooses none. Raises ModelError."""
    if not (offered := candidates(survey, seed)[:_MOST_OFFERED]):
        return []
    prompt = quoted("TEST FILE", f"# {seed}\n{text(survey.index.tree, seed)}", 30_000)
    prompt += quoted("OBJECTS", _listing(survey, seed, offered), 30_000)
    numbers = model.ask(_INSTRUCTIONS, prompt, _Choice).subjects
    return [offered[number - 1] for number in dict.fromkeys(numbers) if 1 <= number <= len(offered)]


def _listing(survey: Survey, seed: str, units: Sequence[Unit]) -> str:
    return "\n".join(
        f"{number}. {unit.kind} {unit.name} in {unit.path}, run by {_of(seed, survey.run_by[unit])} of these tests"
        for number, unit in enumerate(units, 1)
    )
