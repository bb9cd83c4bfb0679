import json
import subprocess

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from curation.models import Job, Repository, Task, Verification
from curation.models.github import GitHubLink, PullRequest
from curation.services import accounts, statements
from curation.services.mining import mine
from curation.services.options import MineOptions
from curation.services.progress import Progress
from curation.services.repositories import add_repository
from curation.services.syncing import sync
from harness.errors import PatchmillError, RateLimitError
from harness.github.client import connect
from harness.sources.supplied import read_statements
from tests.curation.views import seeds
from tests.github_server import TOKEN
from tests.lab import FIX, FIXED, NEW_TEST, PROJECT
from tests.program import Program

TITLE, BODY = "The bill is too low", "With prices of 1 and 2 the bill says 2, and I expect it to say 3."
ISSUE = f"{TITLE}\n\n{BODY}"
LATER = "2025-07-01T00:00:00Z"
PICTURE = bytes(range(256)) * 4


@pytest.fixture
def shop(github, repo):
    repo.commit("Start", PROJECT)
    hosted = github.add("acme/shop", repo.path)
    hosted.issue(1, TITLE, BODY, edits=[(LATER, "Drop the [1:]")], comments=1)
    return hosted


@pytest.fixture
def mined(db, shop, native_sandbox):
    def run(location="acme/shop", **options):
        return list(mine(add_repository(location), MineOptions(jobs=1, **options), Progress()))

    return run


def land(repo, shop, how, *changes, number=2, **fields):
    """Merges a branch with a commit for each change as GitHub would, and returns what it put on main."""
    repo.git("switch", "-q", "-C", "topic")
    written = [repo.commit(f"Step {index}", files) for index, files in enumerate(changes)]
    repo.git("switch", "-q", "main")
    before = repo.commit("Meanwhile", {"NOTES": str(number)})
    if how == "rebase":
        repo.git("cherry-pick", *written, date=LATER)
    else:
        repo.git("merge", "-q", "--no-commit", "--squash" if how == "squash" else "--no-ff", "topic")
        repo.commit("Land it", date=LATER)
    landed = repo.git("rev-list", "--first-parent", "--reverse", f"{before}..").decode().split()
    shop.pull(number, landed[-1], written, **{"body": "Fixes: #1"} | fields)
    return before, landed


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_pull_request_is_one_task_however_it_was_merged_and_history_adds_no_twin(repo, shop, mined, how):
    before, landed = land(repo, shop, how, FIX, {"shop.py": FIXED + "MORE = 1\n"})
    (result,) = mined(pulls=True)
    task = Task.objects.get()
    assert (result.commit, task.current.base_commit, b"+MORE" in task.current.candidate.gold_patch) == (
        landed[-1],
        before,
        True,
    )
    assert (task.origin, task.current.origin, task.current.statement) == ("pull_request", "issue", ISSUE)
    assert [each.id for each in mined() if each.id] == [task.public_id]
    assert (Verification.objects.count(), task.revisions.count()) == (1, 1)
    assert statements.propose(task, "See #2").leaks


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_a_commit_that_was_mined_gains_its_issue_once(repo, shop, github, mined, how):
    land(repo, shop, how, FIX, {"CHANGES": "Fixed"}, body="", links=[1])
    mined()
    assert github.calls == []
    (result,) = mined(pulls=True)
    task = Task.objects.get()
    assert (result.id, task.current.number, task.current.statement) == (task.public_id, 2, ISSUE)
    page = seeds.browser_of("reviewer").get(f"/tasks/{task}/").text
    assert ("later edits, 1 comment" in page, "may ask for more" in page) == (True, how == "rebase")
    statements.save(task, None, statements.propose(task, "A draft", "tests"), revision=2, by_hand=False)
    mined(pulls=True)
    assert (Task.objects.get().current.statement, Verification.objects.count()) == ("A draft", 1)


def test_an_issue_opened_after_the_merge_is_no_statement(repo, shop, mined):
    shop.issue(1, TITLE, "It was fixed by dropping the slice.", created="2025-08-01T00:00:00Z")
    land(repo, shop, "squash", FIX)
    (result,) = mined(pulls=True)
    assert (Task.objects.get().current.origin, "after the merge" in result.statement) == ("commit", True)


