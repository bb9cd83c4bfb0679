"""What can be read off a project's tests: where they are, what they import, and how pytest is set up."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Any

from harness.git.tree import Tree
from harness.languages.base import Role
from harness.languages.common import nearest_by_name, wanted_service
from harness.languages.config import parse_ini, parse_toml, strings, table
from harness.languages.python.paths import roles

_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)|importorskip\(\s*['\"](\w+)", re.MULTILINE)
_DEFAULT_FILES = ("test_*.py", "*_test.py")
_UNITTEST_FILES = ("test*.py", "Test*.py", "*_tests.py", "*Test.py", "*Tests.py", "unittest_*.py")
_NOT_THE_SUITE = frozenset({"doc", "docs", "example", "examples", "benchmark", "benchmarks", "bench", "scripts"})
_NO_MODULE = re.compile(r"No module named '?([\w.]+)|could not import '([\w.]+)")


def python_files(tree: Tree, *wanted: Role) -> list[str]:
    found = roles([path for path in tree if path.endswith(".py")], tree)
    return [path for path, role in found.items() if role in wanted]


def imported_by_tests(tree: Tree) -> set[str]:
    """Top-level module names."""
    sources = (tree[path] for path in python_files(tree, Role.TEST, Role.TEST_SUPPORT))
    return {(plain or optional).decode() for source in sources for plain, optional in _IMPORT.findall(source)}


def pytest_settings(tree: Tree) -> dict[str, Any]:
    """From the file that pytest itself would choose."""
    for name in ("pytest.toml", ".pytest.toml"):
        if name in tree:
            return table(parse_toml(tree[name]), "pytest")
    for name in ("pytest.ini", ".pytest.ini"):
        if name in tree:
            return table(parse_ini(tree[name]), "pytest")
    native = table(parse_toml(tree.get("pyproject.toml", b"")), "tool.pytest")
    return (
        table(native, "ini_options")
        or native
        or table(parse_ini(tree.get("tox.ini", b"")), "pytest")
        or table(parse_ini(tree.get("setup.cfg", b"")), "tool:pytest")
    )


def added_options(settings: dict[str, Any]) -> list[str]:
    try:
        return shlex.split(" ".join(strings(settings.get("addopts"))))
    except ValueError:
        return []


def suite_paths(tree: Tree, settings: dict[str, Any]) -> tuple[str, ...]:
    """Without `testpaths`, pytest would also import whatever looks like a test among docs and examples."""
    if settings.get("testpaths"):
        return ()
    tops = {path.partition("/")[0] for path in python_files(tree, Role.TEST)}
    ignored = " ".join(strings(settings.get("norecursedirs"))).split()
    ignored += [option[9:].strip("./") for option in added_options(settings) if option.startswith("--ignore=")]
    kept = (top for top in tops - _NOT_THE_SUITE if not any(fnmatch(top, name) for name in [".*", "-*", *ignored]))
    return tuple(sorted(kept))


def discovery_arguments(tree: Tree, settings: dict[str, Any]) -> list[str]:
    """unittest finds tests in files, such as `tests.py`, that pytest passes over unless told."""
    if settings.get("python_files"):
        return []
    missed = (
        posixpath.basename(path)
        for path in python_files(tree, Role.TEST)
        if not any(fnmatch(posixpath.basename(path), pattern) for pattern in _DEFAULT_FILES)
        and re.search(rb"TestCase|^def test", tree[path], re.MULTILINE)
    )
    patterns = sorted({pattern for name in missed for pattern in _UNITTEST_FILES if fnmatch(name, pattern)})
    return ["-o", f"python_files={' '.join([*_DEFAULT_FILES, *patterns])}"] if patterns else []


def nearest_tests(changed: Sequence[str], tree: Tree) -> list[str]:
    relevant = [path for path, role in roles(changed, tree).items() if role is not Role.OTHER]
    return nearest_by_name(relevant, python_files(tree, Role.TEST), tree)


def wanted_dependency(message: str, tree: Tree) -> str | None:
    for names in _NO_MODULE.findall(message):
        top = "".join(names).partition(".")[0]
        own = re.compile(rf"(.*/)?{re.escape(top)}(/.*)?\.(py|pyx|c|cpp)")
        parents = (match[1] or "" for path in tree if top in path and (match := own.fullmatch(path)))
        # `shop/backends/redis.py` is not what `import redis` finds.
        if all(f"{parent}__init__.py" in tree for parent in parents):
            return f"the module {''.join(names)}"
    if fixture := re.search(r"fixture '\w+' not found", message):
        return f"a pytest plugin ({fixture[0]})"
    return wanted_service(message)
