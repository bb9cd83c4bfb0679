"""The engine without Django, and a small project with one bug to try it on."""

import os
import subprocess
from contextlib import contextmanager

from harness.environments import plain
from harness.environments.cache import Environments
from harness.environments.overrides import parse_override
from harness.environments.planning import plan
from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.grade.grader import grade
from harness.records import Evidence, Gold, Setup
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

    def take_as_verified(self, kit):
        """A kit's task without the contract's runs, which the conformance suite makes."""
        self.repo.commit("Open the shop", kit.project, date=kit.date)
        self.repo.commit("Count the first price", kit.fix, date=kit.date)
        environments = self.site.environments
        with store_of(self.repo, self.folder) as store:
            states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
            recipe = plan(states, parse_override(kit.override), environments)[0]
            locks = {each.name: environments.get(each, store, states.after).lock for each in recipe.components}
        self.gold = Gold(
            states.candidate, Setup(recipe, locks), Evidence((kit.new_id,), tuple({kit.old_id} - {kit.new_id}))
        )

    def patch(self, files):
        return self.repo.patch(self.gold.candidate.base_commit, files)

    def test_commands(self):
        with store_of(self.repo, self.folder) as store:
            return plain.test_commands(self.gold, store.files(States(store, self.gold.candidate).after))

    def replays(self):
        """Whether the plain commands, in the repository itself, fail before the fix and pass with it."""
        candidate, commands = self.gold.candidate, self.test_commands()

        # Runs this short are over before the optimising compiler has paid for itself.
        brief = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} -XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine"
        # Go's cache is keyed by content, and its standard library takes long to compile.
        quick = {"JAVA_TOOL_OPTIONS": brief, "GOCACHE": str(self.site.environments.downloads / "go-build")}
        where = {"cwd": self.repo.path, "env": os.environ | quick}

        def succeed(commands):
            return all(subprocess.run(["bash", "-c", each], **where).returncode == 0 for each in commands)

        self.repo.git("checkout", "-q", candidate.base_commit)
        assert succeed(plain.setup_commands(self.gold))
        self.repo.git("apply", stdin=candidate.test_patch)
        passed_before = succeed(commands)
        self.repo.git("apply", stdin=candidate.gold_patch)
        return succeed(commands) and not passed_before

    def in_own_home(self, sandbox=None):
        """The same, with none of the environments that other tests built."""
        shared = self.site.environments
        folder = self.folder / f"environments-{os.urandom(4).hex()}"
        environments = Environments(folder, shared.downloads, shared.toolchains, sandbox or shared.sandbox, shared.stop)
        other = Lab(self.repo, self.folder, environments)
        other.gold = self.gold
        return other

    def grade(self, patch, timeout=120):
        """`patch` is bytes, or the files to write on the starting state."""
        return grade(self.site, self.gold, patch if isinstance(patch, bytes) else self.patch(patch), timeout)