def test_a_branch_that_ends_in_its_merge_of_main_is_not_given_mains_change(repo, shop, mined):
    repo.git("switch", "-q", "-c", "topic")
    own = repo.commit("Notes", {"NOTES": "Soon"})
    repo.git("switch", "-q", "main")
    repo.commit("Someone else's fix", FIX)
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "--no-commit", "--no-ff", "main")
    tip = repo.commit("Merge main into topic")
    repo.git("switch", "-q", "-C", "main")
    shop.pull(2, tip, [own, tip], body="Fixes #1")
    assert [(each.reason, "cannot be told" in each.detail) for each in mined(pulls=True)] == [("unsupported", True)]


def test_the_merge_of_a_development_branch_does_not_repeat_its_pull_requests(repo, shop, mined):
    repo.git("switch", "-q", "-c", "develop")
    inner = repo.commit("Notes", {"NOTES": "Soon"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-commit", "--no-ff", "develop")
    outer = repo.commit("Release", date=LATER)
    shop.pull(2, inner)
    shop.pull(3, outer, [inner])
    assert {each.commit: each.reason for each in mined(pulls=True)} == {inner: "no_test_change", outer: "duplicate"}


def test_a_persons_edit_stands_and_the_page_offers_the_issue(repo, shop, mined):
    land(repo, shop, "squash", FIX)
    mined(str(repo.path))
    task = Task.objects.get()
    statements.save(task, accounts.add_user("ann", "curator"), statements.propose(task, "Mine"), revision=1)
    with pytest.raises(PatchmillError, match="--github owner/name"):
        mined(str(repo.path), pulls=True)
    (result,) = mined(str(repo.path), pulls=True, github="acme/shop")
    assert (Task.objects.get().current.statement, "is not used" in result.statement) == ("Mine", True)
    assert "Start from the issue" in seeds.browser_of("reviewer").get(f"/tasks/{task}/").text
    assert seeds.caller_of("admin").get(f"/api/v1/tasks/{task}").json()["pull_request"]["unused_statement"] == ISSUE


def test_the_same_commit_in_another_clone_gains_the_issue_and_is_screened_for_the_number(repo, shop, mined):
    shop.issue(1, TITLE, f"{BODY} See #2.")
    land(repo, shop, "squash", FIX)
    shop.pull(3, None, merged=LATER)
    mined(str(repo.path))
    assert [each.reason for each in mined(pulls=True)] == ["unsupported", "duplicate"]
    assert (Task.objects.get().current.origin, Task.objects.get().leaks) == ("issue", True)


def test_syncing_reads_only_what_is_new_or_newly_wanted_and_survives_a_rate_limit(db, github):
    hosted, repository = github.add("acme/shop"), add_repository("acme/shop")

    def merge(numbers):
        for number in numbers:
            hosted.pull(number, None, merged=f"2025-01-01T{number // 60:02}:{number % 60:02}:00Z")

    def pages(last):
        before = len(github.calls)
        with connect() as client:
            sync(client, repository, None, last, None, lambda activity: None)
        return len(github.calls) - before - 1, PullRequest.objects.count()

    merge(range(1, 301))
    assert [pages(60), pages(60), pages(140)] == [(2, 100), (1, 100), (2, 150)]
    merge(range(301, 421))
    github.fail_next(None, None, None, "primary")
    with pytest.raises(RateLimitError):
        pages(None)
    assert [pages(None), pages(None)] == [(5, 420), (1, 420)]
    hosted.numbered[1] |= {"updatedAt": LATER, "body": "Closes #999"}
    assert (pages(10), PullRequest.objects.get(number=1).closes) == ((1, 420), [["acme/shop", 999]])
    merge(range(421, 541))
    hosted.numbered[1]["updatedAt"] = "2025-01-01T00:01:00Z"
    PullRequest.objects.get(number=1).link.delete()
    github.fail_next(None, "empty")
    assert pages(10) == (2, 50)
    GitHubLink.objects.update(spans=[GitHubLink.objects.get().spans[0] | {"after": "expired"}])
    assert pages(None)[1] == 540


def test_a_repository_that_needs_credentials_is_private_until_it_needs_none(shop, github, mined):
    shop.rest["private"] = True
    mined(f"http://me:{TOKEN}@127.0.0.1:{github.server_port}/acme/shop")
    assert list(Repository.objects.values_list("location", "private")) == [(f"{github.web}/acme/shop", True)]
    shop.rest["private"] = False
    mined()
    assert not Repository.objects.get().private


def test_a_private_pull_request_with_a_binary_fixture_is_exported_and_the_token_is_nowhere(
    repo, shop, tmp_path, native_sandbox
):
    shop.rest["private"] = True
    reads = "\n\ndef test_picture():\n    import os\n    print(os.environ)\n"
    reads += "    assert shop.total(open('tests/data/picture.bin', 'rb').read()[1:]) == 130560\n"
    land(
        repo,
        shop,
        "rebase",
        {"tests/test_new.py": NEW_TEST + reads, "tests/data/picture.bin": PICTURE},
        {"shop.py": FIXED},
        number=98765,
    )
    program, out = Program(tmp_path / "home"), tmp_path / "out"
    (result,) = program.json("mine", "acme/shop", "--pulls", "--jobs", 1)
    assert "tests/test_new.py::test_picture" in result["fail_to_pass"]
    program.run("export", "--out", out, "--status", "verified")
    exported = "".join(path.read_text() for path in out.rglob("*.jsonl"))
    assert (json.dumps(ISSUE) in exported, "GIT binary patch" in exported, "98765" in exported) == (True, True, False)
    assert program.rows("repository")[0]["private"]
    logs = list(program.home.rglob("*.gz"))
    assert b"environ(" in (unpacked := subprocess.check_output(["gzip", "-dc", *logs], stdin=subprocess.DEVNULL))
    assert TOKEN.encode() not in unpacked
    kept = [out, program.home / "mirrors", *program.home.glob("*.sqlite3*")]
    assert subprocess.run(["grep", "-r", TOKEN, *kept]).returncode == 1


def test_a_file_gives_statements_to_new_and_old_tasks_and_outranks_the_issue(repo, shop, mined):
    _, (fix,) = land(repo, shop, "squash", FIX)
    with pytest.raises(PatchmillError, match="no commit 'abc1234'"):
        mined(statements={"abc1234": "Text"})
    assert [each.commit for each in mined(statements={fix[:8]: "First"})] == [fix]
    mined(statements={fix: "Second"})
    mined(pulls=True)
    assert list(statements.revisions(Task.objects.get()).values_list("origin", "statement")) == [
        ("file", "First"),
        ("file", "Second"),
    ]


def test_a_local_clone_is_mined_whatever_githubs_settings_are(repo, mined, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", "not an address")
    assert [each.reason for each in mined(str(repo.path))] == ["no_parent"]


def test_statements_come_by_the_api_and_by_the_page(db, repo):
    body = {"location": str(repo.path), "statements": {"abc": "Text"}}
    made = seeds.caller_of("curator").post("/api/v1/repositories", body, "application/json").json()
    assert made["job"]["options"]["statements"] == 1
    upload = SimpleUploadedFile("tracker.csv", b'SHA;Statement\r\ndef;"Slow\r\n\r\nVery"\r\n')
    seeds.browser_of("admin").post(
        f"/repositories/{made['repository']['id']}/mine/", {"statements": upload, "last": 100}
    )
    options = [(job.options["statements"], job.options["last"]) for job in Job.objects.order_by("pk")]
    assert options == [({"abc": "Text"}, None), ({"def": "Slow\n\nVery"}, None)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"commit": "a", "statement": "x"}\n{"commit": "a", "statement": "y"}', "line 2: an earlier row"),
        ('{"commit": "a", "statement": " "}', "statement is empty"),
        ("base_commit,statement\na,x", "no field named commit"),
    ],
)
def test_a_row_that_cannot_be_used_is_named(tmp_path, content, words):
    (tmp_path / "rows").write_text(content)
    with pytest.raises(PatchmillError, match=words):
        read_statements(tmp_path / "rows")


def test_a_title_and_a_description_make_one_statement(tmp_path):
    (tmp_path / "rows").write_text('[{"fixCommit": " abc ", "Title": "Slow", "Description": "Very"}]')
    assert read_statements(tmp_path / "rows") == {"abc": "Slow\n\nVery"}
