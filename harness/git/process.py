"""Running git, apart from the user's own configuration."""

import os
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from harness.errors import PatchmillError

# Set when we are started from a git hook; they would point our commands at the user's repository.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_NAMESPACE",
    }
)
_WATCH_SECONDS = 0.2


class GitError(PatchmillError):
    """git refused. The message is git's own."""


def users_environment() -> dict[str, str]:
    """For reaching other repositories, which may need the user's credential helpers and keys."""
    kept = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    return kept | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def own_environment(directory: Path) -> dict[str, str]:
    """For our own repositories. No user setting, filter or hook can change what git does there."""
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "LC_ALL": "C",
        "GIT_DIR": str(directory),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
    }


def git(
    *arguments: str | Path,
    environment: Mapping[str, str],
    stdin: bytes = b"",
    cwd: Path | None = None,
    interactive: bool = False,
    watch: Callable[[], None] | None = None,
) -> bytes:
    """Returns standard output. Raises GitError when git fails. `watch` is called meanwhile, and stops it by raising."""
    try:
        process = subprocess.Popen(
            ["git", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=cwd,
            # Out of reach of Ctrl-C, whose damage would otherwise be recorded as a result.
            start_new_session=not interactive,
        )
    except FileNotFoundError as error:
        raise PatchmillError("git is not installed, or not on PATH. Install git 2.32 or later.") from error
    with process:
        try:
            output, errors = _watched(process, stdin, watch) if watch else process.communicate(stdin)
        except BaseException:
            _kill(process)
            raise
    if process.returncode < 0:
        # No GitError, which would be held against the patch or the commit.
        raise PatchmillError(f"git was killed by signal {-process.returncode}, perhaps for want of memory. Try again.")
    if process.returncode:
        raise GitError(errors.decode(errors="replace").strip() or f"git {arguments[0]} failed")
    return output


def _watched(process: subprocess.Popen[bytes], stdin: bytes | None, watch: Callable[[], None]) -> tuple[bytes, bytes]:
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(stdin, timeout=_WATCH_SECONDS)
        stdin = None
        watch()


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With its helpers, which do the downloading and would go on."""
    import psutil

    helpers = []
    with suppress(psutil.Error):
        helpers = psutil.Process(process.pid).children(recursive=True) if process.returncode is None else []
    process.kill()
    for helper in helpers:
        with suppress(psutil.Error):
            helper.kill()
