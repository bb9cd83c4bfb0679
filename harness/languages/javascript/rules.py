"""Recipes for a JavaScript project, from its manifests and scripts."""

import posixpath
import re
import shlex
from dataclasses import replace

from harness.git.tree import Tree, text
from harness.languages.base import Role, Situation
from harness.languages.common import folders_above, inside, require_readable, wanted_service
from harness.languages.config import table
from harness.languages.javascript import builds, inputs, managers, nodes, paths, suite
from harness.languages.javascript.packages import (
    MANIFEST,
    Package,
    members,
    package_in,
    package_of,
    parse,
    specifiers,
    texts,
    workspace_root,
)
from harness.records import Component

_MOST_TESTS_READ = 400
_FIRST_NODE_WITH_REPORTERS = 20
_NOT_FOUND = re.compile(r"""(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?([^\s'"]+)""")


def project_of(path: str, tree: Tree) -> str:
    """The innermost package that runs tests of its own, else the outermost."""
    folders = [folder for folder in folders_above(path) if inside(folder, MANIFEST) in tree]
    real = [folder for folder in folders if not paths.role(inside(folder, MANIFEST), tree).belongs_to_tests]
    for folder in real[:-1]:
        package = package_in(folder, tree)
        script = package.scripts.get("test", "exit 1")
        if next(suite.scripted(package), None) or not re.search(r"exit \d|^echo|\.\./|--prefix|-w\b", script):
            return folder
    return (real or folders or ["."])[-1]


def recipes(situation: Situation) -> list[Component]:
    tree, folder = situation.after, situation.folder
    require_readable(inside(folder, MANIFEST), tree, parse, "JSON")
    package = package_in(folder, tree)
    workspace = members(workspace_root(folder, tree), tree)
    root = workspace[0]
    changed = [path for path in situation.changed if path in tree and paths.role(path, tree) is Role.TEST]
    tests = list(dict.fromkeys([*changed, *paths.test_files(folder, tree)]))
    found = suite.find(package, root, changed, tests, tree)
    if not found.command:
        found = replace(found, command="npm test")
    read = tests[:_MOST_TESTS_READ]
    lean_build, whole_build = (builds.steps(package, workspace, found, read, tree, whole=w) for w in (False, True))
    manager = managers.choose(root, tree, situation.date)
    least = max(manager.least_node, _FIRST_NODE_WITH_REPORTERS * (found.runner == "node-test"))
    versions = [situation.version] if situation.version else _versions(situation, package, root, least)
    used = {package_of(name) for path in read for name in specifiers(text(tree, path))}
    used.update(re.findall(r"[\w@/.-]+", " ".join([found.command, *lean_build])))
    unused = inputs.unused_tools(workspace, used) if found.runner != "exit-code" else []
    dropped = _dropped_by_the_fix(situation, package)

    def guess(manager: managers.Manager, *steps: str, lean: bool = True, exact: bool = False) -> Component:
        up = posixpath.relpath(root.folder, folder)
        install, finish = (
            [s if up == "." else f"(cd {up} && {{ {s}; }})" for s in ss] for ss in (steps, manager.finish)
        )
        install += [f"{manager.add} {shlex.join(dropped)}"] * bool(dropped) + finish
        pinned = exact and not dropped
        leaves_out = lean and unused and manager.tolerates_extra_entries
        return Component(
            language="javascript",
            version=versions[0],
            runner=found.runner,
            folder=folder,
            install=tuple(install) if root.fields else (),
            build=lean_build if lean else whole_build,
            variables={inputs.LEFT_OUT: " ".join(unused)} if leaves_out else {},
            paths=found.paths,
            resolved_at=None if pinned or manager.tools else situation.date,
            pinned=pinned,
            tools=manager.tools,
            command=found.command,
        )

    first = manager.exact or manager.loose
    best, whole = (guess(manager, first, lean=lean, exact=bool(manager.exact)) for lean in (True, False))
    guesses = [best, guess(manager, manager.loose), whole, *(replace(whole, version=each) for each in versions[1:])]
    npm = managers.npm(situation.date)
    own_protocols = any(re.match("workspace:|catalog:", s) for each in workspace for s in each.dependencies.values())
    if not own_protocols and (manager.exact or manager.tools):
        guesses.append(guess(npm, managers.FORGET_LOCKS, npm.loose))
    if not manager.exact:
        guesses.append(replace(best, resolved_at=None))
    return [each for index, each in enumerate(guesses) if each not in guesses[:index]]


def _versions(situation: Situation, package: Package, root: Package, least: int) -> list[str]:
    engines = (texts(each.fields.get("engines")).get("node") for each in (package, root))
    files = (inside(each, name) for each in (package.folder, root.folder, ".") for name in (".nvmrc", ".node-version"))
    pins = (*(text(situation.after, path) for path in files), texts(root.fields.get("volta")).get("node"))
    return nodes.suitable_versions(next(filter(None, engines), ""), next(filter(None, pins), ""), situation.date, least)


def _dropped_by_the_fix(situation: Situation, package: Package) -> list[str]:
    """Packages that the code needs before the fix, and no longer declares after it."""
    old = package_in(package.folder, situation.start)
    sources = (text(situation.start, path) for path in situation.changed if path.endswith(paths.CODE))
    needed = {package_of(name) for source in sources for name in specifiers(source)}
    needed.update(table(old.fields.get("dependencies")))
    gone = sorted(needed & old.dependencies.keys() - package.dependencies.keys())
    return [f"{name}@{old.dependencies[name]}" for name in gone if not re.match(r"\w+:\W|\.", old.dependencies[name])]


def wanted_dependency(message: str, tree: Tree) -> str | None:
    for specifier in _NOT_FOUND.findall(message):
        name = package_of(specifier)
        # Paths, and aliases for them such as `@/a` and `src/a`, name the project's own files.
        if not re.fullmatch(r"(@[\w.-]+/)?\w[\w.-]*", name) or any(f"/{name}/" in f"/{path}" for path in tree):
            continue
        manifests = (path for path in tree if posixpath.basename(path) == MANIFEST)
        own = {package_in(posixpath.dirname(path) or ".", tree).name for path in manifests}
        aliased = any(f'"{specifier.partition("/")[0]}/*"' in text(tree, p) for p in tree if "tsconfig" in p)
        if name not in own and not aliased:
            return f"the package {name}"
    if re.search(r"Could not locate the bindings file|NODE_MODULE_VERSION|Cannot find native binding", message):
        return "a compiled addon"
    return wanted_service(message)
