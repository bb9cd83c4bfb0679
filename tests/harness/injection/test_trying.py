from contextlib import ExitStack
from dataclasses import replace

import pytest

from harness.environments.overrides import Override
from harness.environments.planning import plan
from harness.errors import SetupError
from harness.injection.bugs import Bug, candidate_of
from harness.injection.suite import open_suite
from harness.injection.trying import try_bug
from harness.mutation.edits import Edit
from harness.records import Candidate, Reason
from harness.states import States
from harness.verify.contract import verify
from harness.verify.trial import Terms
from tests.lab import store_of

SHOP = "def one():\n    return 1\n\n\ndef base():\n    return 10\n\n\ndef spare():\n    return 5\n"
TESTS = """
    import shop

    def test_one():
        assert shop.one() == 1

    def test_base():
        assert shop.base() == 10

    def test_more():
        assert shop.base() + 1 == 11
"""


def bug_of(old, new):
    start = SHOP.index(old)
    return Bug("constant", (Edit("shop.py", start, start + len(old), new.encode(), "constant", 1, ""),))


def test_each_bug_gets_its_cause_and_only_a_sound_one_the_four_runs(lab, repo):
    repo.commit("Open the shop", {"shop.py": SHOP, "tests/test_shop.py": TESTS})
    with store_of(repo, lab.folder) as store, ExitStack() as held:
        head = store.mirror.commit("HEAD")
        untouched = Candidate(head.sha, b"", b"", "python", date=head.date)
        recipes = plan(States(store, untouched), Override(), lab.site.environments)
        suite = open_suite(lab.site, untouched, recipes, [], Terms(), held, 1)

        def tried(old, new, suite=suite, wanted=True):
            states = States(store, candidate_of(bug := bug_of(old, new), store, head))
            return try_bug(suite, bug, states, Terms(), lambda failing: wanted)

        sound = tried("1", "2").verification
        assert (sound.reason, sound.evidence.fail_to_pass) == (None, ("tests/test_shop.py::test_one",))
        assert sorted(run.side for run in sound.runs) == ["after", "after", "before", "before"]
        assert tried("1", "2", wanted=False).verification is None
        assert tried("5", "6").cause == "not_caught"
        assert tried("10", "11").cause == "breaks_most"
        assert tried("def spare", "de spare").cause == "does_not_compile"
        hasty = replace(suite, terms=Terms(timeout=1.5))
        assert tried("return 1", "while True: pass", hasty).cause == "hangs"

        # Nor does the contract, when it is run again by itself, take a load error for a failing test.
        broken = States(store, candidate_of(bug_of("def spare", "de spare"), store, head))
        assert verify(lab.site, broken, recipes, Terms()).reason is Reason.UNSUPPORTED


def test_a_suite_in_which_nothing_passes_is_an_error(lab, repo):
    repo.commit("Open the shop", {"shop.py": "", "tests/test_shop.py": TESTS})
    with store_of(repo, lab.folder) as store, ExitStack() as held:
        head = store.mirror.commit("HEAD")
        untouched = Candidate(head.sha, b"", b"", "python", date=head.date)
        recipes = plan(States(store, untouched), Override(), lab.site.environments)
        with pytest.raises(SetupError, match=r"No test passes on the untouched code .*no attribute 'one'"):
            open_suite(lab.site, untouched, recipes[:1], [], Terms(), held, 1)
