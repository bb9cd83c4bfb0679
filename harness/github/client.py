"""Requests to GitHub through PyGithub. It never sleeps through a rate limit: that is for the caller to decide."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from harness.errors import CancelledError, PatchmillError, RateLimitError
from harness.github import host

TRIES = 5
PAUSE_SECONDS = 1.0
"""Before the second try. It doubles with each."""
_TIMEOUT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 3700


class GitHubError(PatchmillError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status
        """0 when there was no answer, or GraphQL gave errors."""


class Client:
    """For one thread. Its methods raise GitHubError, RateLimitError, and CancelledError once `stop` is set."""

    def __init__(self, stop: threading.Event | None = None) -> None:
        # Slow to import, and most commands never ask GitHub anything.
        from github import Auth, Github

        self.url, self._token, self._stop = host.api_url(), host.token(), stop or threading.Event()
        self._github = Github(
            auth=Auth.Token(self._token) if self._token else None,
            base_url=self.url,
            timeout=_TIMEOUT_SECONDS,
            user_agent="patchmill",
            retry=None,
            # One request at a time is all that GitHub asks. PyGithub would space GraphQL reads as it does writes.
            seconds_between_requests=None,
            seconds_between_writes=None,
        )

    def close(self) -> None:
        self._github.close()

    def get(self, path: str, **parameters: object) -> tuple[Mapping[str, Any], dict[str, Any]]:
        """The headers and the body."""
        return self._request("GET", path, TRIES, parameters=parameters)

    def graphql(self, query: str, variables: Mapping[str, object], tries: int = TRIES) -> dict[str, Any]:
        """The data. What does not exist, or is not for this token to see, is null in it."""
        if not self._token:
            raise GitHubError("GitHub gives pull requests' links and edits only with a token. Set GITHUB_TOKEN.")
        request = {"query": query, "variables": variables}
        headers, body = self._request("POST", self._github.requester.graphql_url, tries, input=request)
        for error in body.get("errors") or ():
            kind, message = error.get("type"), self._clean(error.get("message"))
            if kind in ("RATE_LIMITED", "RATE_LIMIT") or "rate limit" in message.lower():
                raise RateLimitError("GitHub", _limit_ends(headers))
            # Deeper than a repository or an issue, a null would pass for "no links" or "never edited".
            # One hidden link is let through, or its page could never be read.
            path = list(error.get("path") or ())
            is_harmless = len(path) <= 2 or path[-3:-1] == ["closingIssuesReferences", "nodes"]
            if kind not in ("NOT_FOUND", "FORBIDDEN") or not is_harmless:
                advice = "Let the token read issues and pull requests." if kind == "FORBIDDEN" else "Try again later."
                raise GitHubError(f"GitHub refused a query ({message}). {advice}")
        return dict(body["data"])

    def _request(self, verb: str, url: str, tries: int, **content: Any) -> tuple[Mapping[str, Any], dict[str, Any]]:
        from github import GithubException

        for attempt in range(tries):
            if self._stop.wait(PAUSE_SECONDS * 2 ** (attempt - 1) if attempt else 0):
                raise CancelledError
            try:
                headers, body = self._github.requester.requestJsonAndCheck(verb, url, **content)
            except GithubException as error:
                if error.status < 500:
                    raise self._refusal(error.status, error.headers or {}, error.data) from None
                failure = GitHubError(f"GitHub failed with status {error.status}. Try again later.", error.status)
            except RuntimeError as error:
                raise GitHubError(f"{self._clean(error)}. Check GITHUB_API_URL.") from None
            # The errors of `requests` are OSErrors, and a body that was cut short gives a ValueError.
            except (OSError, ValueError) as error:
                advice = "Check the network and GITHUB_API_URL."
                failure = GitHubError(f"No answer from {self.url} ({type(error).__name__}). {advice}")
            else:
                # PyGithub wraps what is not JSON, such as a sign-in page, as {"data": text}.
                if not isinstance(body, dict) or isinstance(body.get("data"), str):
                    raise _not_github()
                return headers, body
        raise failure

    def _refusal(self, status: int, headers: Mapping[str, str], body: Any) -> PatchmillError:
        body = body if isinstance(body, dict) else {}
        details = (each.get("message") for each in body.get("errors") or () if isinstance(each, dict))
        message = self._clean(": ".join(filter(None, [body.get("message"), *details]))) or f"status {status}"
        is_spent = headers.get("x-ratelimit-remaining") == "0" or "retry-after" in headers
        if status == 429 or (status == 403 and (is_spent or "rate limit" in message.lower())):
            return RateLimitError("GitHub", _limit_ends(headers))
        advice = {
            401: "Check that GITHUB_TOKEN is set, has not expired, and is for this GitHub.",
            403: "Give the token read access to the repository's contents, issues and pull requests.",
            404: "Check the name and GITHUB_API_URL. A private repository needs a GITHUB_TOKEN that can read it.",
        }.get(status, "Check what was asked for.")
        return GitHubError(f"GitHub answered {status} ({message}). {advice}", status)

    def _clean(self, text: object) -> str:
        words = str(text or "")
        return (words.replace(self._token, "***") if self._token else words)[:300].rstrip(".")


@contextmanager
def connect(stop: threading.Event | None = None) -> Iterator[Client]:
    with closing(Client(stop)) as client:
        yield client


@contextmanager
def understood() -> Iterator[None]:
    """Around the reading of an answer, whose shape is not ours to rely on."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise _not_github() from error


def check() -> str:
    """Who we are to GitHub, and what is left of the quotas. Raises PatchmillError."""
    with connect() as client, understood():
        try:
            quotas = client._request("GET", "/rate_limit", 1)[1]["resources"]
        except GitHubError as error:
            # That is how an Enterprise Server says that it has no limits.
            if error.status != 404 or "rate limiting is not enabled" not in str(error).lower():
                raise
            quotas = {}
        who = "without a token, so pull requests cannot be mined"
        if host.token():
            who = "as " + client.graphql("query { viewer { login } }", {}, 1)["viewer"]["login"]
        kinds = (kind for kind in ("core", "search", "graphql") if quotas.get(kind, {}).get("limit"))
        left = ", ".join(f"{quotas[kind]['remaining']:,} of {quotas[kind]['limit']:,} {kind}" for kind in kinds)
        return f"{client.url} {who}; {f'left: {left}' if left else 'no rate limit'}"


def _not_github() -> GitHubError:
    return GitHubError(
        f"{host.api_url()} does not answer as GitHub's API does. "
        "Check GITHUB_API_URL; an Enterprise Server's ends in /api/v3."
    )


def _limit_ends(headers: Mapping[str, str]) -> datetime:
    """In the order that GitHub's manual gives: Retry-After, the reset of a spent quota, else a minute."""
    now, seconds = datetime.now(UTC), 60.0
    with suppress(KeyError, ValueError):
        if "retry-after" in headers:
            seconds = int(headers["retry-after"])
        elif headers["x-ratelimit-remaining"] == "0":
            # By the server's clock, which ours may not agree with.
            theirs = parsedate_to_datetime(headers["date"]) if "date" in headers else now
            seconds = float(headers["x-ratelimit-reset"]) - theirs.timestamp() + 1
    return now + timedelta(seconds=min(max(seconds, 1), _LONGEST_WAIT_SECONDS))
