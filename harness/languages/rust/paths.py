"""Which files of a Rust project are tests."""

import posixpath
import re
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.languages import common
from harness.languages.base import InlineTests, Role
from harness.languages.rust import inline

_TEST_FOLDER = re.compile(
    r"tests|testsuite|test[_-]?(data|files|cases|fixtures)|fixtures|snapshots|proptest-regressions"
)
_TEST_FILE = re.compile(r"tests?\.rs|.*_tests?\.rs")
_HAS_TESTS = re.compile(rb"#\[[\w:]*(test|quickcheck)|test\w*!")
_SETTINGS = re.compile(r"(.*/)?(\.cargo/config(\.toml)?|\.config/(nextest\.toml|insta\.yaml))")
_NOT_THE_PRODUCT = ("benches", "examples", "fuzz")
_UNDER_CFG_TEST = rb"#\[cfg\((?:all\()?\s*test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\([^)]*\))?\s+)?mod\s+%s\s*;"
_NO_CRATE = re.compile(
    r"no matching package (?:named|found)\s+(?:searched package name: )?`([\w-]+)`|failed to download `([^`]+)`"
)


def roles(paths: Sequence[str], tree: Tree) -> dict[str, Role]:
    return {path: _role(path, tree) for path in paths}


def _role(path: str, tree: Tree) -> Role:
    *folders, name = path.split("/")
    if _SETTINGS.fullmatch(path):
        return Role.TEST_SETTINGS
    in_source = "src" in folders and not any(map(_TEST_FOLDER.fullmatch, folders[: folders.index("src")]))
    if name.endswith(".rs") and in_source:
        is_for_tests = _is_test_module(path, tree)
    elif name.endswith(".rs"):
        is_for_tests = is_among_tests(path) or bool(_TEST_FILE.fullmatch(name))
    else:
        is_for_tests = is_among_tests(path) or (name != "Cargo.toml" and common.is_test_data(path))
    if is_for_tests or name.endswith(".snap"):
        has_tests = name.endswith(".rs") and (path not in tree or _HAS_TESTS.search(tree[path]))
        return Role.TEST if has_tests else Role.TEST_SUPPORT
    if common.is_beside_the_code(path) or (not in_source and common.is_documentation(path)):
        return Role.OTHER
    package = project_folder(path, tree)
    return (
        Role.OTHER if not in_source and path.removeprefix(f"{package}/").startswith(_NOT_THE_PRODUCT) else Role.SOURCE
    )


def is_among_tests(path: str) -> bool:
    return any(map(_TEST_FOLDER.fullmatch, path.split("/")[:-1]))


def _is_test_module(path: str, tree: Tree) -> bool:
    """Among sources, a name proves nothing: the module, or one above it, must be declared for tests alone."""
    if re.search(rb"(?m)^#!\[cfg\(test\)\]", tree.get(path, b"")):
        return True
    module = path.removesuffix(".rs").removesuffix("/mod")
    while "src" in posixpath.dirname(module).split("/"):
        module, name = posixpath.split(module)
        parents = (f"{module}.rs", *(f"{module}/{file}.rs" for file in ("mod", "lib", "main")))
        declaration = re.compile(_UNDER_CFG_TEST % re.escape(name.encode(errors="replace")))
        if any(declaration.search(tree.get(parent, b"")) for parent in parents):
            return True
    return False


def inline_tests(path: str) -> InlineTests | None:
    return inline if path.endswith(".rs") else None


def project_folder(path: str, tree: Tree) -> str:
    """That of the nearest Cargo.toml."""
    return next((folder for folder in common.folders_above(path) if f"{folder}/Cargo.toml" in tree), ".")


def configures_runner(path: str) -> bool:
    return bool(_SETTINGS.fullmatch(path))


def is_runner_hook(path: str, tree: Tree) -> bool:
    """A build script runs before the tests are compiled, and could rewrite them."""
    return path == common.inside(project_folder(path, tree), "build.rs")


def nearest_tests(changed: Sequence[str], tree: Tree) -> list[str]:
    tests = [path for path in tree if path.endswith(".rs") and _HAS_TESTS.search(tree[path])]
    own = [path for path in changed if path in tests]
    return own + common.nearest_by_name([path for path in changed if path.endswith(".rs")], tests, tree)


def wanted_dependency(message: str, tree: Tree) -> str | None:
    if crate := _NO_CRATE.search(message):
        return f"the crate {crate[1] or crate[2]}"
    if "offline mode" in message or "--offline was specified" in message:
        return "a version of a crate that the fix does not use"
    if re.search(r"failed to (parse|load) manifest", message):
        return "a Cargo.toml that is whole"
    if tool := re.search(r"linker `\S+` not found|The system library `\S+`|requires rustc [\d.]+", message):
        return f"a tool or library ({tool[0]})"
    return common.wanted_service(message)
