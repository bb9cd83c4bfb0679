"""A small generated repository whose history shows each thing that mining can make of a commit."""

import os
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from curation.sample_history import HISTORY
from harness.errors import PatchmillError

AUTHOR = "patchmill sample <sample@example.invalid>"
FIRST_DATE = datetime(2025, 6, 2, 12, tzinfo=UTC)


def create(path: Path) -> Path:
    """Writes the repository at `path` unless it is there already. Its hashes are the same everywhere."""
    if (path / ".git").is_dir():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Built aside and renamed, so that an interrupted start leaves no half of it.
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, "sample")
            draft.mkdir()
            _git(draft, "init", "--quiet", "--template=")
            _git(draft, "symbolic-ref", "HEAD", "refs/heads/main")
            _git(draft, "fast-import", "--quiet", stdin=_stream())
            _git(draft, "reset", "--quiet", "--hard")
            draft.rename(path)
    except (OSError, subprocess.CalledProcessError) as error:
        if not (path / ".git").is_dir():
            raise PatchmillError(f"Cannot create the sample repository in {path}: {error}") from error
    return path


def _stream() -> bytes:
    """The history in the language of `git fast-import`."""
    lines = []
    for day, (message, files) in enumerate(HISTORY):
        moment = int((FIRST_DATE + timedelta(days=day)).timestamp())
        lines += ["commit refs/heads/main", f"committer {AUTHOR} {moment} +0000", _data(f"{message}\n")]
        for name, text in files.items():
            lines += [f"M 100644 inline {name}", _data(text)]
    return "\n".join([*lines, ""]).encode()


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True, check=True)
