"""Manifests hold both sides: test dependencies and runner settings belong to the tests, the rest to the fix."""

import ast
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.git import hunks
from harness.languages.python.config import parse_ini, parse_toml, table

_TEST_GROUP = re.compile(r"(.*[_-])?(tests?|testing|dev)([_-].*)?")
_TEST_TABLES = re.compile(
    r"tool\.(pytest|coverage|tox|nox|hatch\.envs|(poetry|pdm|uv)\.dev-dependencies)"
    rf"|(dependency-groups|project\.optional-dependencies|tool\.poetry\.group)\.{_TEST_GROUP.pattern}"
    rf"|tool:pytest|pytest|coverage:.*|tox:.*|testenv.*|options\.tests_require"
    rf"|options\.extras_require\.{_TEST_GROUP.pattern}"
)


@dataclass(frozen=True)
class _Reading:
    product: object
    """All that is not about the tests."""
    whole: object
    runner: object
    """What steers pytest: its settings, and the plugins that the project registers."""


def is_shared(path: str) -> bool:
    return posixpath.basename(path) in _READERS


def divide(path: str, old: bytes, new: bytes) -> tuple[bytes, bytes]:
    read = _READERS[posixpath.basename(path)]
    original = read(old)

    def only_tests(content: bytes) -> bool:
        reading = read(content)
        return bool(original and reading and reading.product == original.product and reading != original)

    if only_tests(new):
        return new, old
    tests, fix = hunks.divide(old, new, only_tests)
    return (tests, fix) if only_tests(tests) and read(fix) else (old, new)


def without_tampering(path: str, content: bytes, before: bytes, after: bytes) -> bytes:
    read = _READERS[posixpath.basename(path)]

    def settings(text: bytes) -> object:
        reading = read(text)
        return reading.runner if reading else None

    allowed = (settings(before), settings(after))
    if settings(content) in allowed:
        return content
    harmless, _ = hunks.divide(before, content, lambda edited: settings(edited) in allowed)
    return harmless if settings(harmless) in allowed else before


def _without_tests(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    kept = {}
    for key, value in values.items():
        if not _TEST_TABLES.fullmatch(prefix + key):
            rest = _without_tests(value, f"{prefix}{key}.") if isinstance(value, dict) else value
            if rest != {}:
                kept[key] = rest
    return kept


def _read_pyproject(content: bytes) -> _Reading | None:
    values = parse_toml(content)
    if values is None:
        return None
    places = ("tool.pytest", "project.entry-points.pytest11", "tool.poetry.plugins.pytest11")
    return _Reading(_without_tests(values), values, [table(values, place) for place in places])


def _read_setup_cfg(content: bytes) -> _Reading | None:
    values = parse_ini(content)
    if values is None:
        return None
    plugins = values.get("options.entry_points", {}).get("pytest11")
    return _Reading(_without_tests(values), values, [values.get("tool:pytest"), values.get("pytest"), plugins])


def _read_setup_py(content: bytes) -> _Reading | None:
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
    return _Reading(ast.dump(module), whole, [whole.count("pytest11")])


def _names_tests(key: ast.expr | None) -> bool:
    return isinstance(key, ast.Constant) and bool(_TEST_GROUP.fullmatch(str(key.value)))


_READERS: dict[str, Callable[[bytes], _Reading | None]] = {
    "pyproject.toml": _read_pyproject,
    "setup.cfg": _read_setup_cfg,
    "setup.py": _read_setup_py,
}
