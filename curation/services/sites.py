"""Where in the home a repository's mirror, environments and workspaces are."""

import threading
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings

from curation.errors import NotAllowedError
from curation.home import disk_of
from curation.models import Repository
from curation.services import cloning, hosting, sharing
from harness.environments.cache import Environments
from harness.environments.disk import Disk
from harness.errors import FetchError, PatchmillError
from harness.formats.published import NOWHERE
from harness.git.locations import is_local, locate
from harness.git.mirror import HEAD, Mirror
from harness.records import digest
from harness.sandbox.base import Sandbox
from harness.workspace import Site


def home() -> Path:
    return Path(settings.PATCHMILL_HOME)


def scratch() -> Path:
    folder = home() / "scratch"
    folder.mkdir(exist_ok=True)
    return folder


def disk() -> Disk:
    return disk_of(home())


def key_of(address: str) -> str:
    """The name of a repository's folders."""
    return digest(address)[:16]


def mirror_of(address: str) -> Mirror:
    """In team mode, with all that any machine has fetched."""
    mirror = Mirror(home() / "mirrors" / f"{key_of(address)}.git")
    sharing.bring_mirror(mirror)
    return mirror


def is_elsewhere(address: str) -> bool:
    """Whether it is a folder that at most another machine of the team has."""
    return settings.TEAM_MODE and is_local(address) and not Path(address).exists()


def _fetch(mirror: Mirror, address: str) -> None:
    """A folder that only another machine has is read as that machine last saw it."""
    if is_elsewhere(address) and _has(mirror, HEAD):
        return
    cloning.require_curator()
    with sharing.fetching(mirror):
        mirror.fetch(address, cloning.guard_of(address), cloning.largest_repository())


def _has(mirror: Mirror, commit: str) -> bool:
    """If so, every machine of the team has it too."""
    if found := mirror.has(commit):
        sharing.finish_sharing(mirror)
    return found


def holds(repository: Repository, commit: str) -> bool:
    """Whether a job could use the commit without a fetch."""
    return _has(mirror_of(repository.location), commit)


def share_if_local(repository: Repository) -> None:
    """Before a job is queued, as no worker may be able to read the folder."""
    if settings.TEAM_MODE and is_local(repository.location) and Path(repository.location).exists():
        fetched(repository)


def fetched(repository: Repository, unless_it_has: str = "") -> Mirror:
    """Its mirror, brought up to date unless it has that commit. Also notes whether the repository is private."""
    mirror = mirror_of(repository.location)
    if not (unless_it_has and _has(mirror, unless_it_has)):
        _fetch(mirror, repository.location)
    if repository.pk:
        hosting.note_access(repository, mirror)
    return mirror


def site_of(mirror: Mirror, sandbox: Sandbox, stop: threading.Event) -> Site:
    key, caches = mirror.path.stem, disk()
    folders = (caches.environments / key, caches.downloads / key, home() / "toolchains")
    return Site(mirror, Environments(*folders, sandbox, stop, caches), caches.scratch)


def given_for(name: str, repos: Mapping[str, str]) -> str | None:
    """What `--repo` says of it. Datasets differ in how they capitalise a name."""
    return repos.get(name) or next((path for key, path in repos.items() if key.lower() == name.lower()), None)


def mirror_holding(name: str, commit: str, repos: Mapping[str, str], known: Repository | None = None) -> Mirror:
    """A mirror of the named repository that has the commit. Fetches only if none on disk does."""
    if given := given_for(name, repos):
        addresses = [locate(given).address]
    elif known:
        addresses = [known.location]
    else:
        addresses = list(Repository.objects.filter(name=name).values_list("location", flat=True))
    for address in addresses:
        if _has(mirror := mirror_of(address), commit):
            return mirror
    advice = f"Give a clone that has it with `--repo {name}=PATH`."
    if addresses and addresses[0].startswith(NOWHERE):
        raise FetchError(f"Its row gives neither owner/name nor an https address for the repository {name}. {advice}")
    if not addresses and "/" not in name:
        raise PatchmillError(f"The repository {name} was a local folder, so it cannot be cloned by name. {advice}")
    try:
        address = addresses[0] if addresses else locate(name).address
        mirror = mirror_of(address)
        _fetch(mirror, address)
    except NotAllowedError:
        raise
    except PatchmillError as error:
        raise FetchError(f"{error} Or give a clone with `--repo {name}=PATH`.") from error
    for stored in Repository.objects.filter(location=address):
        hosting.note_access(known if known and known == stored else stored, mirror)
    if not mirror.has(commit):
        raise PatchmillError(f"The repository {name} has no commit {commit[:12]}. {advice}")
    return mirror
