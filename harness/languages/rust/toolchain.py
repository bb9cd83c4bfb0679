"""Finding a Rust that suits a commit."""

import os
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from harness.environments import conda
from harness.environments.toolchains import can_fetch, in_series, newest_first, newest_series, programs, version_key
from harness.errors import SetupError
from harness.languages.base import Packaged, Toolchain
from harness.records import Component
from harness.sandbox.base import Mount

_OLDEST_MINOR = 74
"""The first whose Cargo can go on after one target fails to compile."""
_FIRST_RELEASE = datetime(2015, 5, 15, tzinfo=UTC)
_RELEASE_CYCLE = timedelta(weeks=6)


def host_toolchains() -> dict[str, Path]:
    """The prefix of each stable release, newest first. rustup's own `rustc` only passes the call on."""
    folders = [f"{os.environ.get('RUSTUP_HOME', '~/.rustup')}/toolchains/*/bin"]
    found = {_version_of(path): path.parent.parent for path in programs("rustc", folders) if _is_whole(path)}
    return newest_first(found, (1, _OLDEST_MINOR))


def _is_whole(rustc: Path) -> bool:
    return rustc.name == "rustc" and (rustc.parent / "cargo").exists() and not (rustc.parent / "rustup").exists()


@cache
def _version_of(rustc: Path) -> str:
    try:
        return subprocess.run([rustc, "-V"], capture_output=True, text=True, check=True).stdout.split()[1]
    except (OSError, subprocess.CalledProcessError, IndexError):
        return ""


def available_toolchains() -> str:
    return repr((host_toolchains(), can_fetch()))


def describe_toolchains() -> str:
    return ", ".join(host_toolchains())


def suitable_versions(needed: str, date: datetime) -> list[str]:
    """Rust rarely breaks old code, so the host's comes first, and that of the commit's time second."""
    minor = max((date - _FIRST_RELEASE) // _RELEASE_CYCLE - 1, _OLDEST_MINOR, *version_key(needed)[1:2])
    versions = newest_series(host_toolchains(), needed) + [f"1.{minor}"] * can_fetch()
    if not versions:
        raise SetupError(
            f"The project needs Rust {max(needed, f'1.{_OLDEST_MINOR}', key=version_key)} or newer, and this machine "
            f"has {describe_toolchains() or 'none'}. Install it with rustup, or put micromamba on PATH."
        )
    return list(dict.fromkeys(versions))


def toolchain(component: Component, folder: Path, stop: threading.Event) -> Toolchain:
    prefix = in_series(host_toolchains(), component.version) or conda.install(folder, "rust", component.version, stop)
    # Not the whole prefix, which may be ~/.local.
    parts = (part for part in ("bin", "lib", "libexec") if (prefix / part).is_dir())
    mounts = {f"PATCHMILL_RUST_{part.upper()}": Mount(prefix / part, str(prefix / part)) for part in parts}
    return Toolchain(f"{prefix} {_version_of(prefix / 'bin/rustc')}", mounts)


def packaged(component: Component, prefix: str) -> Packaged:
    return Packaged((f"rust={component.version}",), {"PATCHMILL_RUST_BIN": f"{prefix}/bin"})
