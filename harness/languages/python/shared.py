"""Which parts of a Python manifest are about the tests."""

import ast
import re
from typing import Any

from harness.languages.config import parse_ini, parse_toml, table
from harness.languages.manifests import Manifests, Reading

_TEST_GROUP = re.compile(r"(.*[_-])?(tests?|testing|dev)([_-].*)?")
_TEST_TABLES = re.compile(
    r"tool\.(pytest|coverage|tox|nox|hatch\.envs|(poetry|pdm|uv)\.dev-dependencies)"
    rf"|(dependency-groups|project\.optional-dependencies|tool\.poetry\.group)\.{_TEST_GROUP.pattern}"
    rf"|tool:pytest|pytest|coverage:.*|tox:.*|testenv.*|options\.tests_require"
    rf"|options\.extras_require\.{_TEST_GROUP.pattern}"
)


def _without_tests(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    kept = {}
    for key, value in values.items():
        if not _TEST_TABLES.fullmatch(prefix + key):
            rest = _without_tests(value, f"{prefix}{key}.") if isinstance(value, dict) else value
            if rest != {}:
                kept[key] = rest
    return kept


def _read_pyproject(content: bytes) -> Reading | None:
    values = parse_toml(content)
    if values is None:
        return None
    places = ("tool.pytest", "project.entry-points.pytest11", "tool.poetry.plugins.pytest11")
    return Reading(_without_tests(values), values, [table(values, place) for place in places])


def _read_setup_cfg(content: bytes) -> Reading | None:
    values = parse_ini(content)
    if values is None:
        return None
    plugins = values.get("options.entry_points", {}).get("pytest11")
    return Reading(_without_tests(values), values, [values.get("tool:pytest"), values.get("pytest"), plugins])


def _read_setup_py(content: bytes) -> Reading | None:
    try:
        module = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError):
        return None
    whole = ast.dump(module)
    for call in (node for node in ast.walk(module) if isinstance(node, ast.Call)):
        call.keywords = [keyword for keyword in call.keywords if keyword.arg != "tests_require"]
        for keyword in call.keywords:
            if keyword.arg == "extras_require" and isinstance(extras := keyword.value, ast.Dict):
                pairs = [pair for pair in zip(extras.keys, extras.values, strict=True) if not _names_tests(pair[0])]
                extras.keys, extras.values = [key for key, _ in pairs], [value for _, value in pairs]
    return Reading(ast.dump(module), whole, [whole.count("pytest11")])


def _names_tests(key: ast.expr | None) -> bool:
    return isinstance(key, ast.Constant) and bool(_TEST_GROUP.fullmatch(str(key.value)))


SHARED = Manifests({"pyproject.toml": _read_pyproject, "setup.cfg": _read_setup_cfg, "setup.py": _read_setup_py})
