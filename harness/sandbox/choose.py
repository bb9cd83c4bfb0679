"""Picks a sandbox by trying it: bubblewrap can be installed and still be forbidden."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness.errors import PatchmillError
from harness.host_packages import install_command
from harness.sandbox.base import Command, Limits, Mount, Sandbox, SandboxError
from harness.sandbox.native import NativeSandbox
from harness.sandbox.unconfined import Unconfined

_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}
_LAST_RESORT = "For code that you trust, `--sandbox none` runs it unprotected."


def choose_sandbox(choice: str = "auto", scratch: Path | None = None, hidden: tuple[Path, ...] = ()) -> Sandbox:
    """`scratch` is where workspaces will be: overlays work on some file systems and not on others.

    Raises SandboxError, with the cure, rather than run without a sandbox unasked.
    """
    if choice == "none":
        return Unconfined()
    if choice == "docker":
        return _docker(scratch)
    if choice not in ("auto", "native"):
        raise PatchmillError(f"There is no sandbox called {choice!r}. Choose auto, native, docker or none.")
    try:
        return _native(scratch, hidden)
    except SandboxError as error:
        why = str(error)
    if choice == "auto":
        try:
            return _docker(scratch)
        except SandboxError as error:
            why += f" Docker would do instead. {error}"
    raise SandboxError(f"{why} {_LAST_RESORT}")


def _docker(scratch: Path | None) -> Sandbox:
    # The SDK takes longer to import than bubblewrap takes to probe.
    from harness.sandbox.docker import open_sandbox

    return open_sandbox(scratch)


def _native(scratch: Path | None, hidden: tuple[Path, ...]) -> Sandbox:
    if sys.platform != "linux":
        raise SandboxError("The native sandbox needs Linux.")
    program = shutil.which("bwrap")
    if program is None:
        cure = install_command("bubblewrap", otherwise="micromamba install -c conda-forge bubblewrap")
        raise SandboxError(f"bubblewrap is not installed. Run `{cure}`.")
    failure = ""
    for overlays in (True, False):
        sandbox = NativeSandbox(program, overlays, (Path.home(), *hidden))
        if not (failure := _probe(sandbox, scratch)):
            return sandbox
    raise SandboxError(f"bubblewrap cannot make a sandbox here ({failure}). {_cure()}")


def _probe(sandbox: Sandbox, scratch: Path | None) -> str:
    with tempfile.TemporaryDirectory(dir=scratch) as parent:
        folder = Path(parent, "probe")
        (folder / "child").mkdir(parents=True)
        mounts = [Mount(folder, "/probe", "throwaway")]
        script = "rmdir /probe/child && mkdir /probe/child"
        if sandbox.overlays:
            Path(parent, "upper").mkdir()
            Path(parent, "lower/child").mkdir(parents=True)
            mounts.append(Mount(Path(parent, "upper"), "/layered", "write", beneath=(Path(parent, "lower"),)))
            script += " && rmdir /layered/child && mkdir /layered/child"
        try:
            finished = sandbox.run(Command(script, tuple(mounts), limits=Limits(30)))
        except SandboxError as error:
            return str(error).partition(": ")[2].rpartition(". ")[0]
    return (finished.output.decode(errors="replace").strip() or "no answer") if finished.exit_code else ""


def _cure() -> str:
    for switch, (blocking, allowing) in _SWITCHES.items():
        path = Path("/proc/sys", *switch.split("."))
        if os.access(path, os.R_OK) and path.read_text().strip() == blocking:
            return f"This system restricts user namespaces; `sudo sysctl -w {switch}={allowing}` allows them."
    return (
        "It needs user namespaces. A container must be started with `--security-opt seccomp=unconfined "
        "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
    )
