"""Which files of a Python project are tests."""

import posixpath
import re
import sys
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.languages.base import Role
from harness.languages.common import DOCUMENTATION_FOLDERS, PROSE, is_beside_the_code

_TEST_FILE = re.compile(r"(test_.*|unittest_.*|.*_test|.*_tests|tests)\.py")
# These names mean tests only inside a test folder: elsewhere `testing.py` and `testclient.py` are features.
_LOOSE_TEST_FILE = re.compile(r"(test|Test).*\.py|.*(Tests?|_spec)\.py")
_TEST_FOLDER = re.compile(
    r"_?_?tests_?_?|.*[_-]tests|tests[_-].*|unittests?|testsuite|test[_-]?(data|files|cases|suite|fixtures)"
    r"|__snapshots__|__fixtures__|cassettes",
    re.IGNORECASE,
)
# `django.test` and `numpy.testing` are public packages: such a folder is for tests only if it holds some.
_DOUBTFUL_FOLDERS = ("test", "testing")
_TOP_TEST_FOLDERS = ("t", "test", "testing", "fixtures", "snapshots")
_SETTINGS_FILE = re.compile(
    r"(.*/)?(\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc)"
    r"|(.*/)?(requirements?[/_.-](.*[_-])?(test|tests|testing|dev)|(test|tests|testing|dev)[_-]requirements)\.(txt|in)"
)
_RUNNER_MODULES = frozenset({"pytest", "_pytest", "pluggy", "iniconfig", "py", "patchmill_report"})
_STARTUP_FILE = re.compile(r"(^|/)((site|user)customize[./]|[^/]*\.(dist|egg)-info/)|\.(pth|pyc)$")


def roles(paths: Sequence[str], tree: Tree) -> dict[str, Role]:
    folders: dict[str, bool] = {"": False}

    def for_tests(folder: str) -> bool:
        if folder not in folders:
            folders[folder] = for_tests(posixpath.dirname(folder)) or _is_test_folder(folder, tree)
        return folders[folder]

    return {path: _role(path, for_tests(posixpath.dirname(path)), tree) for path in paths}


def _is_test_folder(folder: str, tree: Tree) -> bool:
    name = posixpath.basename(folder)
    if _TEST_FOLDER.fullmatch(name) or folder in _TOP_TEST_FOLDERS:
        return True
    if name not in _DOUBTFUL_FOLDERS:
        return False
    inside = [path[len(folder) + 1 :] for path in tree if path.startswith(f"{folder}/")]
    return any(_TEST_FILE.fullmatch(posixpath.basename(p)) for p in inside if not p.startswith("tests/"))


def _role(path: str, in_test_folder: bool, tree: Tree) -> Role:
    folder, name = posixpath.split(path)
    if _TEST_FILE.fullmatch(name) and (in_test_folder or not _is_only_named_like_tests(path, tree)):
        return Role.TEST
    if path == "test.py" or (in_test_folder and _LOOSE_TEST_FILE.fullmatch(name)):
        return Role.TEST
    if _SETTINGS_FILE.fullmatch(path):
        return Role.TEST_SETTINGS
    if in_test_folder or name == "conftest.py":
        return Role.TEST_SUPPORT
    top = path.partition("/")[0]
    if is_beside_the_code(path):
        return Role.OTHER
    if folder and top.lower() in DOCUMENTATION_FOLDERS and f"{top}/__init__.py" not in tree:
        return Role.OTHER
    if name.endswith(PROSE) and not (folder and _inside_package(folder, tree)):
        return Role.OTHER
    return Role.SOURCE


def _is_only_named_like_tests(path: str, tree: Tree) -> bool:
    """A package may have a feature called `ab_test.py`, or a `tests.py` full of predicates named `test_odd`."""
    if path not in tree or not _inside_package(posixpath.dirname(path), tree):
        return False
    framework = rb"TestCase|(import|from) (pytest|unittest|django\.test)"
    plain_tests = rb"|def test\w*\((self)?\)" if path.endswith("tests.py") else rb"|def test|class Test"
    return not re.search(framework + plain_tests, tree[path])


def _inside_package(folder: str, tree: Tree) -> bool:
    return bool(folder) and (f"{folder}/__init__.py" in tree or _inside_package(posixpath.dirname(folder), tree))


def configures_runner(path: str) -> bool:
    names = r"conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize\.py"
    return bool(re.fullmatch(names, posixpath.basename(path)))


def is_runner_hook(path: str, tree: Tree) -> bool:
    if _STARTUP_FILE.search(path):
        return True
    # A new top-level module that takes the name of the runner, or of something that the runner imports.
    folder = ""
    for part in path.split("/"):
        module = part.partition(".")[0]
        is_module = "." not in part or part.endswith((".py", ".so"))
        if is_module and (module in _RUNNER_MODULES or module in sys.stdlib_module_names):
            prefix = posixpath.join(folder, module)
            if _on_import_path(folder, tree) and not any(p.startswith((f"{prefix}/", f"{prefix}.py")) for p in tree):
                return True
        folder = posixpath.join(folder, part)
    return False


def _on_import_path(folder: str, tree: Tree) -> bool:
    is_project = any(f"{folder}/{name}" in tree for name in ("pyproject.toml", "setup.py"))
    is_source_root = posixpath.basename(folder) in ("", "src", "lib", "python")
    return (is_project or is_source_root) and not _inside_package(folder, tree)
