"""What an install depends on. The less that is, the more commits share one environment."""

import json
import posixpath
import re
from collections.abc import Iterable
from typing import Any

from harness.git.tree import Tree
from harness.languages.common import inside
from harness.languages.config import table
from harness.languages.javascript.managers import LOCKS, NPM_LOCKS
from harness.languages.javascript.packages import (
    DEPENDENCY_KINDS,
    MANIFEST,
    Package,
    members,
    parse,
    strings,
    workspace_root,
)
from harness.records import Component

LEFT_OUT = "PATCHMILL_LEAVE_OUT"
"""The variable that names the families of tools which are not installed."""
TOOLS = {
    "eslint": r"(@[\w.-]+/)?eslint(-.*)?|@(typescript-)?eslint(-community)?/.*|typescript-eslint|babel-eslint|xo"
    r"|(semi|ts-|neo)?standard",
    "tslint": r"tslint(-.*)?|dtslint|tsd",
    "prettier": r"prettier(-.*)?|pretty-quick|@biomejs/biome",
    "hooks": r"husky|lint-staged|pre-commit|simple-git-hooks|lefthook|@commitlint/.*|commitizen",
    "size": r"size-limit|@size-limit/.*|bundlesize|bundlewatch",
    "release": r"semantic-release|@semantic-release/.*|release-it|@release-it/.*|np|standard-version|@changesets/.*"
    r"|auto-changelog|typedoc(-.*)?|aud|npmignore|safe-publish-latest|in-publish",
    "coverage": r"nyc|c8|istanbul|coveralls|codecov",
    "karma": r"karma(-.*)?|grunt-karma",
    "microbundle": r"microbundle",
}
INSTALL_FIELDS = (
    *DEPENDENCY_KINDS,
    *("name", "private", "bin", "workspaces", "overrides", "resolutions", "pnpm", "packageManager", "installConfig"),
    *("peerDependenciesMeta", "dependenciesMeta", "bundledDependencies", "bundleDependencies"),
)
_SETTINGS = (*LOCKS, ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs")
_SETTINGS_FOLDERS = ("patches/", ".yarn/patches/", ".yarn/releases/", ".yarn/plugins/")


def unused_tools(packages: Iterable[Package], used: Iterable[str]) -> list[str]:
    """The families among the development dependencies of which no member is `used`, or needed by the product."""
    packages = list(packages)
    declared = {name for package in packages for name in table(package.fields.get("devDependencies"))}
    needed = {name for p in packages for kind in DEPENDENCY_KINDS[:-1] for name in table(p.fields.get(kind))}
    needed.update(used, (package.name for package in packages))
    return [
        family
        for family, pattern in TOOLS.items()
        if any(re.fullmatch(pattern, name) for name in declared) and not any(re.fullmatch(pattern, n) for n in needed)
    ]


def left_out(component: Component) -> str:
    """A regular expression for whole names."""
    families = component.variables.get(LEFT_OUT, "").split()
    return "|".join(TOOLS.get(family) or re.escape(family) for family in families)


def install_inputs(component: Component, tree: Tree) -> list[str]:
    root = workspace_root(component.folder, tree)
    packages = members(root, tree)
    paths = {inside(package.folder, MANIFEST) for package in packages} | {inside(root, name) for name in _SETTINGS}
    for package in packages:
        for spec in package.dependencies.values():
            if local := re.fullmatch(r"(?:file:|link:|portal:|(?=\.\.?/))(.+)", spec):
                path = posixpath.normpath(inside(package.folder, local[1]))
                paths |= {path, inside(path, MANIFEST)}
    words = re.findall(r"[^\s'\"=;&|()]+", " ".join(component.install))
    paths.update(posixpath.normpath(inside(component.folder, word)) for word in words)
    folders = tuple(inside(root, name) for name in _SETTINGS_FOLDERS)
    return sorted(path for path in tree if path in paths or path.startswith(folders) or path.endswith(".prisma"))


def install_essence(component: Component, path: str, content: bytes) -> bytes:
    """Of one of the inputs, the part that can change what is installed."""
    name = posixpath.basename(path)
    fields = parse(content) if name in (MANIFEST, *NPM_LOCKS) else None
    if fields is None or any(re.search(r"\b(run|node|bash|sh)\b", step) for step in component.install):
        return content
    unwanted = re.compile(left_out(component))
    if name == MANIFEST:
        kept = {key: fields.get(key) for key in INSTALL_FIELDS} | {"devDependencies": _tested_with(fields, unwanted)}
        kept["patched"] = any("patch-package" in line for line in strings(fields.get("scripts")))
    elif "packages" in fields:
        kept = _reachable(table(fields["packages"]), unwanted)
    else:
        kept = table(fields.get("dependencies"))
    return json.dumps(kept, sort_keys=True).encode()


def _tested_with(fields: dict[str, Any], unwanted: re.Pattern[str]) -> dict[str, Any]:
    return {name: spec for name, spec in table(fields.get("devDependencies")).items() if not unwanted.fullmatch(name)}


def _reachable(entries: dict[str, Any], unwanted: re.Pattern[str]) -> dict[str, Any]:
    """The entries of npm's lock that remain without the tools, by Node's own search for packages."""
    found: dict[str, Any] = {}
    waiting = [place for place in entries if "node_modules" not in place]
    while waiting:
        place = waiting.pop()
        if place in found:
            continue
        entry = table(entries[place])
        installed = "node_modules" in place
        found[place] = [entry.get(key) for key in ("version", "resolved", "integrity") if installed]
        names = [name for kind in DEPENDENCY_KINDS[:-1] for name in table(entry.get(kind))]
        parts = place.split("/") if place else []
        for name in (*names, *_tested_with(entry, unwanted)):
            options = ("/".join([*parts[:depth], "node_modules", name]) for depth in range(len(parts), -1, -1))
            waiting += [option for option in options if option in entries][:1]
    return found
