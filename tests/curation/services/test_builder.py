"""The agents, with scripted replies, on a project whose set-up is described only in prose."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from curation.errors import NotAllowedError
from curation.models import BuilderSession, Task
from curation.services import statements
from curation.services.builder import memory, settings
from curation.services.builder.attempts import Builder
from curation.services.leaks.screening import ask_the_judge
from curation.services.options import MineOptions
from curation.services.repositories import add_repository, set_override
from harness.environments.overrides import Override
from harness.errors import PatchmillError
from harness.sandbox.unconfined import Unconfined
from tests.curation.views import seeds
from tests.lab import BUGGY, FIX, FIXED, NEW_ID, PROJECT
from tests.model_server import KEY, Reply, model_server

GUIDE = "Before the tests, have tools/rates.py write rates.py. It wants the variable REGION.\n"
NEEDS_RATES = "import rates\n"
PROSE = PROJECT | {
    "shop.py": NEEDS_RATES + BUGGY,
    "HACKING.txt": GUIDE,
    ".gitignore": "/rates.py\n",
    "tools/rates.py": "import os\nopen('rates.py', 'w').write(f'REGION = {os.environ[\"REGION\"]!r}')\n",
}
SECOND_FIX = {
    "shop.py": NEEDS_RATES + FIXED + "\n\ndef triple(number):\n    return number * 3\n",
    "tests/test_more.py": "import shop\n\n\ndef test_triple():\n    assert shop.triple(2) == 6\n",
}
READS_THE_GUIDE = [{"looks": [{"tool": "read", "argument": "HACKING.txt"}]}, {"looks": [], "summary": "Make rates."}]
HALF_RIGHT = {"install": [], "build": ["python tools/rates.py"]}
RIGHT = {"install": [], "build": ["REGION=north python tools/rates.py"]}
NO_CHANGE = {"arguments": []}
GUIDANCE = {"cause": "A variable is missing.", "environment_manager": "Set REGION."}
AFTER_FEEDBACK = [*READS_THE_GUIDE, HALF_RIGHT, NO_CHANGE, GUIDANCE, RIGHT]


@pytest.fixture
def fix(repo):
    repo.commit("Open the shop", PROSE)
    return repo.commit("Count the first price", FIX | {"shop.py": NEEDS_RATES + FIXED})


@pytest.fixture
def scripted(monkeypatch):
    """Starts a model with these replies, and makes it the configured one."""
    with ExitStack() as servers:

        def start(replies):
            server = servers.enter_context(model_server(replies))
            for name, value in {**server.variables, "PATCHMILL_MODEL_PRICES": "1,10"}.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


def test_rules_fail_agents_build_after_feedback_and_memory_builds_the_next(fix, repo, mined, scripted, monkeypatch):
    assert mined(last=1)[fix].reason == "environment"
    server = scripted(AFTER_FEEDBACK)
    # Side by side: the second commit waits for the first, and asks nothing.
    second = repo.commit("Triple", SECOND_FIX)
    results = mined(last=2, jobs=2)
    assert [results[each].outcome for each in (fix, second)] == ["verified"] * 2
    assert (results[fix].fail_to_pass, results[fix].labels) == ((NEW_ID,), ("model_made_recipe",))

    row = BuilderSession.objects.get()
    first, last = row.record.rounds
    assert (row.ending, first.outcome, last.outcome) == ("verified", "error", "verified")
    assert [turn.role for turn in last.turns] == ["environment manager"]
    assert ("KeyError: 'REGION'" in first.log, '+    "REGION=north' in last.recipe_diff) == (True, True)
    assert (row.spent.calls, row.spent.tokens_in, row.spent.cost) == (6, 6000, "$0.012")
    prompts = [request["messages"][1]["content"] for request in server.requests]
    assert (GUIDE in prompts[1], "KeyError" in prompts[4], "Set REGION." in prompts[5]) == (True, True, True)
    assert not any(KEY in each or "Count the first" in each for each in prompts)

    monkeypatch.delenv("PATCHMILL_MODEL")
    third = repo.commit("Free", {name: text.replace("triple", "free") for name, text in SECOND_FIX.items()})
    assert mined(last=1)[third].outcome == "verified"
    assert not Builder(row.repository, MineOptions(), Override(), SimpleNamespace(sandbox=Unconfined())).memory
    assert memory.nearest(row.repository, row.committed_at).components[0].build[-1] == RIGHT["build"][0]

    browser = seeds.browser_of("reviewer")
    assert "REGION=north" in browser.get(f"/builder/{row.pk}/").text
    assert "$0.012" in browser.get(f"/repositories/{row.repository_id}/builder/").text


def test_bad_replies_are_survived(fix, mined, scripted):
    cut_off = Reply(json.dumps(RIGHT)[:20], finish_reason="length")
    scripted(["no", "still no", 429, cut_off, f"Here:\n```json\n{json.dumps(RIGHT)}\n```", 401])
    assert mined(last=1)[fix].outcome == "verified"
    turns = BuilderSession.objects.get().record.rounds[0].turns
    assert [bool(turn.error) for turn in turns] == [True, False, True]


def test_a_model_that_never_answers_ends_in_the_rules_error(fix, mined, scripted):
    scripted(["nonsense"] * 6)
    result = mined(last=1)[fix]
    assert (result.reason, "rates" in result.detail, "no usable answer" in result.detail) == ("environment", True, True)
    assert BuilderSession.objects.get().ending == "model_failed"


@pytest.mark.parametrize(
    ("limits", "calls", "words"),
    [
        ({"rounds": 1}, 4, "rounds for a commit"),
        ({"dollars": 0.003}, 2, "money for a commit"),
        ({"total_dollars": 0.001}, 1, "money for the repository"),
        ({"minutes": 0.03}, 4, "minutes for a commit"),
    ],
)
def test_limits_end_the_work(fix, repo, mined, scripted, limits, calls, words):
    slow = {"install": [], "build": ["sleep 600" if "minutes" in limits else "false"]}
    server = scripted([*READS_THE_GUIDE, slow, NO_CHANGE, GUIDANCE, RIGHT])
    settings.change(add_repository(str(repo.path)), limits)
    result = mined(last=1, builder="always")[fix]
    assert (result.outcome, words in result.detail) == ("error", True), result.detail
    assert len(server.requests) <= calls
    if "total_dollars" in limits:
        assert "were not asked" in mined(last=1, builder="always", retry=True)[fix].detail


def test_a_recipe_cannot_fake_a_task(repo, mined, scripted):
    """The commit's own test passes without the fix, so only the forged one could tell the two sides apart."""
    repo.commit("Open the shop", PROJECT)
    fix = repo.commit(
        "Tidy",
        {"shop.py": FIXED, "tests/test_old.py": PROJECT["tests/test_old.py"] + "# More.\n", "tests/data.txt": ""},
    )
    forged = "echo \"def test_fix(): assert '[1:]' not in open('shop.py').read()\" > tests/test_forged.py"
    by_exit_code = {"runner": "exit-code", "command": "grep -v 1: shop.py", "arguments": []}
    guidance = {"cause": "Refused.", "test_manager": "Use pytest."}
    scripted([{"looks": []}, {"install": [], "build": [forged]}, by_exit_code, guidance, NO_CHANGE])
    assert mined(last=1, builder="always")[fix].reason == "no_fail_to_pass"
    assert [each.outcome for each in BuilderSession.objects.get().record.rounds] == ["refused", "rejected"]


