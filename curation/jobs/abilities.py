"""What this machine offers to jobs."""

import os
from contextlib import suppress

from django.conf import settings

from curation.models import Repository
from curation.services import sites
from harness.environments import inventory
from harness.environments.toolchains import can_fetch
from harness.errors import PatchmillError
from harness.languages.registry import task_languages
from harness.sandbox.choose import choose_sandbox
from harness.space import has_space


def languages() -> list[str]:
    """Raises PatchmillError if PATCHMILL_WORKER_LANGUAGES names an unknown one."""
    known = task_languages()
    if named := os.environ.get("PATCHMILL_WORKER_LANGUAGES", "").lower().replace(",", " ").split():
        if unknown := [name for name in named if name not in known]:
            raise PatchmillError(f"PATCHMILL_WORKER_LANGUAGES has {unknown[0]!r}. Choose from: {', '.join(known)}.")
        return [name for name in known if name in named]
    # Alone, it had better try: the job then says what is missing, or finds what has been installed since.
    if can_fetch() or not settings.TEAM_MODE:
        return list(known)
    found = [name for name, language in known.items() if language.describe_toolchains()]
    return list(known) if len(found) < len(known) and _runs_images() else found


def repositories() -> list[int]:
    """Those with a finished environment in this home."""
    folders = sites.disk().environments.glob("*/")
    keys = {folder.name for folder in folders if any(map(inventory.read, inventory.folders(folder)))}
    return [pk for pk, location in Repository.objects.values_list("pk", "location") if sites.key_of(location) in keys]


def has_room() -> bool:
    """Outside team mode no other machine could take its jobs, so they are better started, to fail and say why."""
    return not settings.TEAM_MODE or has_space(sites.home())


def _runs_images() -> bool:
    # With no sandbox at all, each job fails and says why.
    with suppress(PatchmillError):
        return choose_sandbox(os.environ.get("PATCHMILL_SANDBOX") or "auto", sites.scratch()).images is not None
    return False
