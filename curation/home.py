"""The folder that holds all state."""

import os
import secrets
import tempfile
from pathlib import Path

from platformdirs import user_data_path

from harness.environments.disk import DEFAULT_QUOTA, Disk, parse_size
from harness.errors import PatchmillError


def open_home() -> Path:
    """PATCHMILL_HOME, created on first use."""
    home = Path(os.environ.get("PATCHMILL_HOME") or user_data_path("patchmill")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        secret_key(home)
    except OSError as error:
        raise PatchmillError(
            f"Cannot keep state in {home}: {error.strerror}. Set PATCHMILL_HOME to a folder that you can write to."
        ) from error
    return home


def disk_of(home: Path) -> Disk:
    """With the quota that PATCHMILL_DISK_QUOTA sets."""
    text = os.environ.get("PATCHMILL_DISK_QUOTA")
    try:
        quota = parse_size(text) if text else DEFAULT_QUOTA
    except PatchmillError as error:
        raise PatchmillError(f"PATCHMILL_DISK_QUOTA: {error}") from error
    (home / "scratch").mkdir(exist_ok=True)
    return Disk(home / "environments", home / "downloads", home / "scratch", quota)


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    if not path.exists():
        # Linking a finished file into place lets two first starts agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            try:
                os.link(draft.name, path)
            except FileExistsError:
                return path.read_text()
    return path.read_text()
