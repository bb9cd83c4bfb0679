"""Finding a Python that suits a commit."""

import glob
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness.environments.toolchains import FROM_IMAGES, can_fetch
from harness.errors import SetupError

OLDEST_MINOR = 7
"""Before 3.7 no setuptools can make the editable installs that workspaces rely on."""
_EARLY_RELEASES = {7: datetime(2018, 6, 27, tzinfo=UTC)}
# Wheels and test tools catch up with a new Python in about this time.
_SETTLING = timedelta(days=90)
_MANAGERS = (
    "{pyenv}/versions/*/bin",
    "~/.local/share/uv/python/*/bin",
    "~/.local/share/mise/installs/python/*/bin",
    "~/.asdf/installs/python/*/bin",
    "/opt/hostedtoolcache/Python/*/*/bin",
)


@dataclass(frozen=True)
class Interpreter:
    version: str
    """Such as "3.12"."""
    executable: Path

    @property
    def prefix(self) -> Path:
        return self.executable.parent.parent


def usable_from(version: str) -> datetime:
    """Since 3.8, each version has come out in October of a year."""
    minor = _minor(version)
    return _EARLY_RELEASES.get(minor, datetime(2011 + minor, 10, 15, tzinfo=UTC)) + _SETTLING


def _minor(version: str) -> int:
    return int(version.split(".")[1])


def host_interpreters() -> tuple[Interpreter, ...]:
    """One CPython for each version, newest first. Shims are passed over: they work only in the user's shell."""
    if FROM_IMAGES.get():
        return ()
    pyenv = os.environ.get("PYENV_ROOT", "~/.pyenv")
    folders = [f"{sys.base_prefix}/bin"]
    for pattern in _MANAGERS:
        folders += sorted(glob.glob(os.path.expanduser(pattern.format(pyenv=pyenv))), reverse=True)
    found: dict[str, Interpreter] = {}
    for folder in folders + os.get_exec_path():
        for path in glob.glob(f"{glob.escape(folder)}/python3.*"):
            executable = Path(path).resolve()
            name = re.fullmatch(r"python(3\.\d+)", executable.name)
            if name and name[1] not in found and _minor(name[1]) >= OLDEST_MINOR:
                interpreter = Interpreter(name[1], executable)
                if any(interpreter.prefix.glob(f"lib*/{executable.name}/os.py")):
                    found[name[1]] = interpreter
    return tuple(sorted(found.values(), key=lambda interpreter: -_minor(interpreter.version)))


@cache
def full_version(executable: Path) -> str:
    try:
        return subprocess.run([executable, "-VV"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"{executable} does not start ({error}). Repair or remove that Python.") from error


def available_toolchains() -> str:
    return repr((host_interpreters(), can_fetch()))


def describe_toolchains() -> str:
    return ", ".join(interpreter.version for interpreter in host_interpreters())


def suitable_versions(requires_python: str, classifiers: list[str], date: datetime) -> list[str]:
    """Best first: the newest that was current at `date`, from the host if it has one of that time.

    Raises SetupError when no Python that can be had satisfies the project.
    """
    try:
        allowed = SpecifierSet(requires_python)
    except InvalidSpecifier:
        allowed = SpecifierSet()
    on_host = {interpreter.version for interpreter in host_interpreters()}
    released = (f"3.{minor}" for minor in range(OLDEST_MINOR, datetime.now(UTC).year - 2010))
    known = sorted({v for v in released if usable_from(v) - _SETTLING < datetime.now(UTC)} | on_host, key=_minor)
    fitting = [v for v in known if any(allowed.contains(f"{v}.{patch}") for patch in (0, 99))]
    declared = [int(minor) for minor in re.findall(r"Python :: 3\.(\d+)", " ".join(classifiers))]
    current = [v for v in fitting if usable_from(v) <= date] or fitting[:1]
    claimed = [v for v in current if _minor(v) <= max(declared, default=0)]
    of_its_time = [
        *reversed(claimed),
        *(v for v in (current if claimed else current[::-1]) if v not in claimed),
    ]
    ranked = [v for v in of_its_time if v in on_host]
    if can_fetch():
        ranked += [v for v in of_its_time[:1] if v not in on_host]
    ranked += [v for v in fitting if v in on_host and v not in ranked]
    if not ranked:
        raise SetupError(
            f"The project needs Python {requires_python}, and this machine has {', '.join(sorted(on_host))} "
            f"(3.{OLDEST_MINOR} is the oldest that can be used). Install one that fits, for example with "
            "`uv python install` or pyenv, or put micromamba on PATH."
        )
    return ranked
