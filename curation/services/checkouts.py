"""A task's starting state, for a solver."""

from collections.abc import Mapping
from pathlib import Path

from curation.services import sites
from curation.services.catalogue import Catalogue
from harness.errors import PatchmillError
from harness.git.snapshot import write_repository
from harness.git.store import open_store


def checkout(
    task_id: str, directory: Path, repos: Mapping[str, str] | None = None, dataset: Path | None = None
) -> None:
    """Writes a new one-commit repository, without the test patch and with no trace of the fix."""
    catalogue = Catalogue(dataset, repos or {})
    candidate, mirror = catalogue.candidate(task_id), catalogue.mirror(task_id)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise PatchmillError(f"{directory} is not empty. Choose a new or empty folder.")
    except OSError as error:
        raise PatchmillError(f"Cannot write to {directory}: {error.strerror}. Choose another folder.") from error
    with open_store(mirror, sites.scratch()) as store:
        write_repository(store, store.apply(candidate.base_commit, candidate.bug_patch), directory)
