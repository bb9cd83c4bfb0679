"""Tasks by id, from this home or from an export."""

from collections.abc import Mapping
from pathlib import Path

from curation.services import sites
from curation.services.tasks import find_task, gold_of
from harness.errors import PatchmillError
from harness.formats.patchbench import GoldRow, read_gold
from harness.git.mirror import Mirror
from harness.records import Gold


class Catalogue:
    """Its methods raise PatchmillError."""

    def __init__(self, dataset: Path | None, repos: Mapping[str, str]) -> None:
        self._dataset, self._repos = dataset, repos
        self._rows = {row.id: row for row in read_gold(dataset)} if dataset else {}
        self._unreachable: dict[tuple[str, str], PatchmillError] = {}

    def gold(self, task_id: str) -> Gold:
        return self._row(task_id).gold if self._dataset else gold_of(find_task(task_id))

    def mirror(self, task_id: str) -> Mirror:
        known = None
        if self._dataset:
            row = self._row(task_id)
            wanted = (row.repo, row.gold.candidate.base_commit)
        else:
            task = find_task(task_id)
            known, wanted = task.repository, (task.repository.name, task.current.base_commit)
        if wanted not in self._unreachable:
            try:
                return sites.mirror_holding(*wanted, self._repos, known)
            except PatchmillError as error:
                self._unreachable[wanted] = error
        raise self._unreachable[wanted]

    def _row(self, task_id: str) -> GoldRow:
        if task_id not in self._rows:
            raise PatchmillError(f"The dataset {self._dataset} has no task {task_id!r}. Check the id.")
        return self._rows[task_id]
