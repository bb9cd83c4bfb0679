"""By repository and by dataset: what a public release could take, and why not the rest."""

from collections import Counter
from dataclasses import dataclass, field

from curation.models import Dataset, Licence, Repository, Task, TaskLicence
from curation.services.licences.gate import PublicGate
from curation.services.licences.visibility import Visibility
from harness.licences.expressions import is_allowed


@dataclass(kw_only=True)
class Tally:
    tasks: int = 0
    objections: Counter[str] = field(default_factory=Counter)

    @property
    def passing(self) -> int:
        return self.tasks - self.objections.total()

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return self.objections.most_common()

    def add(self, objection: str) -> None:
        self.tasks += 1
        if objection:
            self.objections[objection] += 1

    def as_json(self) -> dict[str, object]:
        return {"tasks": self.tasks, "passing": self.passing, "objections": dict(self.reasons)}


@dataclass
class Use:
    licence: Licence
    allowed: bool
    tasks: int = 0
    only_bundled: bool = True
    """It is the licence of whole trees, and differs from that of what the tasks touch."""

    def as_json(self) -> dict[str, object]:
        licence = self.licence
        return {
            "id": licence.pk,
            "spdx": licence.expression or None,
            "allowed": self.allowed,
            "ruled": bool(licence.ruling),
            "doubt": licence.doubt or None,
            "only_bundled": self.only_bundled,
            "tasks": self.tasks,
            "evidence": [{"path": each.path, "says": each.summary} for each in licence.statements],
        }


@dataclass
class RepositoryReport(Tally):
    repository: Repository
    visibility: Visibility
    licences: list[Use] = field(default_factory=list)
    error: str = ""
    """Why a licence could not be read. It can name a path, so it is for curators."""

    def as_json(self) -> dict[str, object]:
        return {
            "kind": "repository",
            "id": self.repository.pk,
            "name": self.repository.name,
            "visibility": self.visibility.state,
            "visibility_reason": self.visibility.why,
            "licences": [each.as_json() for each in self.licences],
            "error": self.error or None,
        } | super().as_json()


@dataclass
class DatasetReport(Tally):
    dataset: Dataset
    allowed: bool

    def as_json(self) -> dict[str, object]:
        terms = {"spdx": self.dataset.licence or None, "allowed": self.allowed}
        return {"kind": "dataset", "id": self.dataset.pk, "name": self.dataset.name} | terms | super().as_json()


@dataclass(frozen=True)
class Report:
    allowed: tuple[str, ...]
    repositories: list[RepositoryReport]
    datasets: list[DatasetReport]
    total: Tally


def report(*, with_errors: bool = True) -> Report:
    """Of the tasks that no run has rejected. It reads no repository."""
    tasks = list(Task.objects.filter(Task.STANDING).values_list("pk", "revision__code_hash", "repository", "verified"))
    gate, total = PublicGate(), Tally()
    errors = {(row.task_id, row.code_hash): row.error for row in TaskLicence.objects.exclude(error="")}
    datasets = {pk: DatasetReport(each, is_allowed(each.licence, gate.allowed)) for pk, each in gate.datasets.items()}
    repositories = {pk: RepositoryReport(each, gate.visibility[pk]) for pk, each in gate.repositories.items()}
    uses: dict[int, Use] = {}
    for pk, code_hash, repository, verified in tasks:
        key, mine, dataset = (pk, code_hash), repositories[repository], gate.dataset_at(pk)
        objection = gate.objection_at(key, repository, verified)
        for tally in (total, mine, *([datasets[dataset.pk]] if dataset else [])):
            tally.add(objection)
        mine.error = mine.error or (errors.get(key, "") if with_errors else "")
        own, whole = gate.licence_at(key), gate.licence_at(key, whole=True)
        for licence in (own, whole if own and whole and whole.expression != own.expression else None):
            if licence:
                if licence.pk not in uses:
                    uses[licence.pk] = Use(licence, is_allowed(licence.expression, gate.allowed))
                    mine.licences.append(uses[licence.pk])
                uses[licence.pk].tasks += 1
                uses[licence.pk].only_bundled &= licence != own
    for licence in Licence.objects.all():
        if licence.pk in uses:
            uses[licence.pk].licence = licence  # With its evidence, which the gate leaves out.
    listed = sorted((each for each in repositories.values() if each.tasks), key=lambda each: each.repository.name)
    return Report(gate.allowed, listed, sorted(datasets.values(), key=lambda each: each.dataset.name), total)
