"""Which files of a Go project are tests."""

import posixpath
import re
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.languages import common
from harness.languages.base import Role

TEST_FUNCTION = re.compile(rb"(?m)^func\s+((?:Test|Example|Fuzz)[^\s(\[]*)\s*\(")
_TEST_FOLDER = re.compile(r"_?test_?data|_?(test[_-]?)?fixtures|tests?|test(utils?|helpers?)|e2e|\.?_*snapshots_*")
_MODULE_FILES = ("go.mod", "go.sum", "go.work", "go.work.sum", "Gopkg.toml", "glide.yaml", "Godeps.json")
_NO_PACKAGE = re.compile(
    r"(?:no required module provides package|cannot find (?:module providing )?package|entry for module providing "
    r'package) "?([^\s";:]+)|(\S+): module lookup disabled|open \S+/cache/download/(\S+)/@v/'
)


def roles(paths: Sequence[str], tree: Tree) -> dict[str, Role]:
    return {path: _role(path, tree) for path in paths}


def _role(path: str, tree: Tree) -> Role:
    *folders, name = path.split("/")
    # Both sides need the fix's dependencies, and a patch must not edit the libraries that tests assert with.
    if "vendor" in folders or (name in _MODULE_FILES and is_vendored(posixpath.dirname(path) or ".", tree)):
        return Role.TEST_SETTINGS
    if name.endswith("_test.go") and "testdata" not in folders:
        has_tests = path not in tree or set(TEST_FUNCTION.findall(tree[path])) - {b"TestMain"}
        return Role.TEST if has_tests else Role.TEST_SUPPORT
    is_data = name.endswith(".golden") or (not name.endswith(".go") and common.is_test_data(path))
    if is_data or any(map(_TEST_FOLDER.fullmatch, folders)):
        return Role.TEST_SUPPORT
    if name in _MODULE_FILES or common.is_beside_the_code(path):
        return Role.OTHER
    return Role.OTHER if common.is_documentation(path) and not name.endswith(".go") else Role.SOURCE


def is_vendored(folder: str, tree: Tree) -> bool:
    if common.inside(folder, "go.mod") in tree:
        return common.inside(folder, "vendor/modules.txt") in tree
    return any(path.startswith("vendor/") and path.endswith(".go") for path in tree)


def project_of(path: str, tree: Tree) -> str:
    modules = (folder for folder in common.folders_above(path) if f"{folder}/go.mod" in tree)
    return next((folder for folder in modules if not {"testdata", "vendor"} & set(folder.split("/"))), ".")


def configures_runner(path: str) -> bool:
    return path.endswith("_test.go")


def is_runner_hook(path: str, tree: Tree) -> bool:
    """A new go.mod takes its folder's tests out of the module."""
    return posixpath.basename(path) in ("go.mod", "go.work") and path not in tree


def nearest_tests(changed: Sequence[str], tree: Tree) -> list[str]:
    tests = [path for path in tree if path.endswith("_test.go") and _role(path, tree) is Role.TEST]
    return common.nearest_by_name([path for path in changed if path.endswith(".go")], tests, tree)


def wanted_dependency(message: str, tree: Tree) -> str | None:
    folders = {f"/{posixpath.dirname(path)}" for path in tree if path.endswith(".go")} - {"/"}
    for names in _NO_PACKAGE.findall(message):
        # A package that the fix adds is missing too, before the fix.
        if not any("".join(names).endswith(folder) and "/vendor/" not in folder for folder in folders):
            return f"the package {''.join(names)}"
    if library := re.search(r"fatal error: (\S+\.h): No such file|C compiler \S+ not found", message):
        return f"a C library or compiler ({library[0]})"
    return common.wanted_service(message)
