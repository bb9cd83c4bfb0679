import subprocess
from datetime import UTC, datetime

import pytest

from harness.errors import PatchmillError, RateLimitError
from harness.git.mirror import Mirror
from harness.github import host
from harness.github.client import check, connect
from harness.github.issues import account_of, fetch_issues
from harness.github.pulls import merged_pulls
from harness.github.search import describe
from tests.github_server import TOKEN, github_server

EARLY, BEGAN, LATE = (f"2025-0{month}-01T00:00:00Z" for month in (1, 2, 3))


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("", "https://github.com"),
        ("https://api.acme.ghe.com/", "https://acme.ghe.com"),
        ("https://api.example.org:8443/api/v3", "https://api.example.org:8443"),
    ],
)
def test_git_is_served_beside_the_api_and_only_there_gets_the_token(monkeypatch, api, web):
    monkeypatch.setenv("GITHUB_API_URL", api)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert (host.name_at(f"{web}/a/b.git"), bool(host.git_credentials(f"{web}/a/b"))) == ("a/b", True)
    others = (f"{web}.example.net/a/b", f"{web}@example.net/a/b", web.replace("https", "http") + "/a/b", "/srv/a/b")
    assert [(host.name_at(each), host.git_credentials(each)) for each in others] == [(None, None)] * 4


@pytest.mark.parametrize("url", ["github.example.org", "https://me:secret@example.org", "http://example.org/api/v3"])
def test_an_address_that_is_wrong_or_would_show_the_token_is_refused(monkeypatch, url):
    monkeypatch.setenv("GITHUB_API_URL", url)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with pytest.raises(PatchmillError, match="GITHUB_API_URL") as raised:
        host.token()
    assert "secret" not in str(raised.value)


def test_the_check_says_who_we_are_and_what_is_left(github, monkeypatch):
    assert "as octo; left: 4,999 of 5,000 core, 29 of 30 search" in check()
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    with pytest.raises(PatchmillError, match=r"Bad credentials.*GITHUB_TOKEN"):
        check()
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "without a token" in check()


@pytest.mark.parametrize("ask", [describe, lambda client, name: merged_pulls(client, name, None)])
@pytest.mark.parametrize(
    ("fault", "wait"), [("primary", 900), ("secondary", 900), ("secondary, no time given", 60), (429, 60)]
)
def test_a_rate_limit_is_raised_at_once_with_its_end(github, ask, fault, wait):
    github.limit_seconds = 900
    github.fail_next(fault)
    with connect() as client, pytest.raises(RateLimitError) as raised:
        ask(client, "acme/shop")
    assert (raised.value.until - datetime.now(UTC)).total_seconds() == pytest.approx(wait, abs=5)
    assert len(github.calls) == 1


def test_passing_faults_are_tried_again_and_others_are_explained(github):
    github.add("acme/shop")
    with connect() as client:
        github.fail_next(502, "hang up", 503)
        assert describe(client, "acme/shop")["full_name"] == "acme/shop"
        github.fail_next(502)
        assert merged_pulls(client, "acme/shop", None).after is None
        assert [given["size"] for _, given in github.calls[-2:]] == [50, 5]
        for faults, words in (([500] * 5, "status 500"), (["page"], "/api/v3"), ([403], "read access")):
            github.fail_next(*faults)
            with pytest.raises(PatchmillError, match=words):
                describe(client, "acme/shop")


@pytest.mark.parametrize(
    ("history", "statement", "remark"),
    [
        ({"comments": 2}, "Title\n\nFirst", "2 comments"),
        ({"edits": [(EARLY, "Second"), (LATE, "The fix")]}, "Title\n\nSecond", "later edits"),
        ({"edits": [(EARLY, None), (LATE, "The fix")]}, "Title\n\nFirst", "later edits"),
        ({"renames": [(EARLY, "Better"), (LATE, "The fix")]}, "Better\n\nFirst", "a later title"),
        ({"body": None, "edits": [(LATE, "The fix")]}, "Title", "earlier text is lost"),
        (
            {"created": LATE, "edits": [("2025-04-01T00:00:00Z", "The fix")]},
            "Title\n\nFirst",
            "opened after the fix began",
        ),
        ({"state": "OPEN"}, "Title\n\nFirst", "is open"),
    ],
)
def test_an_issue_is_told_as_it_read_when_the_fix_began(github, history, statement, remark):
    github.add("acme/shop").issue(1, **{"title": "Title", "body": "First"} | history)
    with connect() as client:
        (issue,) = fetch_issues(client, [("acme/shop", 1)]).values()
    account = account_of({"#1": issue}, datetime.fromisoformat(BEGAN), private=False)
    assert account.statement == statement
    assert remark in " ".join(account.notes + account.warnings)


def test_what_is_gone_or_private_or_no_issue_is_left_out(github):
    github.add("acme/shop").pull(2, None, merged=LATE)
    github.add("acme/secret", private=True).issue(1, "Secret", "")
    with connect() as client:
        found = fetch_issues(client, [("acme/shop", 2), ("acme/shop", 3), ("acme/gone", 1), ("acme/secret", 1)])
    public, private = (account_of(found, datetime.fromisoformat(BEGAN), private=each) for each in (False, True))
    assert (public.statement, len(public.warnings), private.statement) == ("", 3, "Secret")


def test_a_private_repository_is_fetched_with_the_token_which_is_kept_nowhere(github, repo, tmp_path, monkeypatch):
    head = repo.commit("One", {"a": "1"})
    github.add("acme/shop", repo.path, private=True)
    github.add("acme/open", repo.path)
    (tmp_path / "gitconfig").write_text(f"[credential]\nhelper = store --file {tmp_path}/stored\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "every-command"))
    mirror = Mirror(tmp_path / "mirror.git")
    mirror.fetch(f"{github.web}/acme/shop")
    assert mirror.commit("HEAD").sha == head
    assert [mirror.is_open_to_all(f"{github.web}/acme/{name}") for name in ("shop", "open")] == [False, True]
    assert subprocess.run(["grep", "-r", TOKEN, tmp_path]).returncode == 1


def test_the_token_does_not_follow_a_redirect_to_another_server(github, repo, tmp_path):
    repo.commit("One", {"a": "1"})
    with github_server() as other:
        other.add("acme/shop", repo.path, private=True)
        github.redirects["acme/shop"] = f"{other.web}/acme/shop"
        for server in (github, other):
            with pytest.raises(PatchmillError, match="Cannot fetch"):
                Mirror(tmp_path / "mirror.git").fetch(f"{server.web}/acme/shop")
    assert set(other.authorizations) == {""}
