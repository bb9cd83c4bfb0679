"""Verified tasks of a real repository, made without running a test."""

from datetime import UTC, datetime

from curation.models import Dataset, Repository
from curation.models.packing import pack
from curation.services.tasks import create_task
from harness.records import Candidate, Evidence
from tests.curation.views import seeds
from tests.lab import BUGGY, FIXED, NEW_ID, NEW_TEST, OLD_ID, PROJECT

DATE = datetime(2025, 6, 1, 23, 30, tzinfo=UTC)
LOCK = "iniconfig==2.1.0\npackaging==25.0\npluggy==1.6.0\npytest==8.3.5\n"
BROKEN = FIXED.replace("* 2", "* 3")


class Stock:
    def __init__(self, repo):
        self.repo = repo
        self.start = repo.commit("Open the shop", PROJECT)
        self.fixed = repo.commit("Count every price", {"shop.py": FIXED, "tests/test_new.py": NEW_TEST})
        self.repository = Repository.objects.create(name="shop", location=str(repo.path))
        self.environment = seeds.environment(self.repository, LOCK)

    def real(self, fix=None, tests=None, evidence=None, runs=None):
        patches = (
            self.repo.patch(self.start, files)
            for files in (tests or {"tests/test_new.py": NEW_TEST}, fix or {"shop.py": FIXED})
        )
        candidate = Candidate(self.start, *patches, "python", "Totals are short", commit=self.fixed, date=DATE)
        return self._task(candidate, evidence or Evidence((NEW_ID,), (OLD_ID,)), runs)

    def synthetic(self):
        """Its answer is `* 2`."""
        bug = self.repo.patch(self.fixed, {"shop.py": BROKEN})
        fix = bug.replace(
            b"-    return number * 2\n+    return number * 3", b"-    return number * 3\n+    return number * 2"
        )
        candidate = Candidate(self.fixed, b"", fix, "python", "Twice is too much", bug, date=DATE)
        return self._task(candidate, Evidence((OLD_ID,), (NEW_ID,)), None, source="synthetic", origin="injection")

    def too_wide(self):
        wide = "".join(f"value_{number} = {number}\n" for number in range(1600))
        base = self.repo.commit("Add values", {"shop.py": BUGGY + wide})
        fix = self.repo.patch(base, {"shop.py": FIXED + wide.replace(" = ", " = -")})
        return self._task(Candidate(base, b"", fix, "python", "Values are off"), Evidence((NEW_ID,), (OLD_ID,)), None)

    def _task(self, candidate, evidence, runs, **labels):
        verification = seeds.verification(evidence, runs, environment=self.environment, code_hash=candidate.code_hash)
        return create_task(self.repository, candidate, candidate.code_hash, verification, (), **labels)


def as_imported(task, source_id="acme__shop-7", dataset="theirs"):
    made, _ = Dataset.objects.get_or_create(name=dataset, format="swebench")
    row = {
        "packed_fields": pack({"hints_text": "Drop the slice"}),
        "packed_claim": pack({"fail_to_pass": ["test_total"]}),
    }
    made.entries.create(place="line 1", source_id=source_id, outcome="imported", task=task, **row)
    return task


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
