"""Finding a Go that suits a commit."""

import re
import threading
from datetime import datetime
from pathlib import Path

from harness.environments import conda
from harness.environments.network import host_setting
from harness.environments.toolchains import can_fetch, in_series, newest_first, newest_series, programs, version_key
from harness.errors import SetupError
from harness.languages.base import Packaged, Toolchain
from harness.records import Component
from harness.sandbox.base import Mount

_FOLDERS = (
    "/usr/local/go/bin",
    "/usr/lib/go-*/bin",
    "~/sdk/go*/bin",
    "~/.local/share/mise/installs/go/*/bin",
    "~/.asdf/installs/golang/*/go/bin",
    "/opt/hostedtoolcache/go/*/*/bin",
)
_OLDEST_MINOR = 16
"""The first with `-modfile` and `go mod tidy -e`."""


def host_toolchains() -> dict[str, Path]:
    """Each GOROOT, by its full version, newest first."""
    roots = [program.parent.parent for program in programs("go", _FOLDERS)]
    found = {version: root for root in reversed(roots) if (version := _version_in(root))}
    return newest_first(found, (1, _OLDEST_MINOR))


def _version_in(root: Path) -> str:
    match = re.match(r"go(\d+(\.\d+)+)", host_setting(root / "VERSION"))
    return match[1] if match else ""


def available_toolchains() -> str:
    return repr((host_toolchains(), can_fetch()))


def describe_toolchains() -> str:
    return ", ".join(host_toolchains())


def suitable_versions(needed: str, date: datetime) -> list[str]:
    """Go rarely breaks old code, so the host's comes first, and that of the commit's time second."""
    # Two releases a year, in February and August; 1.16 was the first of 2021.
    of_its_time = 16 + ((date.year - 2021) * 12 + date.month - 3) // 6
    minor = max(of_its_time, _OLDEST_MINOR, *version_key(needed)[1:2])
    versions = newest_series(host_toolchains(), needed)
    if can_fetch():
        too_old = not versions and in_series(host_toolchains(), f"1.{minor}")
        versions.append(needed if too_old else f"1.{minor}")
    if not versions:
        raise SetupError(
            f"The project needs Go {needed if needed != '1' else f'1.{_OLDEST_MINOR}'} or newer, and this machine has "
            f"{describe_toolchains() or 'none'}. Install it, or put micromamba on PATH."
        )
    return list(dict.fromkeys(versions))


def toolchain(component: Component, folder: Path, stop: threading.Event) -> Toolchain:
    version = component.version
    root = in_series(host_toolchains(), version) or conda.install(folder, "go", version, stop) / "go"
    mounts = {"PATCHMILL_GO": Mount(root, str(root))}
    # conda-forge keeps the program itself beside GOROOT, with a link to it inside.
    if (program := (root / "bin/go").resolve()).parent != root / "bin":
        mounts["PATCHMILL_GO_PROGRAM"] = Mount(program, str(program))
    return Toolchain(f"{root} {_version_in(root)}", mounts)


def packaged(component: Component, prefix: str) -> Packaged:
    plain = {"GOROOT": f"{prefix}/go", "GOTOOLCHAIN": "local", "CC": "cc", "CXX": "c++"}
    return Packaged((f"go={component.version}",), {"PATCHMILL_GO": f"{prefix}/go"}, plain)
