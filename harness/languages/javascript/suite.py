"""Finding the test runner behind a package's scripts."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from harness.git.tree import Tree, text
from harness.languages.common import inside
from harness.languages.config import table
from harness.languages.javascript import options
from harness.languages.javascript.commands import WRAPPERS, Command, expand, is_gate, program_of, unquoted
from harness.languages.javascript.packages import Package, parse, specifiers, strings

WRAPPED = "JEST_IS_WRAPPED=1"
"""Marks a command that starts Jest with settings of its own, and passes no options on."""
_RUNNERS = {
    "vitest": "vitest",
    "jest": "jest",
    "mocha": "mocha",
    "ts-mocha": "mocha",
    "ava": "tap",
    "tap": "tap",
    "tape": "tap",
}
_STARTS_JEST = ("react-scripts", "react-app-rewired", "craco", "rescripts", "tsdx", "dts", "kcd-scripts")
_NODES = ("node", "tsx", "babel-node", "ts-node")
_IMPORTED = {
    "vitest": "vitest",
    "@jest/globals": "jest",
    "node:test": "node",
    "ava": "ava",
    "tap": "tap",
    "tape": "tape",
}
_TEST_SCRIPT = re.compile(r"(tests?|specs?|unit|jest|mocha|vitest)([:_-].*|Only)?")
_NOT_FOR_US = re.compile(r"watch|debug|browser|update|bench|perf")


@dataclass(frozen=True)
class Suite:
    runner: str
    command: str
    paths: tuple[str, ...] = ()
    preparation: tuple[Command, ...] = ()
    """What the scripts run before the tests, less the gates."""


def scripted(package: Package) -> Iterator[Suite]:
    """The runners that its test scripts start, those of `npm test` first."""
    others = [name for name in package.scripts if _TEST_SCRIPT.fullmatch(name) and not _NOT_FOR_US.search(name)]
    for name in dict.fromkeys(["test", *others]):
        earlier: list[Command] = []
        for command in expand(name, package.scripts):
            if suite := _recognise(command, package):
                yield replace(suite, preparation=tuple(earlier))
            elif not is_gate(command) and not _is_another_suite(command):
                earlier.append(command)


def find(package: Package, root: Package, changed_tests: Sequence[str], tests: Sequence[str], tree: Tree) -> Suite:
    """The suite that is likeliest to hold the changed tests. `root` is that of the package's workspace."""
    imported = {name for path in changed_tests or tests[:20] for name in specifiers(text(tree, path))}
    programs = [program for name, program in _IMPORTED.items() if name in imported]
    own = [path.removeprefix(inside(package.folder, "")) for path in changed_tests]

    def fitness(suite: Suite) -> tuple[bool, bool]:
        places = [re.split(r"[*{?]", unquoted(word))[0].removeprefix("./") for word in suite.command.split()[1:]]
        places = [place for place in (*places, *map(_fixed_part, suite.paths)) if re.match(r"[\w.]+/|tests?$", place)]
        elsewhere = bool(places) and not any(path.startswith(tuple(places)) for path in own)
        return any(_RUNNERS.get(each, "node-test") == suite.runner for each in programs), not (own and elsewhere)

    found = max(scripted(package), key=fitness, default=None)
    suite = found or _unscripted(package, root, programs, tests)
    if suite.runner == "mocha":
        return replace(suite, command=" ".join([suite.command, *_preloaded_by_coverage(package, tree)]))
    if suite.command.split()[:1] == ["tap"] and programs == ["tape"]:
        # There tap only starts the files, and its early releases sum them up in a way of their own.
        return replace(suite, command="tape")
    if suite.command == "ava" and not suite.paths:
        return replace(suite, paths=tuple(strings(table(package.fields.get("ava")).get("files"))))
    return suite


def _fixed_part(pattern: str) -> str:
    return re.split(r"[*{?]", pattern)[0].removeprefix("./")