def test_a_private_repository_goes_to_no_model_until_a_curator_allows_it(fix, repo, mined, scripted):
    server = scripted([{"looks": []}, RIGHT, NO_CHANGE])
    repository = add_repository(str(repo.path))
    repository.private = True
    repository.save()
    assert mined(last=1)[fix].reason == "environment"
    with pytest.raises(NotAllowedError, match="is private"):
        mined(last=1, builder="always")
    assert not server.requests

    settings.change(repository, {"model_allowed": True})
    assert mined(last=1)[fix].outcome == "verified"
    settings.change(repository, {"model_allowed": False})
    for send in (lambda task: ask_the_judge(task, None), lambda task: statements.propose_draft(task, "model")):
        with pytest.raises(NotAllowedError, match="never"):
            send(Task.objects.get())
    assert len(server.requests) == 3


def test_a_models_steps_never_run_without_a_sandbox(fix, mined, scripted):
    scripted([])
    with pytest.raises(PatchmillError, match="only in a sandbox"):
        mined(last=1, builder="always", sandbox="none")


def test_prices_that_cannot_be_read_stop_the_mining(fix, mined, scripted, monkeypatch):
    scripted([])
    monkeypatch.setenv("PATCHMILL_MODEL_PRICES", "$1")
    with pytest.raises(PatchmillError, match="PATCHMILL_MODEL_PRICES"):
        mined(last=1)


def test_a_models_install_steps_get_no_secret_and_not_the_fix(fix, repo, mined, scripted, monkeypatch):
    monkeypatch.setenv("UV_INDEX_SHOP_PASSWORD", "hush-hush-hush")
    set_override(add_repository(str(repo.path)), '[variables]\nAPI_TOKEN = "of-the-override"')
    checks = ['test -z "$UV_INDEX_SHOP_PASSWORD"', "grep -F '[1:]' shop.py"]
    server = scripted([{"looks": []}, RIGHT | {"install": checks}, NO_CHANGE])
    result = mined(last=1, builder="always")[fix]
    assert result.outcome == "verified", result.detail
    assert "of-the-override" not in json.dumps(server.requests)
