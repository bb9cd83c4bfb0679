"""Reading package.json files, and the workspaces that they form."""

import json
import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from harness.git.tree import Tree, text
from harness.languages.common import folders_above, inside
from harness.languages.config import table
from harness.languages.javascript.globs import select

MANIFEST = "package.json"
DEPENDENCY_KINDS = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")


@lru_cache(maxsize=256)
def parse(content: bytes) -> dict[str, Any] | None:
    """A JSON object. The result is shared, so it must not be changed."""
    try:
        value = json.loads(content.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def texts(value: object) -> dict[str, str]:
    return {key: each for key, each in table(value).items() if isinstance(each, str)}


def strings(value: object) -> list[str]:
    """All that a value holds, at any depth."""
    if isinstance(value, dict | list):
        return [found for each in (value.values() if isinstance(value, dict) else value) for found in strings(each)]
    return [value] if isinstance(value, str) else []


@dataclass(frozen=True)
class Package:
    folder: str
    fields: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.fields.get("name", ""))

    @property
    def scripts(self) -> dict[str, str]:
        return texts(self.fields.get("scripts"))

    @property
    def dependencies(self) -> dict[str, str]:
        """Of every kind."""
        return {name: spec for kind in DEPENDENCY_KINDS for name, spec in texts(self.fields.get(kind)).items()}


def package_in(folder: str, tree: Tree) -> Package:
    return Package(folder, parse(tree.get(inside(folder, MANIFEST), b"")) or {})


def members(root: str, tree: Tree) -> list[Package]:
    """The packages that are installed with the one in `root`, which comes first."""
    prefix = inside(root, "")
    patterns = _workspace_patterns(root, tree)
    manifests = (path.removeprefix(prefix) for path in tree if path.startswith(prefix) and path.endswith(MANIFEST))
    folders = [posixpath.dirname(path) for path in manifests if "node_modules/" not in path] if patterns else []
    chosen = select(sorted(set(filter(None, folders))), patterns)
    return [package_in(folder, tree) for folder in (root, *(prefix + each for each in chosen))]


def workspace_root(folder: str, tree: Tree) -> str:
    """Where the package in `folder` is installed from."""
    for above in folders_above(folder) if folder != "." else ():
        if select([posixpath.relpath(folder, above)], _workspace_patterns(above, tree)):
            return above
    return folder


def _workspace_patterns(root: str, tree: Tree) -> list[str]:
    listed = package_in(root, tree).fields.get("workspaces")
    if settings := text(tree, inside(root, "pnpm-workspace.yaml")):
        try:
            # Through JSON, which refuses an alias that holds itself.
            listed = json.loads(json.dumps(yaml.safe_load(settings), default=str, skipkeys=True))
        except (yaml.YAMLError, ValueError, RecursionError):
            return []
    return [pattern.rstrip("/") for pattern in strings(listed.get("packages") if isinstance(listed, dict) else listed)]


def package_of(specifier: str) -> str:
    """`@scope/name` of `@scope/name/file`."""
    return "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])


def specifiers(source: str) -> set[str]:
    """What a file seems to import. Cheap, and right often enough to choose a recipe by."""
    return set(re.findall(r"""\b(?:from|import|require)\s*\(?\s*['"]([^'"\s]+)['"]""", source))
