"""Tasks by id, from this home or from an export."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from curation.models import Repository, Revision, Task, Verification
from curation.services import sites
from curation.services.grading import Subject
from curation.services.tasks import find_task, gold_of
from harness.errors import PatchmillError
from harness.formats import starting_states
from harness.formats.patchbench import GoldRow, read_gold
from harness.git.mirror import Mirror
from harness.records import Candidate, Gold


class Catalogue:
    """An imported task's own id works too. Its methods raise PatchmillError."""

    def __init__(self, dataset: Path | None, repos: Mapping[str, str]) -> None:
        self._dataset, self.repos = dataset, repos
        self._by_id: defaultdict[str, list[GoldRow]] = defaultdict(list)
        self._by_own_id: defaultdict[str, list[GoldRow]] = defaultdict(list)
        for row in read_gold(dataset) if dataset else ():
            if row not in self._by_id[row.id]:
                self._by_id[row.id].append(row)
                if row.source_id:
                    self._by_own_id[row.source_id].append(row)
        packs = starting_states.read_index(dataset) if dataset else {}
        self._packs = {repo: pack for repo, pack in packs.items() if not sites.given_for(repo, repos)}
        self._found: dict[Hashable, Mirror | PatchmillError] = {}

    def identity(self, task_id: str) -> tuple[str, Candidate]:
        """Our id for the task, and the task as its repository has it."""
        if self._dataset:
            row = self._row(task_id)
            return row.id, row.gold.candidate
        task = find_task(task_id)
        return task.public_id, task.current.candidate

    def candidate(self, task_id: str) -> Candidate:
        """The task as `mirror` has it. It need not be verified."""
        return self.gold(task_id).candidate if self._dataset else self.identity(task_id)[1]

    def gold(self, task_id: str) -> Gold:
        """The task as `mirror` has it: in a bundle, the starting state stands where the base commit did."""
        if not self._dataset:
            return gold_of(find_task(task_id))
        row = self._row(task_id)
        if row.repo not in self._packs:
            return row.gold
        return replace(row.gold, candidate=replace(row.gold.candidate, base_commit=row.start_tree, bug_patch=b""))

    def subject(self, task_id: str) -> Subject:
        if self._dataset:
            return Subject(task_id, self.gold(task_id), partial(self.mirror, task_id), seen_failing=False)
        task = find_task(task_id)
        return Subject(task_id, gold_of(task), partial(self.mirror, task_id), _seen_failing(task, task.verification))

    def pinned(self, task: Task, revision: Revision, verification: Verification) -> Subject:
        """A task of this home as a release or a run took it, whatever has become of it since."""
        if verification.environment is None:
            raise PatchmillError(f"{task} has no environment. Verify it again, and start a new run.")
        gold = Gold(revision.candidate, verification.environment.setup, verification.evidence)
        mirror = partial(self._holding, task.repository.name, revision.base_commit, task.repository)
        return Subject(task.public_id, gold, mirror, _seen_failing(task, verification))

    def ids(self) -> list[str]:
        """Of an export's tasks."""
        return list(self._by_id)

    def mirror(self, task_id: str) -> Mirror:
        known = None
        if self._dataset:
            row = self._row(task_id)
            if row.repo in self._packs:
                return self._bundled(self._dataset, row)
            wanted = (row.repo, row.gold.candidate.base_commit)
        else:
            task = find_task(task_id)
            known, wanted = task.repository, (task.repository.name, task.current.base_commit)
        if not wanted[1]:
            raise PatchmillError(f"{task_id} has no base commit. Import it from a dataset that gives one.")
        return self._holding(*wanted, known)

    def _holding(self, name: str, commit: str, known: Repository | None) -> Mirror:
        return self._once((name, commit), lambda: sites.mirror_holding(name, commit, self.repos, known))

    def _bundled(self, dataset: Path, row: GoldRow) -> Mirror:
        pack = self._packs[row.repo]

        def unpacked() -> Mirror:
            mirror = sites.mirror_of(f"bundle:{pack}")
            starting_states.unpack(dataset, pack, mirror)
            return mirror

        mirror = self._once(pack, unpacked)
        starting_states.check_state(mirror, row.start_tree)
        return mirror

    def _once(self, key: Hashable, find: Callable[[], Mirror]) -> Mirror:
        if key not in self._found:
            try:
                self._found[key] = find()
            except PatchmillError as error:
                self._found[key] = error
        if isinstance(found := self._found[key], PatchmillError):
            raise found
        return found

    def _row(self, task_id: str) -> GoldRow:
        rows = self._by_id.get(task_id) or self._by_own_id.get(task_id)
        if not rows:
            raise PatchmillError(f"The dataset {self._dataset} has no task {task_id!r}. Check the id.")
        # Each home numbers its own tasks, so exports that were joined can use an id twice.
        if len(self._by_id[rows[0].id]) > 1:
            raise PatchmillError(f"The dataset has different tasks with the id {rows[0].id!r}. Keep exports apart.")
        if len(rows) > 1:
            ids = ", ".join(row.id for row in rows[:5])
            raise PatchmillError(f"Several tasks of the dataset came in as {task_id!r}. Give one of their ids: {ids}.")
        return rows[0]


def _seen_failing(task: Task, verification: Verification | None) -> bool:
    """A verification is in doubt once a watch has found decay, or another has taken its place."""
    if not task.verified or task.verification != verification:
        return False
    return not task.memberships.filter(verification=verification).exclude(decay=None).exists()
