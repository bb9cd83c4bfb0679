"""Checks what mining needs of this machine. Works without Django, since the home may be what is wrong."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from curation.home import disk_of, open_home
from curation.services import doctor_services
from curation.startup import start
from harness.environments.toolchains import can_fetch
from harness.errors import PatchmillError
from harness.host_packages import install_command
from harness.languages.registry import LANGUAGES
from harness.sandbox.choose import choose_sandbox
from harness.space import LEAST_FREE
from harness.wording import size

Status = Literal["ok", "warning", "problem"]
Diagnosis = tuple[Status, str, str]

LITTLE_DISK = 5 << 30


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    """With a `problem` nothing can be mined; with a `warning`, some repositories cannot, or only slowly."""
    detail: str
    cure: str = ""


def examine() -> list[Check]:
    services = (_service(name, describe) for name, describe in doctor_services.configured().items())
    return [*(_check(name, probe) for name, probe in PROBES.items()), *services]


def _service(name: str, describe: Callable[[], str]) -> Check:
    check = _check(name, lambda: ("ok", describe(), ""))
    return check if check.status == "ok" else replace(check, status="warning")


def check_sandbox() -> Check:
    return _check("sandbox", _sandbox)


def _check(name: str, probe: Callable[[], Diagnosis]) -> Check:
    try:
        return Check(name, *probe())
    except (PatchmillError, OSError, subprocess.SubprocessError) as error:
        return Check(name, "problem", str(error))


def _git() -> Diagnosis:
    if not (git := shutil.which("git")):
        return "problem", "git is not on PATH.", install_command("git")
    return "ok", _version(git), ""


def _uv() -> Diagnosis:
    try:
        from uv import find_uv_bin

        return "ok", _version(find_uv_bin()), ""
    except (ImportError, FileNotFoundError):
        return "problem", "uv is missing.", f"{sys.executable} -m pip install --force-reinstall uv"


def _sandbox() -> Diagnosis:
    choice = os.environ.get("PATCHMILL_SANDBOX") or "auto"
    if choice not in ("auto", "native", "docker", "none"):
        return (
            "problem",
            f"PATCHMILL_SANDBOX is {choice!r}: not auto, native, docker or none.",
            "unset PATCHMILL_SANDBOX",
        )
    sandbox = choose_sandbox(choice, scratch=doctor_services.scratch_folder())
    if choice == "none":
        return "warning", "None: repository code runs with all of your rights.", ""
    if sandbox.name == "docker":
        return "ok", "docker: a container ran", ""
    if sandbox.overlays:
        return "ok", f"{sandbox.name}, with overlays", ""
    detail = (
        f"{sandbox.name}, but without overlays, which need bubblewrap 0.11 and Linux 5.11.\n"
        "The workspace, with node_modules if it has any, is copied for each run."
    )
    return (
        "warning",
        detail,
        "micromamba create -y -p ~/.bwrap -c conda-forge bubblewrap && PATH=~/.bwrap/bin:$PATH",
    )


def _toolchains(language: str) -> Diagnosis:
    if found := LANGUAGES[language].describe_toolchains():
        return "ok", found, ""
    if can_fetch():
        return "ok", "Not on this machine, or not whole; micromamba will fetch it when a repository needs it.", ""
    return "warning", "Not on this machine, or not whole. Install it, or micromamba.", install_command(language)


def _micromamba() -> Diagnosis:
    if micromamba := shutil.which("micromamba"):
        return "ok", _version(micromamba), ""
    detail = "Not on PATH. It fetches a toolchain for commits that none on this machine suits."
    return "warning", detail, '"$SHELL" <(curl -L https://micro.mamba.pm/install.sh)'


def _compiler() -> Diagnosis:
    if compiler := shutil.which("cc") or shutil.which("gcc") or shutil.which("clang"):
        return "ok", compiler, ""
    return "warning", "None on PATH, so C extensions cannot be built, nor Rust linked.", install_command("cc")


def _home() -> Diagnosis:
    home = open_home()
    if not os.access(home, os.W_OK):
        return "problem", f"{home} is not writable.", "export PATCHMILL_HOME=~/patchmill-home"
    return "ok", str(home), ""


def _disk() -> Diagnosis:
    usage = disk_of(open_home()).usage()
    detail = f"{size(usage.free)} free. Environments and downloads take {size(usage.used)}"
    detail += f" of the {size(usage.quota)} quota."
    if usage.free >= LITTLE_DISK:
        return ("ok", detail, "") if usage.used <= usage.quota else ("warning", detail, "patchmill gc")
    status: Status = "problem" if usage.free + usage.used < LEAST_FREE else "warning"
    cure = "patchmill gc --all" if usage.used >= LEAST_FREE else "export PATCHMILL_HOME=/a/larger/disk/patchmill"
    return status, f"Only {detail} A build needs {size(LEAST_FREE)} free.", cure


def _database() -> Diagnosis:
    start()
    from curation.models import Repository, Task

    return "ok", f"Up to date. Repositories: {Repository.objects.count()}, tasks: {Task.objects.count()}", ""


def _version(program: str) -> str:
    output = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30, check=True).stdout
    number = re.search(r"\d+(\.\d+)+", output)
    return number[0] if number else program


PROBES: dict[str, Callable[[], Diagnosis]] = {
    "git": _git,
    "uv": _uv,
    "sandbox": _sandbox,
    **{language: partial(_toolchains, language) for language in LANGUAGES},
    "micromamba": _micromamba,
    "C compiler": _compiler,
    "home": _home,
    "disk": _disk,
    "database": _database,
}
