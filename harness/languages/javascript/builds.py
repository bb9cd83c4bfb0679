"""The part of a project's build that its tests need."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.git.tree import Tree, text
from harness.languages.common import inside
from harness.languages.javascript.commands import Command, expand, is_gate
from harness.languages.javascript.packages import MANIFEST, Package, package_in, package_of, specifiers, strings
from harness.languages.javascript.paths import CODE, is_generated, role
from harness.languages.javascript.suite import Suite

_BUILD_SCRIPTS = ("build", "compile", "prepare", "prepack", "prepublishOnly", "prepublish")
_OUTPUT_FOLDER = re.compile(r"(?:\s-d|--out-?[dD]ir)[ =](?:\./)?([\w-][\w./-]*)")
_USUAL_OUTPUT = re.compile(r"(?:^|[\s'\"`/])(dist|build|out|lib)(?=[/'\"`\s]|$)")
_INSTALLS = re.compile(r"(npm|yarn|pnpm|ts-scripts|playwright) (install|ci)\b|patch-package|simple-git-hooks")


def steps(
    package: Package, others: Sequence[Package], suite: Suite, tests: Sequence[str], tree: Tree, *, whole: bool
) -> tuple[str, ...]:
    """`others` are the workspace's packages. `whole` builds even what no test seems to need.

    A step that fails does not end the build: the tests that needed it then cannot load, which is their result.
    """
    sources = {path: text(tree, path) for path in tests}
    imported = {package_of(name) for source in sources.values() for name in specifiers(source)}
    wanted = set(_built_imports(package, sources, tree))
    if package.name in imported:
        wanted.update(_built_entries(package, tree))
    wanted.update(_built_places(package, suite, sources, tree))
    commands = [
        replace(command, folder=posixpath.normpath(posixpath.join(folder, command.folder)))
        for other in _needed_first({*imported, *package.dependencies}, others, {package.name})
        if (whole or _built_entries(other, tree)) and (folder := posixpath.relpath(other.folder, package.folder))
        for command in _own_build(other)
    ]
    if whole or wanted:
        commands += _trimmed(list(suite.preparation) or _own_build(package), wanted, whole)
    elif any("child_process" in source or "execa" in source for source in sources.values()):
        commands += suite.preparation
    else:
        commands += [command for command in suite.preparation if not _compiles(command)]
    # Output that was committed must not stand in for a build that failed.
    stale = sorted({found for path in wanted if (found := _resolved(path, tree)) and is_generated(found, tree)})
    removal = shlex.join(["rm", "-f", "--", *(posixpath.relpath(path, package.folder) for path in stale)])
    built = (f"({_line(command)}) || echo 'This step failed.'" for command in commands)
    return (*[removal] * bool(stale and commands), *built)


def _line(command: Command) -> str:
    if command.folder == ".":
        return command.line
    own_programs = replace(command, folder=".", variables=('PATH="$PWD/node_modules/.bin:$PATH"', *command.variables))
    return f"cd {shlex.quote(command.folder)} && {own_programs.line}"


def _compiles(command: Command) -> bool:
    """As opposed to making fixtures or source files, which no import of a test would show the need for."""
    tools = r"tsc|babel|rollup|webpack|tsup|tshy|microbundle|esbuild|unbuild|vite|swc|browserify|rimraf|rm|del(-cli)?"
    return bool(re.fullmatch(tools, command.program)) or any(re.search("build|compile", s) for s in command.scripts)


def _own_build(package: Package) -> list[Command]:
    for name in _BUILD_SCRIPTS:
        commands = [c for c in expand(name, package.scripts) if not is_gate(c) and not _INSTALLS.search(c.line)]
        if commands := [command for command in commands if "test" not in command.scripts]:
            return commands
    return []


def _trimmed(commands: list[Command], wanted: set[str], whole: bool) -> list[Command]:
    """Without those that say which folder they fill, if neither tests nor other commands use it."""

    def is_needed(command: Command) -> bool:
        output = _OUTPUT_FOLDER.search(command.line)
        if whole or not output:
            return not _INSTALLS.search(command.line)
        top = output[1].partition("/")[0]
        uses = [*wanted, *(other.line for other in commands if other is not command)]
        return any(re.search(rf"(?<![\w-]){re.escape(top)}(?![\w-])", use) for use in uses)

    return list(filter(is_needed, commands)) or commands


def _needed_first(names: set[str], packages: Sequence[Package], seen: set[str]) -> Iterator[Package]:
    for package in packages:
        if package.name in names - seen:
            seen.add(package.name)
            yield from _needed_first(set(package.dependencies), packages, seen)
            yield package


def _resolved(path: str, tree: Tree) -> str | None:
    stem = re.sub(r"\.[cm]?jsx?$", "", path)
    options = (path, *(stem + s for s in (*CODE, ".json", ".d.ts", ".vue")), *(inside(path, f"index{s}") for s in CODE))
    return next((option for option in options if option in tree), None)


def _is_built(path: str, tree: Tree) -> bool:
    found = _resolved(path, tree)
    return found is None or is_generated(found, tree)


def _built_entries(package: Package, tree: Tree) -> list[str]:
    entries = strings(package.fields.get("exports")) or strings(package.fields.get("main"))
    paths = (posixpath.normpath(inside(package.folder, e)) for e in entries if "*" not in e and ".d." not in e)
    return [path for path in paths if _is_built(path, tree)]


def _built_imports(package: Package, sources: dict[str, str], tree: Tree) -> Iterator[str]:
    """Also through the tests' helpers, and a file at the package's top that only passes on what was built."""
    waiting, seen = list(sources.items()), set(sources)
    while waiting:
        path, source = waiting.pop()
        for name in (name for name in specifiers(source) if name.startswith(".")):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name.partition("?")[0]))
            if target in seen or "node_modules" in target:
                continue
            seen.add(target)
            found = _resolved(target, tree)
            if inside(target, MANIFEST) in tree and (entries := _built_entries(package_in(target, tree), tree)):
                yield from entries
            elif inside(target, MANIFEST) not in tree and _is_built(target, tree) and _could_be_output(target):
                yield target
            elif found and ((posixpath.dirname(found) or ".") == package.folder or role(found, tree).belongs_to_tests):
                waiting.append((found, text(tree, found)))


def _could_be_output(path: str) -> bool:
    """A test may import a missing file beside it on purpose, or only in a string."""
    return not re.search(r"(^|/)(tests?|__tests__|spec)/", path) or bool(_USUAL_OUTPUT.search(path))


def _built_places(package: Package, suite: Suite, sources: dict[str, str], tree: Tree) -> Iterator[str]:
    """Output folders that the runner is pointed at, or that tests reach without importing them."""
    programs = [text(tree, posixpath.normpath(inside(package.folder, e))) for e in strings(package.fields.get("bin"))]
    starts_programs = any("child_process" in source or "execa" in source for source in sources.values())
    mentions = [suite.command, *suite.paths]
    if starts_programs:
        mentions += [*strings(package.fields.get("bin")), *programs, *sources.values()]
    for name in {name for mention in mentions for name in _USUAL_OUTPUT.findall(mention)}:
        prefix = inside(package.folder, f"{name}/")
        first = next((path for path in tree if path.startswith(prefix)), None)
        named_by_package = any(name in entry.split("/") for entry in strings(package.fields)) or any(
            name in _USUAL_OUTPUT.findall(mention) for mention in (suite.command, *suite.paths)
        )
        if named_by_package and (first is None or is_generated(first, tree)):
            yield prefix
