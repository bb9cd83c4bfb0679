"""The engine without Django, and a small project with one bug to try it on."""

from contextlib import contextmanager

from harness.environments.overrides import parse_override
from harness.environments.planning import plan
from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.grade.grader import grade
from harness.records import Gold
from harness.sources.history import candidate_from
from harness.states import States
from harness.verify.contract import verify
from harness.verify.trial import Terms
from harness.workspace import Site

BUGGY = "def total(prices):\n    return sum(prices[1:])\n\n\ndef double(number):\n    return number * 2\n"
FIXED = BUGGY.replace("prices[1:]", "prices")
OLD_TEST = "import shop\n\n\ndef test_double():\n    assert shop.double(2) == 4\n"
NEW_TEST = "import shop\n\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n"
PROJECT = {"shop.py": BUGGY, "tests/test_old.py": OLD_TEST}
FIX = {"shop.py": FIXED, "tests/test_new.py": NEW_TEST}
OLD_ID = "tests/test_old.py::test_double"
NEW_ID = "tests/test_new.py::test_total"


@contextmanager
def store_of(repo, folder):
    mirror = Mirror(folder / "mirror.git")
    mirror.fetch(str(repo.path))
    with open_store(mirror, folder / "scratch") as store:
        yield store


class Lab:
    def __init__(self, repo, folder, environments):
        self.repo = repo
        self.folder = folder
        self.site = Site(Mirror(folder / "mirror.git"), environments, folder / "scratch")
        self.gold = None

    def verify(self, commit="HEAD", override="", **terms):
        with store_of(self.repo, self.folder) as store:
            states = States(store, candidate_from(store, store.mirror.commit(commit)))
            recipes = plan(states, parse_override(override), self.site.environments)
            found = verify(self.site, states, recipes, Terms(**terms))
        self.gold = Gold(states.candidate, found.setup, found.evidence)
        return found

    def try_fix(self, *, base=None, fix=None, **options):
        """Verifies the usual fix to the usual project, each with these files added."""
        self.repo.commit("Open the shop", PROJECT | (base or {}))
        self.repo.commit("Count the first price", FIX | (fix or {}))
        return self.verify(**options)

    def patch(self, files):
        return self.repo.patch(self.gold.candidate.base_commit, files)

    def grade(self, patch, timeout=120):
        """`patch` is bytes, or the files to write on the starting state."""
        return grade(self.site, self.gold, patch if isinstance(patch, bytes) else self.patch(patch), timeout)