def _unscripted(package: Package, root: Package, programs: list[str], tests: Sequence[str]) -> Suite:
    """Behind gulp, grunt, make or a script of the project's own: by what tests import, or what is installed."""
    commands = [command for command in expand("test", package.scripts) if not is_gate(command)]
    installed = [name for name in _RUNNERS if name in package.dependencies or name in root.dependencies]
    installed += ["mocha" for name in package.dependencies if re.match(r"(gulp|grunt)-.*mocha", name)]
    program = next(iter(programs + installed), None)
    if program is None:
        lines = [command.line for command in commands if not re.fullmatch(r"exit \d+", command.line)]
        return Suite("exit-code", " && ".join(f"({line})" if line.startswith("cd ") else line for line in lines))
    own = tuple(path.removeprefix(inside(package.folder, "")) for path in tests)
    if program == "mocha":
        loaders = [name for name in ("@babel/register", "babel-register", "ts-node") if name in package.dependencies]
        words = [word for name in loaders[:1] for word in ("--require", name.replace("ts-node", "ts-node/register"))]
        return Suite("mocha", shlex.join(["mocha", *words, *_patterns(own)]))
    if program == "node":
        return Suite("node-test", "node", _patterns(own))
    return Suite(_RUNNERS[program], program, _patterns(own) if program == "tape" else ())


def _patterns(tests: Sequence[str]) -> tuple[str, ...]:
    """For each folder, as the states of one task need not have the same files."""
    ending = re.compile(r"[^/]*?((?:[._-](?:test|spec))?\.\w+)$")
    return tuple(sorted({ending.sub(r"*\1", path, count=1) if "/" in path else path for path in tests}))


def _is_another_suite(command: Command) -> bool:
    checks = ("karma", "playwright", "cypress", "testem", "zuul", "airtap", *WRAPPERS)
    return command.program in checks or any(
        re.match(r"tests?[:_-](?!.*(build|compile))", s) for s in command.scripts[-1:]
    )


def _recognise(command: Command, package: Package) -> Suite | None:
    words = list(takewhile(lambda word: not re.match(r"\||\d?>|<", word), command.words))
    # A script of the project's own that is given a runner's name is a wrapper too.
    own_wrapper = command.program == "node" and words[2:3] and words[1][0] != "-" and words[2] in _RUNNERS
    if own_wrapper:
        words = words[2:]
    elif command.program in WRAPPERS:
        starts = (*_RUNNERS, *_STARTS_JEST, *_NODES)
        start = next((at for at, word in enumerate(words) if program_of(word) in starts), len(words))
        words = [word for word in words[start:] if word != "--"]
    if not words or command.folder != ".":
        return None
    program, lead, rest = program_of(words[0]), [program_of(words[0])], words[1:]
    if program in _NODES:
        at = next((at for at, word in enumerate(rest) if "node_modules/" in word and program_of(word) in _RUNNERS), -1)
        if at >= 0:
            program, lead, rest = program_of(rest[at]), words[: at + 2], rest[at + 1 :]
        elif "--test" in rest:
            program, lead = "node-test", ["node", *["--import", "tsx"] * (program == "tsx")]
    elif program in _STARTS_JEST and rest[:1] == ["test"]:
        program, lead, rest = "jest", [program, "test"], rest[1:]
    elif program == "ts-scripts" and rest[:1] in (["test"], ["specs"]):
        program, lead, rest = _behind_ts_scripts(package)
    runner = _RUNNERS.get(program, program)
    if program not in (*_RUNNERS, "node-test") or (program == "vitest" and rest[:1] in (["bench"], ["typecheck"])):
        return None
    kept, paths = options.divide("mocha" if runner == "mocha" else program, rest)
    return Suite(runner, " ".join([*command.variables, *lead, *kept]), tuple(paths))


def _behind_ts_scripts(package: Package) -> tuple[str, list[str], list[str]]:
    name = "@borderless/ts-scripts"
    if re.match(r"\D*0\.\d\.", package.dependencies.get(name, "")):
        return "jest", [WRAPPED, "ts-scripts", "specs"], []
    return "vitest", ["vitest"], []


def _preloaded_by_coverage(package: Package, tree: Tree) -> list[str]:
    """Some projects leave it to nyc to load their compiler."""
    files = (parse(tree.get(inside(package.folder, name), b"")) for name in (".nycrc", ".nycrc.json"))
    modules = [name for each in (package.fields.get("nyc"), *files) for name in strings(table(each).get("require"))]
    return [word for name in dict.fromkeys(modules) for word in ("--require", shlex.quote(name))]
