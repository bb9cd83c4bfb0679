import json

from tests.lab import FIX, PROJECT
from tests.program import Program

TASK = "patchbench-python-real-0001"


def test_a_task_is_drafted_reviewed_by_two_and_exported_with_its_history(repo, tmp_path, native_sandbox):
    repo.commit("Open the shop", PROJECT)
    repo.commit("Make total() return sum(prices)", FIX)
    program = Program(tmp_path / "home")
    mined = program.json("mine", repo.path, "--last", 1, "--draft", "tests")[0]
    assert (mined["id"], mined["leaks"], mined["repair"]) == (TASK, False, "Drafted from the tests.")

    program.run("user", "add", "second", "--role", "reviewer")
    assert program.json("review", "policy", "share=1", "targets.go=5")[0]["targets"]["go"] == 5
    assert "share is wrong" in program.run("review", "policy", "share=all", status=1).stderr
    assert "Only admins" in program.run("review", "policy", "share=0", "--as", "second", status=1).stderr
    assert program.json("review", "decide", TASK, "accept", "--rate", "leak=0")[0]["review"] == "pending"
    assert "disputed" in program.run("review", "decide", TASK, "reject", "--reason", "Vague", "--as", "second").stdout
    program.run("review", "decide", TASK, "accept", "--adjudicate", "--reason", "Clear enough")
    assert "Verdict: 0% the same" in program.run("review", "status").stdout
    assert "has 0 tasks" in program.run("spot", "draw", status=1).stderr

    def exported():
        program.run("export", "--out", tmp_path / "out")
        gold = json.loads((tmp_path / "out/gold.jsonl").read_text())
        return gold["reviewed"], gold["accepted_by"], gold["statement_origin"]

    assert exported() == (True, "adjudication", "tests")
    (tmp_path / "new.md").write_text("The total of a basket\r\nleaves the first price out. 🐛\r\n", encoding="utf-16")
    assert program.json("repair", TASK, "--statement", tmp_path / "new.md")[0]["changed"]
    assert program.rows("revision")[-1]["statement"] == "The total of a basket\nleaves the first price out. 🐛"
    actions = [each["action"] for each in program.json("review", "trail", TASK)]
    # The new revision is reviewed blind, so the colleague's decision is hidden again.
    assert actions == ["edited", "decided", "adjudicated", "edited"]
    program.python(
        "from curation.models import Task; from curation.services import accounts\n"
        "from curation.services.review.bulk import settle_unseen\n"
        "settle_unseen(Task.objects.all(), accounts.owner(), 'accept', 'Trusted')"
    )
    assert exported() == (False, "bulk", "edit")


def test_tokens_and_users_can_be_taken_away(tmp_path):
    program = Program(tmp_path / "home")
    program.run("user", "add", "one", "--role", "curator")
    made = program.json("token", "one", "--label", "nightly")[0]
    assert program.json("user", "list")[0]["tokens"] == {str(made["id"]): "nightly"}
    program.run("token", "one", "--revoke", made["id"])
    assert "has no token" in program.run("token", "one", "--revoke", made["id"], status=1).stderr
    program.run("user", "disable", "one")
    assert "is disabled" in program.run("token", "one", status=1).stderr
    assert "/join/" in program.json("user", "invite", "--role", "reviewer")[0]["link"]
