"""Which of the host's files an agent's command needs, and how it names them from the task's folder.

Only programs count, and the script that an interpreter is given. Any other word may mean one of the task's files.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.errors import PatchmillError
from harness.sandbox.base import SYSTEM_PATH
from harness.solve import install
from harness.solve.exposure import check_exposure
from harness.solve.installations import files_of, is_system, shebang, with_links

_TOKEN = re.compile(
    r"""(?P<word>(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)|<<|[<>]+&?|[;&|()\n]""", re.DOTALL
)
_BEFORE_PROGRAM = re.compile(
    r"\w+=.*|-.*|[\d.]+[smh]?|[{!]|env|exec|nice|nohup|time|timeout|if|then|else|do|while", re.S
)
_SHELL = re.compile(r"(ba|da|z)?sh|source|\.")
_INTERPRETER = re.compile(r"python[\d.]*|node|bun|ruby|perl")
_NO_SCRIPT = re.compile(r"-[a-z]*c|--eval|--test")
_TASKS_OWN = re.compile(r"pip3?|pytest|unittest|npm|npx|yarn|pnpm|jest|tsc|go|gofmt|cargo|rustc|javac?|mvn|gradle")


@dataclass(frozen=True)
class _Use:
    start: int
    end: int
    files: tuple[Path, ...]
    """What the word stands for: a program, or an interpreter and its script."""
    by_name: bool = False
    """Whether the sandbox's PATH will lead to it."""
    from_path: bool = False
    """Whether the first file is an interpreter that the user's PATH chose."""


def resolved(command: str, install_command: str = "") -> str:
    """With absolute paths for the host's scripts, and for the interpreter that the user's shell would give each.

    If the install has pip put packages somewhere, a bare `python` is the one that has them.
    """
    has_packages = bool(re.search(r"\bpip3? install\b", install_command))
    for use in reversed(list(_uses(command))):
        first, *rest = use.files
        if has_packages and use.from_path and first.name.startswith("python"):
            first = Path(install.TARGET, "venv/bin/python")
        if not use.by_name:
            command = command[: use.start] + shlex.join(map(str, (first, *rest))) + command[use.end :]
    return command


def host_files(command: str, given: Sequence[Path], private: Sequence[Path]) -> tuple[Path, ...]:
    """For `Agent.mounts`. A symbolic link stands only for itself. Raises PatchmillError."""
    found = [path for use in _uses(command) for program in use.files for path in files_of(program)]
    programs = set(found)
    for path in (each.expanduser().absolute() for each in given):
        if not (path.is_file() or path.is_dir()):
            raise PatchmillError(f"{path} is not a file or a folder, so it cannot be given to the agent.")
        found += files_of(path) if path.is_file() else [*with_links(path), *_interpreter_of(path)]
    paths = [path for path in dict.fromkeys(found) if not is_system(path)]
    folders = [path for path in paths if path.is_dir() and not path.is_symlink()]
    for path in (path for path in paths if not path.is_symlink()):
        check_exposure(path, private, is_program=path in programs)
    return tuple(path for path in paths if not any(folder in path.parents for folder in folders))


def _interpreter_of(folder: Path) -> list[Path]:
    return files_of(folder / "bin/python") if (folder / "pyvenv.cfg").is_file() else []


def _uses(command: str) -> Iterator[_Use]:
    for words in _simple_commands(command):
        while words and _BEFORE_PROGRAM.fullmatch(words[0][0]):
            words.pop(0)
        if not words or not (name := _literal(words[0])):
            continue
        program, base = _located(name), os.path.basename(name)
        if _SHELL.fullmatch(base) or _INTERPRETER.fullmatch(base):
            script, is_hosts = _script_among(words[1:])
            # Without a script of the host's, a bare `python3` is the task's.
            if program and not _SHELL.fullmatch(name) and (is_hosts or "/" in name):
                yield _Use(*words[0].span(), (program,), from_path="/" not in name)
            if script:
                yield script
        elif program and not _TASKS_OWN.fullmatch(name):
            interpreter = _interpreter_on_path(program)
            by_name = "/" not in name and not interpreter and program.name == name
            if not (by_name and is_system(program.resolve())):
                by_name = by_name and not shutil.which(name, path=SYSTEM_PATH)
                yield _Use(*words[0].span(), (*interpreter, program), by_name, from_path=bool(interpreter))


def _simple_commands(command: str) -> Iterator[list[re.Match[str]]]:
    words: list[re.Match[str]] = []
    redirected = False
    for token in _TOKEN.finditer(command):
        if token[0] == "<<":
            break  # What follows is text.
        if token["word"]:
            words += [] if redirected else [token]
        elif token[0][0] not in "<>":
            yield words
            words = []
        redirected = token[0][0] in "<>"
    yield words


def _literal(word: re.Match[str]) -> str:
    """ "" if only the sandbox's shell can tell what it is."""
    text = "" if re.search(r"[$`\0]", word[0]) else "".join(shlex.split(word[0]))
    return os.path.expanduser(text) if word[0].startswith("~") else text


def _script_among(arguments: list[re.Match[str]]) -> tuple[_Use | None, bool]:
    """Also whether the interpreter is to run something of the host's, which may be a module."""
    for at, word in enumerate(arguments):
        text = _literal(word)
        if text == "-m":
            return None, any(not _TASKS_OWN.fullmatch(each[0]) for each in arguments[at + 1 : at + 2])
        if not text or _NO_SCRIPT.fullmatch(text):
            break
        if not text.startswith("-") and os.path.isfile(text):
            return _Use(*word.span(), (Path(os.path.abspath(text)),)), True
        # An option may take a value, as in `-X utf8`.
        if not text.startswith("-") and not (at and arguments[at - 1][0].startswith("-")):
            break
    return None, False


def _located(name: str) -> Path | None:
    found = (name if os.path.isfile(name) else None) if "/" in name else shutil.which(name)
    if not found:
        return None
    path = Path(os.path.abspath(found))
    # A version manager's shim works only in the user's shell.
    if path.parent.name == "shims":
        root = path.parent.parent
        manager = shutil.which(root.name.lstrip(".")) or root / "bin" / root.name.lstrip(".")
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run([manager, "which", path.name], capture_output=True, check=True, timeout=30).stdout
            return Path(os.fsdecode(said.strip()))
        return None
    return path


def _interpreter_on_path(script: Path) -> list[Path]:
    """For `#!/usr/bin/env python3`, which in the sandbox would be the task's."""
    words = shebang(script)
    if len(words) == 2 and os.path.basename(words[0]) == "env" and _INTERPRETER.fullmatch(words[1]):
        return [found] if (found := _located(words[1])) else []
    return []
