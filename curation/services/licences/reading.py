"""Reading tasks' licences from their repositories. What was read is kept."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from curation.exclusion import writing
from curation.models import Licence, Repository, Task, TaskLicence
from curation.services import sites
from curation.services.failures import explain
from curation.services.progress import Progress
from harness import serialise
from harness.errors import CancelledError, FetchError, PatchmillError
from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.licences.records import LICENCE_VERSION, Verdict
from harness.licences.tasks import read_licence


@dataclass
class _Mirrors:
    repos: Mapping[str, str]
    unreachable: dict[int, PatchmillError] = field(default_factory=dict)
    """So that a host which does not answer is waited for once, not once a task."""

    def holding(self, repository: Repository, commit: str) -> Mirror:
        if repository.pk in self.unreachable and not sites.mirror_of(repository.location).has(commit):
            raise PatchmillError(str(self.unreachable[repository.pk]))
        try:
            return sites.mirror_holding(repository.name, commit, self.repos, repository)
        except FetchError as error:
            self.unreachable[repository.pk] = error
            raise


def read_missing(tasks: Iterable[Task], repos: Mapping[str, str], progress: Progress, *, again: bool = False) -> None:
    """What stops one task's reading is stored as its error, and tried again the next time."""
    stored = TaskLicence.objects.filter(version=LICENCE_VERSION, error="").values_list("task", "code_hash")
    known = set() if again else set(stored)
    missing = [(task.pk, task.revision_id) for task in tasks if (task.pk, task.current.code_hash) not in known]
    mirrors = _Mirrors(repos)
    for done, (pk, revision_id) in enumerate(missing):
        if progress.stop.is_set():
            raise CancelledError
        task = Task.objects.select_related("repository").get(pk=pk)
        revision = task.revisions.get(pk=revision_id or 0)
        progress.report(done, len(missing), f"Reading the licence of {task.repository}")
        try:
            with open_store(mirrors.holding(task.repository, revision.base_commit), sites.scratch()) as store:
                verdicts = read_licence(store, revision.candidate)
        except Exception as error:
            _save(task, revision.code_hash, None, explain(error))
        else:
            _save(task, revision.code_hash, verdicts)
    if missing:
        progress.report(len(missing), len(missing), "")


@writing()
def _save(task: Task, code_hash: str, verdicts: tuple[Verdict, Verdict] | None, error: str = "") -> None:
    licence, whole = (_stored(task.repository, each) for each in verdicts) if verdicts else (None, None)
    values = {"version": LICENCE_VERSION, "licence": licence, "whole": whole, "error": error}
    TaskLicence.objects.update_or_create(task=task, code_hash=code_hash, defaults=values)


def _stored(repository: Repository, verdict: Verdict) -> Licence:
    evidence = [serialise.dump(each) for each in verdict.statements]
    values = {"found": verdict.expression, "doubt": verdict.doubt, "evidence": evidence}
    return Licence.objects.update_or_create(repository=repository, fingerprint=verdict.fingerprint, defaults=values)[0]
