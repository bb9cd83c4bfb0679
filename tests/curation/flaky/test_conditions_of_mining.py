from curation.services.mining import mine
from curation.services.options import MineOptions
from curation.services.progress import Progress
from curation.services.repositories import add_repository
from tests.lab import PROJECT


def test_a_stored_rejection_holds_only_until_the_quarantine_changes(db, repo, native_sandbox):
    repo.commit("Start", PROJECT)
    repo.commit("Explain", {"README.md": "A shop.\n"})
    repository = add_repository(str(repo.path))

    def stored():
        return [result.stored for result in mine(repository, MineOptions(last=1), Progress())]

    assert (stored(), stored()) == ([False], [True])
    repository.quarantines.create(test="tests/test_old.py::test_double")
    assert (stored(), stored()) == ([False], [True])
