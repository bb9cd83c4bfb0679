"""The sandbox's command for an agent: what it is shown, what is hidden from it, and what it is told."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.errors import PatchmillError
from harness.records import printable
from harness.sandbox.base import Command, Limits, Mount
from harness.sandbox.native import SYSTEM_FOLDERS
from harness.solve import install
from harness.solve.copies import places_to_hide, secrets_of
from harness.solve.install import Installed
from harness.solve.installations import is_system
from harness.solve.records import Agent
from harness.solve.workplace import Workplace
from harness.states import States

_GIVEN, _KEPT = "/patchmill/task", "/patchmill/out"
_MEMORY = 8 << 30
_RESERVED = ("/tmp/home", "/testbed", "/env", "/built", "/build-cache", "/patchmill", "/proc", "/dev", "/etc/passwd")


@dataclass(frozen=True)
class Launch:
    command: Command
    trajectory: Path
    started: Path
    """Exists once the set-up inside the sandbox is over."""
    hidden: tuple[str, ...]
    """Packages that hold the fix or the hidden tests, and that the agent sees empty."""


def check(agent: Agent) -> None:
    """Raises PatchmillError for an agent that could run on no task."""
    if not agent.command.strip():
        raise PatchmillError("The agent's command is empty. Give one, such as `--agent ./my_agent.sh`.")
    if "\0" in "".join([agent.command, agent.install, *agent.variables.values()]):
        raise PatchmillError("The agent's command or one of its variables holds a null byte. Remove it.")
    for name in agent.variables:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise PatchmillError(f"{name!r} cannot be a variable's name. Use letters, digits and underscores.")
    for path in agent.mounts:
        if not (path.is_absolute() and path.exists()):
            raise PatchmillError(f"The agent's file {path} is not on this machine. Give an absolute path that exists.")
        if any(Path(place).is_relative_to(path) for place in _RESERVED):
            raise PatchmillError(f"The agent cannot be given {path}, as the sandbox has its own. Name a folder in it.")


def prepare(
    agent: Agent, installed: Installed | None, workplace: Workplace, states: States, model: Mapping[str, str]
) -> Launch:
    """`model` is the variables that lead to the gateway. Raises PatchmillError."""
    given, kept, empty = folders = [states.store.new_path(kind) for kind in ("given", "kept", "empty")]
    for folder in folders:
        folder.mkdir()
    variables = {
        "PATCHMILL_STATEMENT": f"{_GIVEN}/statement.md",
        "PATCHMILL_TEST_COMMAND": f"{_GIVEN}/run-tests",
        "PATCHMILL_TRAJECTORY": f"{_KEPT}/trajectory",
        "PATCHMILL_TIME_LIMIT": f"{agent.seconds:.0f}",
        **({"PATCHMILL_AGENT": install.TARGET} if installed else {}),
        **model,
        **agent.variables,
    }
    (given / "statement.md").write_text(printable(states.candidate.statement), encoding="utf-8")
    (given / "run-tests").write_bytes(os.fsencode(workplace.test_script()))
    (given / "run-tests").chmod(0o755)
    (given / "start").write_bytes(os.fsencode(_start(agent, workplace, variables)))

    own = [Mount(path, str(path)) for path in sorted(agent.mounts) if not (path.is_symlink() or is_system(path))]
    own += [*installed.toolchains, installed.files] if installed else []
    shown = workplace.mounts
    hidden = places_to_hide(secrets_of(states), _searched(workplace), own, workplace.environments)
    (nothing := states.store.new_path("nothing")).touch()
    mounts = {
        mount.target: mount
        for mount in (
            *own,
            *shown,
            Mount(given, _GIVEN),
            Mount(kept, _KEPT, "write"),
            *(Mount(empty if path.is_dir() else nothing, place) for place, path in hidden.items()),
        )
    }
    # A folder must be mounted before what lies in it.
    ordered = tuple(sorted(mounts.values(), key=lambda mount: mount.target.count("/")))
    command = Command(f". {_GIVEN}/start", ordered, limits=Limits(agent.seconds, _MEMORY))
    return Launch(command, kept / "trajectory", kept / "started", tuple(hidden))


def _searched(workplace: Workplace) -> list[Mount]:
    """All that the agent can read but its own files and what was built from the starting state."""
    system = [Mount(Path(folder), folder) for folder in SYSTEM_FOLDERS if not os.path.islink(folder)]
    lent = [each for each in workplace.mounts if each.access == "read" and not is_system(Path(each.target))]
    return [*system, *lent, *(Mount(seed, "/testbed") for seed in workplace.seeds)]


def _start(agent: Agent, workplace: Workplace, variables: Mapping[str, str]) -> str:
    """The variables are set here, as those of a command would also reach the sandbox's launcher on the host."""
    lines = []
    for link in (path for path in agent.mounts if path.is_symlink()):
        place, target = shlex.quote(str(link)), shlex.quote(str(link.readlink()))
        lines.append(f"[ -e {place} ] || {{ mkdir -p {shlex.quote(str(link.parent))}; ln -sfn {target} {place}; }}")
    # Last, so that `python` and `node` stay the task's.
    programs = [f"{install.TARGET}/bin"] * bool(agent.install) + [str(each) for each in _program_folders(agent)]
    lines += [workplace.entry(), *(f'PATH="$PATH":{shlex.quote(folder)}' for folder in dict.fromkeys(programs))]
    lines.append(f": > {_KEPT}/started")
    settings = shlex.join(f"{name}={value}" for name, value in variables.items())
    lines.append(f'export {settings}; exec "$BASH" -c {shlex.quote(agent.command)} agent < {_GIVEN}/statement.md\n')
    return "\n".join(lines)


def _program_folders(agent: Agent) -> list[Path]:
    folders = (path / "bin" if path.is_dir() else path.parent for path in agent.mounts if os.access(path, os.X_OK))
    return [folder for folder in folders if folder.is_dir()]
