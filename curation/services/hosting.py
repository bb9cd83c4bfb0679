"""What a repository is on GitHub, and whether it is private."""

import re
from collections.abc import Mapping
from typing import Any

from curation.exclusion import writing
from curation.models import Repository
from curation.models.github import GitHubLink
from curation.services import cloning
from harness.errors import PatchmillError
from harness.git.locations import is_local
from harness.git.mirror import Mirror
from harness.github import host


def link_of(repository: Repository) -> GitHubLink | None:
    return GitHubLink.objects.filter(repository=repository).first()


def name_of(repository: Repository, given: str | None) -> str:
    """Its `owner/name` on the configured GitHub: as given, as given before, or by its address or its clone's origin."""
    known = link_of(repository)
    # A name without a host is on github.com.
    origin = f"https://github.com/{repository.name}" if re.fullmatch(host.NAME, repository.name) else repository.name
    name = given or (known.name if known and known.web_url == host.web_url() else host.name_at(origin))
    if not name:
        raise PatchmillError(
            f"{repository} is not known to be on {host.web_url()}. Name it with `--github owner/name`, or set "
            "GITHUB_API_URL to its Enterprise Server. For another tracker, use `--statements FILE`."
        )
    return name


def address_of(record: Mapping[str, Any]) -> str:
    """Spelt as `mine owner/name` spells it, so that both mean one repository."""
    address: str = record["clone_url"]
    return address.removesuffix(".git") if host.name_at(address) else address


def known_repository(record: Mapping[str, Any]) -> Repository | None:
    linked = Repository.objects.filter(github__github_id=record["github_id"], github__web_url=host.web_url())
    address = address_of(record)
    return linked.first() or Repository.objects.filter(location__in=(address, f"{address}.git"), github=None).first()


@writing()
def link(repository: Repository, record: Mapping[str, Any]) -> GitHubLink:
    """Stores what GitHub says. Only a fetch can show that a repository is public: see `note_access`."""
    identity = {"web_url": host.web_url(), "github_id": record["github_id"]}
    GitHubLink.objects.filter(repository=repository).exclude(**identity).delete()
    said = {"name": record["full_name"], "private": record.get("private", False)}
    found, _ = GitHubLink.objects.update_or_create(repository=repository, defaults=identity | said)
    if found.private:
        _set_private(repository, True)
    return found


def note_access(repository: Repository, mirror: Mirror) -> None:
    """After a fetch. What needs credentials is private, even if its host calls it public among its own users."""
    known, address = link_of(repository), repository.location
    if known and known.private:
        _set_private(repository, True)
    elif address.startswith(("http://", "https://", "git://")):
        is_open = mirror.is_open_to_all(address, cloning.guard_of(address))
        _set_private(repository, not is_open, open_to_all=is_open)
    elif known and (is_local(address) or (host.name_at(address) or "").lower() == known.name.lower()):
        _set_private(repository, False)  # Not for a fork elsewhere, which only borrows the pull requests.
    elif not is_local(address):
        _set_private(repository, True)  # ssh always takes a key, so it cannot show that none is needed.


def _set_private(repository: Repository, private: bool, *, open_to_all: bool = False) -> None:
    repository.private, repository.open_to_all = private, open_to_all
    repository.save(update_fields=["private", "open_to_all"])
