"""Whether anyone can read a repository. Without evidence it is not public."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from curation.models import GitHubLink, Repository
from curation.services import hosting, sites
from curation.services.progress import Progress
from harness.errors import CancelledError
from harness.git.locations import is_local

PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
"""A company's own server also answers without credentials, to those inside its network."""


@dataclass(frozen=True)
class Visibility:
    state: Literal["public", "private", "unknown"]
    why: str


def ask_hosts(repositories: Iterable[Repository], progress: Progress) -> None:
    """Stores whether each that is on a public host answers with no credentials now."""
    for repository in filter(_is_on_public_host, repositories):
        if progress.stop.is_set():
            raise CancelledError
        if (mirror := sites.mirror_of(repository.location)).path.is_dir():
            progress.report(0, 0, f"Asking whether {repository} is public")
            hosting.note_access(repository, mirror)


def _is_on_public_host(repository: Repository) -> bool:
    return repository.location.startswith("https://") and urlsplit(repository.location).hostname in PUBLIC_HOSTS


def visibility_of(repository: Repository, link: GitHubLink | None) -> Visibility:
    address = repository.location
    # `private` is also set for ssh, only because ssh cannot show the contrary.
    is_ssh = not is_local(address) and not address.startswith(("http://", "https://", "git://"))
    if link and link.private:
        return Visibility("private", "GitHub says that it is private")
    if repository.declared_public is False:
        return Visibility("private", "a curator says that it is private")
    if repository.private and is_local(address):
        return Visibility("private", "it was added as private")
    if repository.private and not is_ssh:
        return Visibility("private", "its host did not answer without credentials")
    if repository.declared_public:
        return Visibility("public", "a curator says so")
    if _is_on_public_host(repository):
        if repository.open_to_all:
            return Visibility("public", "its host serves it without credentials")
        return Visibility("unknown", "its host has not been asked")
    if is_local(address):
        return Visibility("unknown", "a local clone can hold commits that were never published")
    return Visibility("unknown", "its address does not show who can read it")
