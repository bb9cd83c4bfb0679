"""Which of the host's paths must not be shown to an agent."""

import os
from collections.abc import Sequence
from pathlib import Path

from harness.errors import PatchmillError
from harness.git.process import GitError, git, own_environment

_ANSWERS = ("gold.jsonl", "gold.parquet", "patchmill.sqlite3")
_PACKAGES = ("site-packages", "node_modules", ".git")


def check_exposure(path: Path, private: Sequence[Path], *, is_program: bool) -> None:
    """Raises PatchmillError. A program may lie in a repository, if it is no part of it."""
    for secret in (each.resolve() for each in private):
        if secret.is_relative_to(path):
            raise _refusal(path, "is" if path == secret else f"holds {secret}, which is")
        if path.is_relative_to(secret) and not (is_program and _is_untracked(path, secret)):
            raise _refusal(path, f"lies in {secret}, which is")
    if Path.home().resolve().is_relative_to(path):
        raise PatchmillError(
            f"The agent cannot be given {path}, with all of your home folder. Name only what it needs."
        )
    for parent, folders, files in () if is_program else os.walk(path):
        folders[:] = [name for name in folders if name not in _PACKAGES]
        if found := [name for name in files if name in _ANSWERS] + [n for n in folders if n.endswith("-transcripts")]:
            raise _refusal(path, f"holds {Path(parent, found[0])}, which is")


def _is_untracked(path: Path, repository: Path) -> bool:
    if not (repository / ".git").is_dir() or ".git" in path.relative_to(repository).parts:
        return False
    listing = ("-c", "core.fsmonitor=false", "--work-tree=.", "ls-files", "--", path)
    try:
        return not git(*listing, environment=own_environment(repository / ".git"), cwd=repository)
    except GitError:
        return False


def _refusal(path: Path, how: str) -> PatchmillError:
    return PatchmillError(
        f"The agent cannot be given {path}: it {how} where a task's fix could be found. Keep the agent's files in a "
        "folder of their own, or use --agent-install. For a file of the task itself, write /testbed/PATH."
    )
