"""What Cargo.toml says."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

from harness.git.tree import Tree
from harness.languages import common
from harness.languages.config import items, parse_toml, strings, table
from harness.languages.manifests import Manifests, Reading
from harness.languages.rust.paths import is_among_tests

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")
_ABOUT_TESTS = ("dev-dependencies", "dev_dependencies", "test", "autotests", "doctest", "harness")
_STEERS_TESTS = ("lib.path", "package.build", "profile", "patch", "replace")
"""These can hide inline tests, switch off the checks that make a test panic, or replace what tests assert with."""


def manifest(tree: Tree, folder: str) -> dict[str, Any]:
    return parse_toml(tree.get(common.inside(folder, "Cargo.toml"), b"")) or {}


def package_of(path: str, tree: Tree) -> str:
    """The folder of the nearest Cargo.toml. One among test data counts only if a workspace lists it."""
    folders = [folder for folder in common.folders_above(path) if common.inside(folder, "Cargo.toml") in tree]
    for depth, folder in enumerate(folders):
        outer = folders[depth + 1 :]
        is_data = outer and is_among_tests(f"{folder}/".removeprefix(f"{outer[0]}/"))
        if not is_data or any(_is_listed(folder, root, "members", tree) for root in outer):
            return folder
    return "."


def project_of(path: str, tree: Tree) -> str:
    """The root of the file's workspace, or else its package."""
    package = package_of(path, tree)
    for root in common.folders_above(common.inside(package, "Cargo.toml")):
        if "workspace" in manifest(tree, root):
            excluded = any(_is_listed(each, root, "exclude", tree) for each in common.folders_above(f"{package}/."))
            return package if excluded and not _is_listed(package, root, "members", tree) else root
    return package


def _is_listed(folder: str, root: str, key: str, tree: Tree) -> bool:
    patterns = strings(table(manifest(tree, root), "workspace").get(key))
    inner = posixpath.relpath(f"/{folder}", f"/{root}")
    return any(
        inner.count("/") == each.count("/") and fnmatch(inner, each) for each in map(posixpath.normpath, patterns)
    )


def registry_dependencies(tree: Tree, root: str) -> dict[tuple[str, str], dict[str, Any]]:
    """Of every package under `root`, by name and version requirement."""
    found = {}
    for path in manifests_under(tree, root):
        for name, value in _dependencies(parse_toml(tree[path]) or {}):
            wanted = {"version": value} if isinstance(value, str) else table(value)
            if isinstance(wanted.get("version"), str) and not wanted.keys() & {"path", "git"}:
                name = str(wanted.get("package", name))
                kept = {key: wanted[key] for key in ("version", "features", "registry") if key in wanted}
                found[name, wanted["version"]] = {"package": name, **kept}
    return found


def manifests_under(tree: Tree, root: str) -> list[str]:
    paths = (path for path in tree if posixpath.basename(path) == "Cargo.toml")
    return sorted(path for path in paths if root == "." or path.startswith(f"{root}/"))


def _dependencies(values: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for section in (values, table(values, "workspace"), *map(table, table(values, "target").values())):
        for kind in _KINDS:
            yield from table(section, kind).items()


def default_features(values: dict[str, Any]) -> set[str]:
    on = ["default"]
    for feature in on:
        on += [each for each in strings(table(values, "features").get(feature)) if each not in on]
    return set(on)


def features(values: dict[str, Any]) -> set[str]:
    """An optional dependency is a feature too, unless another feature names it with `dep:`."""
    declared = table(values, "features")
    hidden = {each.removeprefix("dep:") for on in declared.values() for each in strings(on) if each.startswith("dep:")}
    return {*declared, *(name for name, value in _dependencies(values) if table(value).get("optional"))} - hidden


def own_harness(values: dict[str, Any]) -> set[str]:
    """Names of the test targets that are plain programs, with no list of tests to report."""
    return {str(each.get("name")) for each in map(table, items(values.get("test"))) if each.get("harness") is False}


def _parted(values: dict[str, Any], path: tuple[str, ...] = ()) -> tuple[dict[str, Any], dict[str, Any]]:
    """What is about the product, and what is about its tests."""
    product: dict[str, Any] = {}
    tests: dict[str, Any] = {}
    for key, value in values.items():
        if key in _ABOUT_TESTS and path[-1:] not in [("features",), *((kind,) for kind in _KINDS)]:
            tests[key] = value
        elif isinstance(value, dict):
            for side, half in zip((product, tests), _parted(value, (*path, key)), strict=True):
                side |= {key: half} if half else {}
        else:
            product[key] = value
    return product, tests


def _read(content: bytes) -> Reading | None:
    if (values := parse_toml(content)) is None:
        return None
    product, tests = _parted(values)
    places = (dotted.rpartition(".") for dotted in _STEERS_TESTS)
    return Reading(product, values, [tests, *(table(values, parent).get(key) for parent, _, key in places)])


SHARED = Manifests({"Cargo.toml": _read})
