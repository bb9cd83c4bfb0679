"""Checks what mining needs of this machine. Works without Django, since the home may be what is wrong."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from curation.home import open_home
from curation.startup import start
from harness.errors import PatchmillError
from harness.languages.python.interpreters import host_interpreters
from harness.sandbox.choose import choose_sandbox

Status = Literal["ok", "warning", "problem"]
Diagnosis = tuple[Status, str, str]

GIB = 2**30
LITTLE_DISK = 5 * GIB
TOO_LITTLE_DISK = GIB // 2
# The command that installs a package, and the package that holds a C compiler.
INSTALLERS = {
    "apt-get": ("apt-get install", "build-essential"),
    "dnf": ("dnf install", "gcc"),
    "zypper": ("zypper install", "gcc"),
    "pacman": ("pacman -S", "base-devel"),
    "apk": ("apk add", "build-base"),
}


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    """With a `problem` nothing can be mined; with a `warning`, some repositories cannot, or only slowly."""
    detail: str
    cure: str = ""


def examine() -> list[Check]:
    return [_check(name, probe) for name, probe in PROBES.items()]


def check_sandbox() -> Check:
    return _check("sandbox", _sandbox)


def _check(name: str, probe: Callable[[], Diagnosis]) -> Check:
    try:
        return Check(name, *probe())
    except (PatchmillError, OSError, subprocess.SubprocessError) as error:
        return Check(name, "problem", str(error))


def _git() -> Diagnosis:
    if not (git := shutil.which("git")):
        return "problem", "git is not on PATH.", _install("git")
    return "ok", _version(git), ""


def _uv() -> Diagnosis:
    try:
        from uv import find_uv_bin

        return "ok", _version(find_uv_bin()), ""
    except (ImportError, FileNotFoundError):
        return "problem", "uv is missing.", f"{sys.executable} -m pip install --force-reinstall uv"


def _sandbox() -> Diagnosis:
    choice = os.environ.get("PATCHMILL_SANDBOX") or "auto"
    if choice not in ("auto", "native", "none"):
        return (
            "problem",
            f"PATCHMILL_SANDBOX is {choice!r}: not auto, native or none.",
            "unset PATCHMILL_SANDBOX",
        )
    sandbox = choose_sandbox(choice, scratch=open_home())
    if choice == "none":
        return "warning", "None: repository code runs with all of your rights.", ""
    if sandbox.overlays:
        return "ok", f"{sandbox.name}, with overlays", ""
    detail = f"{sandbox.name}, but each workspace is copied: overlays need bubblewrap 0.11 and Linux 5.11."
    return (
        "warning",
        detail,
        "micromamba create -y -p ~/.bwrap -c conda-forge bubblewrap && PATH=~/.bwrap/bin:$PATH",
    )


def _interpreters() -> Diagnosis:
    if versions := dict.fromkeys(interpreter.version for interpreter in host_interpreters()):
        return "ok", f"Python {', '.join(versions)}", ""
    return "warning" if shutil.which("micromamba") else "problem", "No Python was found.", _install("python3")


def _micromamba() -> Diagnosis:
    if micromamba := shutil.which("micromamba"):
        return "ok", _version(micromamba), ""
    detail = "Not on PATH. It fetches a Python for commits that none on this machine suits."
    return "warning", detail, '"$SHELL" <(curl -L https://micro.mamba.pm/install.sh)'


def _compiler() -> Diagnosis:
    if compiler := shutil.which("cc") or shutil.which("gcc") or shutil.which("clang"):
        return "ok", compiler, ""
    return "warning", "None on PATH, so C extensions cannot be built.", _install(INSTALLERS[_manager()][1])


def _home() -> Diagnosis:
    home = open_home()
    if not os.access(home, os.W_OK):
        return "problem", f"{home} is not writable.", "export PATCHMILL_HOME=~/patchmill-home"
    return "ok", str(home), ""


def _disk() -> Diagnosis:
    free = shutil.disk_usage(open_home()).free
    if free >= LITTLE_DISK:
        return "ok", f"{free / GIB:.0f} GiB free", ""
    detail = f"Only {free / GIB:.1f} GiB free, and one environment can take a few hundred MiB."
    status: Status = "problem" if free < TOO_LITTLE_DISK else "warning"
    return status, detail, "export PATCHMILL_HOME=/a/larger/disk/patchmill"


def _database() -> Diagnosis:
    start()
    from curation.models import Repository, Task

    return "ok", f"Up to date. Repositories: {Repository.objects.count()}, tasks: {Task.objects.count()}", ""


def _version(program: str) -> str:
    output = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30, check=True).stdout
    number = re.search(r"\d+(\.\d+)+", output)
    return number[0] if number else program


def _manager() -> str:
    return next((name for name in INSTALLERS if shutil.which(name)), "apt-get")


def _install(package: str) -> str:
    if sys.platform == "darwin":
        return "xcode-select --install"
    return f"{'sudo ' if os.geteuid() else ''}{INSTALLERS[_manager()][0]} {package}"


PROBES: dict[str, Callable[[], Diagnosis]] = {
    "git": _git,
    "uv": _uv,
    "sandbox": _sandbox,
    "interpreters": _interpreters,
    "micromamba": _micromamba,
    "C compiler": _compiler,
    "home": _home,
    "disk": _disk,
    "database": _database,
}
