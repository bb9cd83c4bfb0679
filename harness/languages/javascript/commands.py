"""The simple commands that a package script comes to, with npm and the usual wrappers taken away."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import dropwhile, islice, takewhile

WRAPPERS = ("nyc", "c8", "istanbul", "babel-istanbul", "isparta", "dotenv", "env-cmd", "xvfb-run", "covert")

_TOKEN = re.compile(
    r"""&&|\|\|?|\d?>>?(?:&\d)?|[;&()<\n]|(?:\$\([^)]*\)|`[^`]*`|\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"\\;&|<>()])+"""
)
_SEPARATORS = ("&&", ";", "&", "(", ")", "\n")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)
_MANAGERS = ("npm", "yarn", "pnpm", "bun")
_SEQUENCERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
_PREFIXES = ("cross-env", "cross-env-shell", "env", "npx", "pnpx", "time", "exec")
_INSTALLED = re.compile(r"(?:.*/)?node_modules/(?:\.bin/([\w.-]+)|(jest|mocha|vitest|tape|ava)(?:-cli)?/.*)")
_MOST_COMMANDS = 200


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    """As written, with their quotes."""
    variables: tuple[str, ...] = ()
    folder: str = "."
    scripts: tuple[str, ...] = ()
    """The names of those that lead to it, outermost first."""

    @property
    def program(self) -> str:
        return program_of(self.words[0])

    @property
    def line(self) -> str:
        line = " ".join((*self.variables, *self.words))
        return line if self.folder == "." else f"cd {shlex.quote(self.folder)} && {line}"


def unquoted(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word


def program_of(word: str) -> str:
    installed = _INSTALLED.fullmatch(unquoted(word))
    name = (installed[1] or installed[2]) if installed else unquoted(word)
    return "mocha" if name == "_mocha" else name


def expand(name: str, scripts: Mapping[str, str]) -> list[Command]:
    """What `npm run NAME` runs, in order."""
    return list(islice(_script(name, (), Command(()), scripts), _MOST_COMMANDS))


def _script(name: str, extra: Sequence[str], outer: Command, scripts: Mapping[str, str]) -> Iterator[Command]:
    if name in scripts and name not in outer.scripts:
        for each in (f"pre{name}", name, f"post{name}"):
            line = " ".join([scripts.get(each, ""), *(extra if each == name else ())])
            yield from _line(line, replace(outer, scripts=(*outer.scripts, *dict.fromkeys((name, each)))), scripts)


def _line(line: str, outer: Command, scripts: Mapping[str, str]) -> Iterator[Command]:
    words: list[str] = []
    around: list[Command] = []
    for token in (*_TOKEN.findall(line), ";"):
        if token not in _SEPARATORS:
            words.append(token)
            continue
        if len(words) == 2 and words[0] == "cd":
            outer = replace(outer, folder=posixpath.normpath(posixpath.join(outer.folder, unquoted(words[1]))))
        elif words[:1] == ["export"]:
            outer = replace(outer, variables=(*outer.variables, *filter(_ASSIGNMENT.fullmatch, words)))
        else:
            yield from _simple(words, outer, scripts)
        if token == "(":
            around.append(outer)
        elif token == ")" and around:
            outer = around.pop()
        words = []


def _simple(words: Sequence[str], outer: Command, scripts: Mapping[str, str]) -> Iterator[Command]:
    assignments = tuple(takewhile(_ASSIGNMENT.fullmatch, words))
    outer, words = replace(outer, variables=outer.variables + assignments), words[len(assignments) :]
    if not words:
        return
    program, rest = program_of(words[0]), list(dropwhile(lambda word: word.startswith("-"), words[1:]))
    if program in _PREFIXES:
        yield from _simple(rest, outer, scripts)
    elif program in WRAPPERS and any(word in _MANAGERS for word in rest):
        yield from _simple(list(dropwhile(lambda word: word not in _MANAGERS, rest)), outer, scripts)
    elif program in _SEQUENCERS:
        for task in (unquoted(word) for word in rest if not word.startswith("-")):
            yield from _task(task, program, outer, scripts)
    elif (program in _MANAGERS or list(words[:2]) == ["node", "--run"]) and rest and outer.folder == ".":
        yield from _through_manager(words, rest, outer, scripts)
    else:
        yield replace(outer, words=tuple(words))


def _task(task: str, sequencer: str, outer: Command, scripts: Mapping[str, str]) -> Iterator[Command]:
    if sequencer == "concurrently" and not re.match(r"(npm|yarn|pnpm):", task):
        yield from _line(task, outer, scripts) if " " in task else ()
        return
    pattern, *extra = re.sub(r"^(npm|yarn|pnpm):", "", task).split() or [""]
    any_depth = "**" in pattern or sequencer == "concurrently"
    for name in scripts:
        if fnmatchcase(name, pattern) and (any_depth or name.count(":") == pattern.count(":")):
            yield from _script(name, [word for word in extra if word != "--"], outer, scripts)


def _through_manager(
    words: Sequence[str], rest: list[str], outer: Command, scripts: Mapping[str, str]
) -> Iterator[Command]:
    verb = rest[0]
    if verb in ("run", "run-script", "exec"):
        rest = list(dropwhile(lambda word: word.startswith("-"), rest[1:])) or [""]
    name = "test" if rest[0] == "t" else unquoted(rest[0])
    across_workspaces = any(re.match(r"(-r|-ws?|-F|--recursive|--filter|--workspaces?)(=|$)", word) for word in words)
    if across_workspaces or verb in ("workspace", "workspaces", "install", "ci", "pack", "link", "audit"):
        yield replace(outer, words=tuple(words))
    elif name in scripts and verb != "exec" and name not in outer.scripts:
        extra = list(takewhile(lambda word: word not in ("|", "||"), rest[1:]))
        if words[0] == "npm" and "--" not in extra:
            extra = [word for word in extra if not word.startswith("-")]
        yield from _script(name, extra[extra.index("--") + 1 :] if "--" in extra else extra, outer, scripts)
    elif name and (words[0] != "npm" or verb == "exec"):
        yield from _simple(rest, outer, scripts)


_GATES = re.compile(
    r"\w*lint[\w-]*|(semi|ts-)?standard|xo|prettier|biome|dprint|js(hint|cs)|tsd|attw|flow|knip|size-limit|bundlesize"
    r"|bundlewatch|codecov|coveralls|husky|cspell|depcheck|installed-check|typedoc|jsdoc|remark|echo|eclint|aud|nsp"
)
_GATE_SCRIPT = re.compile(r"(^|[:_-])(pre|post)?(\w*lint\w*|format|fmt|prettier|size|docs?|type-?check|audit)($|[:_-])")


def is_gate(command: Command) -> bool:
    """Checks of style, types, size and coverage, which say nothing about behaviour."""
    line = " ".join((command.program, *command.words[1:]))
    checks_only = re.match(r"(vue-)?tsc .*--noEmit\b|(nyc|c8|istanbul) (check-coverage|report)|npm audit", line)
    return bool(_GATES.fullmatch(command.program) or checks_only or any(map(_GATE_SCRIPT.search, command.scripts)))
