"""Tasks on a real repository, with verifications written directly so that no sandbox is needed."""

from datetime import UTC, datetime
from itertools import count

from curation.models import Task
from curation.services import sites
from curation.services.releases import cutting
from curation.services.releases.options import ReleaseOptions
from curation.services.repositories import add_repository
from curation.services.tasks import create_task
from curation.services.verifications import Unsaved
from harness import records
from tests.lab import FIXED, NEW_ID, NEW_TEST, OLD_ID, PROJECT
from tests.repos import Repo

RECIPE = records.Recipe((records.Component("python", "3.12", "pytest"),))
JUNE = datetime(2025, 6, 1, 12, tzinfo=UTC)
_numbers = count(1)


class Shop:
    def __init__(self, path, files=None):
        self.repo = Repo(path)
        self.base = self.repo.commit("Open the shop", PROJECT | (files or {}))
        self.gold = self.repo.patch(self.base, {"shop.py": FIXED})
        self.tests = self.repo.patch(self.base, {"tests/test_new.py": NEW_TEST})

    @property
    def repository(self):
        return add_repository(str(self.repo.path))

    def fetch(self):
        return sites.fetched(self.repository, self.base)

    def task(self, statement="Baskets come out too cheap", *, date=JUNE, base=None, **columns):
        gold = self.gold.replace(b"+    return sum(prices)\n", b"+    return sum(prices)  # %d\n" % next(_numbers))
        candidate = records.Candidate(base or self.base, self.tests, gold, "python", statement, date=date)
        task = create_task(self.repository, candidate, candidate.code_hash, self.verification(candidate), [])
        return changed(task, **{"review": "accepted", "basis": "review", "first_alike": None} | columns)

    def verification(self, candidate, passing=(OLD_ID,), lock="pytest==8.3.5\n", reason=None, detail=""):
        evidence, setup = records.Evidence((NEW_ID,), passing), records.Setup(RECIPE, {"python:.": lock})
        return Unsaved.of(candidate, records.Verification(reason, detail, evidence, setup)).save(self.repository)


def changed(task, **columns):
    Task.objects.filter(pk=task.pk).update(**columns)
    task.refresh_from_db()
    return task


def cut(name="v1", **options):
    return cutting.cut(ReleaseOptions(name=name, **options)).release


def ids(release):
    return list(release.members.order_by("task_id").values_list("public_id", flat=True))
