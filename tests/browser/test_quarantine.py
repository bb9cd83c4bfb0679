"""A real flaky commit, from its rejection to its task and back, through the pages and the commands."""

from playwright.sync_api import expect

from tests.browser.team import Team
from tests.browser.test_accessibility import FAULTS, TOO_WIDE
from tests.lab import FIX, PROJECT
from tests.program import Program

TEST = "tests/test_dice.py::test_rolls[<b>six</b>]"
# The build cache outlives a run, so this flips every time, and not by luck.
DICE = """
    import os, pytest

    @pytest.mark.parametrize("face", ["<b>six</b>"])
    def test_rolls(face):
        with open(os.environ["PATCHMILL_BUILD_CACHE"] + "/rolls", "a") as rolls:
            rolls.write("x")
            assert rolls.tell() % 2, face
"""


def test_quarantine_turns_a_flaky_commit_into_a_task(repo, tmp_path, open_tab, native_sandbox, axe):
    program = Program(tmp_path / "home")
    repo.commit("Open the shop", PROJECT | {"tests/test_dice.py": DICE})
    repo.commit("Count the first price", FIX)
    (mined,) = program.json("mine", repo.path, "--last", 1)
    assert (mined["reason"], mined["flaky"]) == ("flaky", [TEST])
    (found,) = program.json("flaky", "investigate", "shop", TEST, "--runs", 2, "--condition", "alone", "--seconds", 4)
    assert (found["commit"], found["conditions"][0]["available"]) == (mined["commit"], True)

    with program.started("serve", "--port", "0") as server:
        people = Team(program, server.stdout.readline().split()[-1].partition("/sign-in")[0], open_tab)
        tab = people.tab("carol", "curator", "/repositories/1/")
        tab.get_by_role("link", name="Flaky tests").click()
        tab.get_by_role("link", name=TEST).click()
        expect(tab.locator(".figures")).to_contain_text("2 of 2 pairs")
        expect(tab.get_by_role("region", name="Investigation")).to_contain_text("The single test")
        expect(tab.locator(".only-failing", has_text="AssertionError: <b>six</b>").first).to_be_visible()
        expect(tab.get_by_text("A fail_to_pass test is never quarantined")).to_be_visible()
        tab.evaluate(axe)
        for width, scheme in ((390, "dark"), (1366, "light")):
            tab.set_viewport_size({"width": width, "height": 768})
            tab.emulate_media(color_scheme=scheme)
            assert (tab.evaluate(FAULTS), tab.evaluate(TOO_WIDE)) == ([], False)

        tab.get_by_label("Reason").fill("It counts its runs")
        tab.get_by_role("button", name="Quarantine").click()
        expect(tab.get_by_role("status")).to_contain_text("Verifying 1 commit again")
        expect(tab.get_by_role("link", name="patchbench-python-real-0001").first).to_be_visible(timeout=120_000)
        expect(tab.get_by_role("heading", name="What it costs")).to_be_hidden()

    (again,) = program.json("flaky", "lift", "patchbench-python-real-0001", TEST)
    assert (again["id"], again["reason"]) == ("patchbench-python-real-0001", "flaky")
    (row,) = program.json("flaky", "report", repo.path)
    assert (row["quarantined"], row["verifications"], row["lost_tasks"]) == (False, 3, 1)
