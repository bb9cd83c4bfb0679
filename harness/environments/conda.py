"""Toolchains that the host lacks, from conda-forge."""

import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from harness.errors import CancelledError, SetupError
from harness.locking import locked, remove_tree


def install(folder: Path, package: str, version: str, stop: threading.Event) -> Path:
    """The prefix that holds the package. Raises SetupError."""
    prefix = folder / f"{package}-{version}"
    ready = prefix / ".ready"
    with locked(folder / ".lock", stop):
        if ready.exists():
            return prefix
        program = shutil.which("micromamba")
        if program is None:
            raise SetupError(
                f"This machine has no {package} {version}. Install it, or put micromamba on PATH "
                "so that it can be fetched from conda-forge."
            )
        remove_tree(prefix)
        command = [program, "create", "--yes", "--quiet", "--root-prefix", str(folder / "micromamba")]
        command += [
            "--prefix",
            str(prefix),
            "--override-channels",
            "-c",
            "conda-forge",
            f"{package}={version}",
        ]
        with tempfile.TemporaryFile() as log:
            with subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            ) as process:
                while process.poll() is None:
                    if stop.wait(0.1):
                        process.kill()
                        raise CancelledError
            if process.returncode:
                log.seek(0)
                message = f"micromamba could not install {package} {version}. Install it by other means."
                raise SetupError(message, log.read())
        for archive in folder.glob("micromamba/pkgs/**/*.conda"):
            archive.unlink()  # It has been unpacked.
        ready.touch()
    return prefix
