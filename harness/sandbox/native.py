"""The sandbox of Linux namespaces, through bubblewrap."""

import glob
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from harness.locking import remove_tree
from harness.sandbox.base import Command, Finished, Images, Mount, base_variables
from harness.sandbox.copies import restored_afterwards
from harness.sandbox.door import handshake_for
from harness.sandbox.supervise import supervise

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
# Not all of /etc: it holds keys and passwords, which root could read from inside.
_SETTINGS = (
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "debian_version",
    "fonts",
    "ld.so.*",
    "mime.types",
    "os-release",
    "pki/ca-trust",
    "pki/tls/cert*",
    "protocols",
    "services",
    "ssl/cert*",
    "ssl/openssl.cnf",
)
_NETWORK_SETTINGS = ("hosts", "nsswitch.conf", "resolv.conf")
_OWN_SETTINGS = Path(__file__).parent / "etc"
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"),
    *("--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--dir", "/tmp", "--chdir", "/tmp"),
)


@dataclass
class NativeSandbox:
    program: str
    overlays: bool
    hidden: tuple[Path, ...] = ()
    """Folders that must stay unseen even if they lie under a system folder."""
    name: str = "native"
    images: Images | None = None

    def path(self, mount: Mount) -> str:
        return mount.target

    def run(self, command: Command, stop: threading.Event | None = None) -> Finished:
        launcher = [self.program, *_ISOLATION, *self._system(command.network)]
        if command.network:
            launcher.append("--share-net")
        with ExitStack() as copies:
            for mount in command.mounts:
                if mount.beneath or (mount.access == "throwaway" and self.overlays):
                    launcher += _overlay(mount, copies)
                    continue
                if mount.access == "throwaway":
                    copies.enter_context(restored_afterwards(mount.source))
                launcher += [
                    "--ro-bind" if mount.access == "read" else "--bind",
                    str(mount.source),
                    mount.target,
                ]
            # Given as bubblewrap's own environment: arguments, which may hold credentials, are public.
            environment = base_variables("/tmp") | dict(command.variables)
            door = copies.enter_context(handshake_for(None if command.network else command.door))
            launcher += door.options
            return supervise(launcher, command, environment, stop, _bytes_in_files, door.descriptors, door.launched)

    def _system(self, network: bool) -> Iterator[str]:
        for folder in SYSTEM_FOLDERS:
            if os.path.islink(folder):
                yield from ("--symlink", os.readlink(folder), folder)
            elif os.path.isdir(folder):
                yield from ("--ro-bind", folder, folder)
        for secret in self.hidden:
            if secret.is_dir() and any(Path(folder) in secret.parents for folder in SYSTEM_FOLDERS):
                yield from ("--tmpfs", str(secret))
        for name in ("passwd", "group", *(() if network else ("hosts",))):
            yield from ("--ro-bind", str(_OWN_SETTINGS / name), f"/etc/{name}")
        for pattern in _SETTINGS + (_NETWORK_SETTINGS if network else ()):
            for path in glob.glob(f"/etc/{pattern}"):
                yield from ("--ro-bind-try", path, path)


def _overlay(mount: Mount, cleanup: ExitStack) -> list[str]:
    layers = [word for folder in mount.beneath for word in ("--overlay-src", str(folder))]
    if mount.access == "write":
        work = tempfile.mkdtemp(prefix="overlay-", dir=mount.source.parent)
        cleanup.callback(remove_tree, Path(work))
        return [*layers, "--overlay", str(mount.source), work, mount.target]
    kind = "--ro-overlay" if mount.access == "read" else "--tmp-overlay"
    return [*layers, "--overlay-src", str(mount.source), kind, mount.target]


def _bytes_in_files(process: psutil.Process) -> int:
    """The sandbox's root (with its temp folder and overlays) and its /dev are file systems in memory."""
    root = f"/proc/{process.pid}/root"
    if not os.path.samefile(f"{root}/etc/passwd", _OWN_SETTINGS / "passwd"):
        return 0  # Still starting, on the host's root.
    return sum((fs.f_blocks - fs.f_bfree) * fs.f_frsize for fs in map(os.statvfs, (root, f"{root}/dev")))
