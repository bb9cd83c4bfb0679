"""Exact versions from a project's own lock file."""

import json
from collections import defaultdict
from collections.abc import Iterable

from packaging.utils import canonicalize_name

from harness.git.tree import Tree
from harness.languages.config import items, parse_toml, strings, table
from harness.languages.python import requirements

_TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")


def locked_versions(tree: Tree, wanted: Iterable[str]) -> list[str]:
    """`name==version` for the wanted packages and all that they need.

    The rest is left out, so that a linter's update does not cost a new environment. So is a package
    that is locked at several versions for several platforms; the commit's date decides that one.
    """
    versions: defaultdict[str, set[str]] = defaultdict(set)
    needs: defaultdict[str, set[str]] = defaultdict(set)
    lock = next((parse_toml(tree[name]) for name in _TOML_LOCKS if name in tree), None)
    if lock is None:
        return _pipenv_versions(tree.get("Pipfile.lock", b"{}"))
    for package in map(table, items(lock.get("package"))):
        name = canonicalize_name(str(package.get("name")))
        source = table(package, "source")
        if "version" in package and (not source or "registry" in source or source.get("type") == "legacy"):
            versions[name].add(str(package["version"]))
        declared = package.get("dependencies")
        needs[name].update(table(declared), (str(table(entry).get("name")) for entry in items(declared)))
        needs[name].update(found.name for found in requirements.parse(strings(declared)))
    reached: set[str] = set()
    queue = list(wanted)
    while queue:
        if (name := canonicalize_name(queue.pop())) not in reached:
            reached.add(name)
            queue += needs[name]
    return _valid(f"{name}=={min(versions[name])}" for name in reached if len(versions[name]) == 1)


def _pipenv_versions(content: bytes) -> list[str]:
    try:
        lock = json.loads(content)
    except ValueError:
        return []
    packages = table(lock, "develop") | table(lock, "default")
    return _valid(f"{name}{entry['version']}" for name, entry in packages.items() if "version" in table(entry))


def _valid(pins: Iterable[str]) -> list[str]:
    return sorted(map(str, requirements.parse(pins)))
