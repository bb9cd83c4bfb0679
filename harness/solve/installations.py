"""What a program of the host cannot start without: its virtual environment or package, and its interpreter."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from harness.sandbox.native import SYSTEM_FOLDERS

_MOST_LINKS = 40
# Not the whole prefix, which may be ~/.local.
_RUNTIME_PARTS = ("lib", "lib64", "ssl")


def is_system(path: Path) -> bool:
    """Whether every sandbox shows it."""
    return any(path.is_relative_to(folder) for folder in (*SYSTEM_FOLDERS, "/etc/alternatives"))


def shebang(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            line = file.readline(512)
    except OSError:
        return []
    return os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []


def with_links(path: Path) -> Iterator[Path]:
    """Each symbolic link on the way to the file, and last the file."""
    reached, ahead, followed = Path("/"), list(path.parts[1:]), 0
    while ahead:
        step = Path(os.path.normpath(reached / ahead.pop(0)))
        if step.is_symlink() and (followed := followed + 1) <= _MOST_LINKS:
            yield step
            ahead[:0] = step.readlink().parts
        else:
            reached = step
    yield reached


def files_of(program: Path) -> list[Path]:
    found: list[Path] = []
    waiting, seen = [program], set()
    while waiting:
        path = waiting.pop()
        if path in seen or not path.is_file():
            continue
        seen.add(path)
        found += (chain := list(with_links(path)))
        for venv in (each.parent.parent for each in chain if each.parent.name == "bin"):
            if (venv / "pyvenv.cfg").is_file():
                found.append(venv)
                waiting += [venv / "bin/python", *_base_of(venv)]
        found += _package_around(chain[-1]) + _runtime_of(chain[-1])
        waiting += [Path(word) for word in shebang(path)[:1] if word.startswith("/")]
    return found


def _base_of(venv: Path) -> list[Path]:
    """Its own `python` may be a copy, and not a link."""
    home = re.search(r"(?m)^home *= *(/.*)", (venv / "pyvenv.cfg").read_text(errors="replace"))
    return [Path(home[1].strip(), "python3")] if home else []


def _package_around(file: Path) -> list[Path]:
    """A package that npm installed globally has its dependencies inside it. Otherwise they are beside it."""
    if "node_modules" not in file.parts:
        return []
    at = file.parts.index("node_modules")
    depth = (3 if file.parts[at + 1].startswith("@") else 2) if file.parts[at - 1] == "lib" else 1
    return [Path(*file.parts[: at + depth])]


def _runtime_of(file: Path) -> list[Path]:
    prefix = file.parent.parent
    is_python = file.name.startswith("python") and any(prefix.glob("lib*/python3*/os.py"))
    if file.parent.name != "bin" or not (is_python or (prefix / "conda-meta").is_dir()):
        return []
    return [path for part in _RUNTIME_PARTS if (prefix / part).is_dir() for path in with_links(prefix / part)]
