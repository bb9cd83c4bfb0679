"""A repository's merged pull requests, the latest updated first."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from harness.github import host
from harness.github.client import TRIES, Client, GitHubError, understood
from harness.github.references import Reference, closed_by
from harness.records import printable

PAGE = 50
_SMALL_PAGE = 5
_MOST_ISSUES = 25

# GitHub rebases at most 100 commits, so a pull request with more needs only its first, for the date.
QUERY = """
query Pulls($owner: String!, $name: String!, $size: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(states: [MERGED], first: $size, after: $after, orderBy: {field: UPDATED_AT, direction: DESC}) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number title body createdAt updatedAt mergedAt
        mergeCommit { oid message }
        commits(first: 100) { nodes { commit { message authoredDate } } }
        closingIssuesReferences(first: 25) { nodes { number repository { nameWithOwner } } }
      }
    }
  }
}
"""


@dataclass(frozen=True)
class Pull:
    number: int
    title: str
    merge_commit: str
    """The merge, the squash, or the last commit of a rebase. Empty if GitHub no longer knows."""
    began: datetime
    """When the first commit was written, or the pull request opened if that was earlier."""
    merged: datetime
    updated: datetime
    commits: list[tuple[str, int]]
    """The subject and the author's time of each, which is what a rebase keeps."""
    closes: list[Reference]


@dataclass(frozen=True)
class Page:
    pulls: list[Pull]
    after: str | None
    """Where the next page starts. None after the last."""


def merged_pulls(client: Client, repository: str, after: str | None) -> Page:
    owner, _, name = repository.partition("/")
    variables = {"owner": owner, "name": name, "after": after}
    with understood():
        try:
            data = client.graphql(QUERY, variables | {"size": PAGE}, tries=1)
        except GitHubError:
            # GitHub ends a query that takes ten seconds, with a 502 or with errors. Other faults show again.
            data = client.graphql(QUERY, variables | {"size": _SMALL_PAGE}, tries=TRIES)
        if not (found := (data["repository"] or {}).get("pullRequests")):
            raise GitHubError(f"GITHUB_TOKEN may not read the pull requests of {repository}. Give it that access.")
        cursor = found["pageInfo"]["endCursor"] if found["pageInfo"]["hasNextPage"] else None
        if found["pageInfo"]["hasNextPage"] and cursor in (None, after):
            raise GitHubError(f"GitHub's list of the pull requests of {repository} does not go on. Try again later.")
        return Page([_pull(node, repository) for node in nodes(found)], cursor)


def nodes(connection: dict[str, Any] | None) -> list[dict[str, Any]]:
    """The schema lets a connection, its list and each node be null."""
    return [node for node in (connection or {}).get("nodes") or () if node]


def _pull(node: dict[str, Any], repository: str) -> Pull:
    commits, merge = [each["commit"] for each in nodes(node["commits"])], node["mergeCommit"] or {}
    authored = [datetime.fromisoformat(commit["authoredDate"]) for commit in commits]
    links = nodes(node["closingIssuesReferences"])
    closes = [(link["repository"]["nameWithOwner"].lower(), int(link["number"])) for link in links]
    # GitHub links only from the description, and only on the default branch.
    for text in (node["title"], node["body"], *(each.get("message") for each in (*commits, merge))):
        closes += closed_by(text or "", repository, host.web_url())
    return Pull(
        number=int(node["number"]),
        title=printable(node["title"]),
        merge_commit=merge.get("oid", ""),
        began=min([datetime.fromisoformat(node["createdAt"]), *authored]),
        merged=datetime.fromisoformat(node["mergedAt"]),
        updated=datetime.fromisoformat(node["updatedAt"]),
        commits=[
            (printable(commit["message"].strip().partition("\n")[0]), int(moment.timestamp()))
            for commit, moment in zip(commits, authored, strict=True)
        ],
        closes=list(dict.fromkeys(closes))[:_MOST_ISSUES],
    )
