"""Putting files into a dataset repository."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.errors import PatchmillError
from harness.hub.client import TIMEOUT_SECONDS, connect, endpoint, token


@dataclass(frozen=True)
class Remote:
    name: str
    """As the hub spells it, which after a rename is not as it was asked for."""
    private: bool
    commit: str | None
    files: tuple[str, ...]

    @property
    def url(self) -> str:
        return f"{endpoint()}/datasets/{self.name}"


def require_token() -> None:
    if not token():
        raise PatchmillError("A push needs a Hugging Face token with write access. Set HF_TOKEN where patchmill runs.")


def look_up(name: str) -> Remote | None:
    with connect(name) as api:
        from huggingface_hub.errors import RepositoryNotFoundError

        try:
            info = api.dataset_info(name, timeout=TIMEOUT_SECONDS)
        except RepositoryNotFoundError:
            return None
        return Remote(info.id, info.private is True, info.sha, tuple(each.rfilename for each in info.siblings or ()))


def create(name: str, *, private: bool) -> Remote:
    """Makes it unless it exists. The answer is what the hub then shows, which may not be what was asked for."""
    with connect(name) as api:
        api.create_repo(name, repo_type="dataset", private=private, exist_ok=True)
    if remote := look_up(name):
        return remote
    raise PatchmillError(f"The hub does not show {name} after making it. Give HF_TOKEN the right to read it.")


def commit(remote: Remote, files: Mapping[str, Path], removed: Collection[str], message: str) -> str:
    """One commit, which the hub refuses if the repository has changed since `remote` was read. Returns its hash."""
    with connect(remote.name) as api:
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, path) for name, path in sorted(files.items())),
            *(CommitOperationDelete(name) for name in sorted(removed)),
        ]
        made = api.create_commit(
            remote.name, operations, commit_message=message, repo_type="dataset", parent_commit=remote.commit
        )
        return made.oid
