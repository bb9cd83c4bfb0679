"""What may go into a public release. Whatever is not known is an objection."""

from functools import cache

from curation.models import Dataset, Entry, GitHubLink, Licence, Repository, Task, TaskLicence
from curation.services.licences import settings
from curation.services.licences.visibility import visibility_of
from harness.licences.expressions import PERMISSIVE, is_allowed
from harness.licences.records import LICENCE_VERSION

Key = tuple[int, str]
"""A task's primary key, and the hash of its code."""


class PublicGate:
    """Reads all that it needs at once. `bundled`: the whole starting state is published, with every folder."""

    def __init__(self, *, bundled: bool = False) -> None:
        self.allowed = settings.allowed()
        self.bundled = bundled
        # Rows are read before those that they point to, so that work meanwhile leaves no loose end.
        rows = TaskLicence.objects.filter(version=LICENCE_VERSION).values_list("task", "code_hash", "licence", "whole")
        self._read = {(task, code): (licence, whole) for task, code, licence, whole in rows}
        self._licences = Licence.objects.defer("evidence").in_bulk()
        self._imported = dict(Entry.objects.filter(outcome=Entry.Outcome.IMPORTED).values_list("task", "dataset"))
        self.datasets = Dataset.objects.in_bulk()
        links = {link.repository_id: link for link in GitHubLink.objects.defer("spans")}
        self.repositories = Repository.objects.defer("override").in_bulk()
        self.visibility = {pk: visibility_of(each, links.get(pk)) for pk, each in self.repositories.items()}
        self._is_allowed = cache(is_allowed)

    def licence_of(self, task: Task) -> str:
        """In SPDX, or "" if it is not known."""
        licence = self.licence_at(_key(task))
        return licence.expression if licence else ""

    def dataset_of(self, task: Task) -> Dataset | None:
        return self.dataset_at(task.pk)

    def objection(self, task: Task) -> str:
        """Why it stays out, or ""."""
        return self.objection_at(_key(task), task.repository_id, task.verified)

    def licence_at(self, key: Key, *, whole: bool = False) -> Licence | None:
        return self._licences.get(self._read.get(key, (None, None))[whole or self.bundled])

    def dataset_at(self, task: int) -> Dataset | None:
        return self.datasets.get(self._imported.get(task))

    def is_permissive(self, expression: str) -> bool:
        """And allowed. A longer allow-list does not make a licence permissive."""
        return self._is_allowed(expression, tuple(each for each in PERMISSIVE if each in self.allowed))

    def objection_at(self, key: Key, repository: int, verified: bool) -> str:
        dataset, licence = self.dataset_at(key[0]), self.licence_at(key)
        if not verified:
            return "it has not been re-verified" if dataset else "it is not verified"
        if (seen := self.visibility.get(repository)) is None or seen.state != "public":
            is_private = seen is not None and seen.state == "private"
            return "its repository is private" if is_private else "its repository is not known to be public"
        if licence is None:
            return "its licence could not be read" if key in self._read else "its licence has not been read"
        whose = "the licence of its whole tree" if self.bundled else "its licence"
        if not licence.expression:
            return f"{whose} is in doubt"
        if not self._is_allowed(licence.expression, self.allowed):
            return f"{whose}, {licence.expression}, is not on the allow-list"
        if dataset and not (self._is_allowed(dataset.licence, self.allowed) or self.is_permissive(licence.expression)):
            terms = f"{dataset.licence} is not on the allow-list" if dataset.licence else "terms are not known"
            return f"its dataset's {terms}, and {whose} is not permissive"
        return ""


def _key(task: Task) -> Key:
    return task.pk, task.current.code_hash
