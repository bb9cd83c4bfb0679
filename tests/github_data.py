"""What the stand-in GitHub holds, in the shapes of GitHub's REST and GraphQL descriptions."""

import re
import subprocess
from datetime import UTC, datetime

from tests.graphql import QueryError

LONG_AGO = "2015-01-01T00:00:00Z"


def connection(nodes, first, after=None, key=None):
    """Its cursors hold the sort key, not a position, as GitHub's do. `nodes` descend by `key`."""
    if not 1 <= first <= 100:
        raise QueryError("EXCESSIVE_PAGINATION", f"Requesting {first} records exceeds the `first` limit of 100.")
    if after and not after[0].isdigit():
        raise QueryError("INVALID_CURSOR_ARGUMENTS", f"`{after}` does not appear to be a valid cursor.")
    rest = [node for node in nodes if after is None or key(node) < after]
    cursor = key(rest[:first][-1]) if key and rest else None
    info = {"hasNextPage": len(rest) > first, "endCursor": cursor}
    return {"totalCount": len(nodes), "nodes": rest[:first], "pageInfo": info}


class Hosted:
    def __init__(self, server, name, path=None, **fields):
        self.server, self.name, self.path, self.numbered = server, name, path, {}
        private, number = fields.get("private", False), len(server.repositories) + 1
        self.rest = {
            "id": number,
            "node_id": f"R_{number}",
            "name": name.partition("/")[2],
            "full_name": name,
            "owner": {"login": name.partition("/")[0]},
            "private": private,
            "visibility": "private" if private else "public",
            "html_url": f"{server.web}/{name}",
            "clone_url": f"{server.web}/{name}.git",
            "url": f"{server.api}/repos/{name}",
            "description": None,
            "license": None,
            "language": "Python",
            "topics": [],
            "default_branch": "main",
            "fork": False,
            "archived": False,
            "stargazers_count": 500,
            "forks_count": 4,
            "open_issues_count": 2,
            "size": 90,
            **dict.fromkeys(("created_at", "updated_at", "pushed_at"), LONG_AGO),
        } | fields

    def issue(self, number, title, body, created=LONG_AGO, edits=(), renames=(), comments=0, state="CLOSED"):
        """`title` and `body` are the first; edits and renames are (time, text). A body of None was deleted."""
        versions = [(created, body), *edits] if edits else []
        history = [{"editedAt": at, "deletedAt": at if text is None else None, "diff": text} for at, text in versions]
        titles = [title, *(text for _, text in renames)]
        events = [
            {"__typename": "RenamedTitleEvent", "createdAt": at, "previousTitle": before}
            for (at, _), before in zip(renames, titles, strict=False)
        ]
        self.numbered[number] = {
            "__typename": "Issue",
            "number": number,
            "repository": {"nameWithOwner": self.name},
            "title": titles[-1],
            "body": edits[-1][1] if edits else body,
            "state": state,
            "createdAt": created,
            "lastEditedAt": edits[-1][0] if edits else None,
            "comments": {"totalCount": comments},
            "userContentEdits": lambda first: connection(history[::-1], first),
            "timelineItems": lambda first, **_: connection(events, first),
        }

    def pull(self, number, merge, commits=(), title="A change", body="", links=(), merged=None):
        """`commits` are those of its branch, and `links` the issues that GitHub itself connects with it."""
        landed = self._commit(merge) if self.path and merge else None
        merged = merged or landed["committedDate"]
        written = [{"commit": self._commit(each)} for each in commits or ([merge] if landed else [])]
        self.numbered[number] = {
            "__typename": "PullRequest",
            "number": number,
            "title": title,
            "body": body,
            **dict.fromkeys(("createdAt", "updatedAt", "mergedAt"), merged),
            "mergeCommit": landed,
            "commits": lambda first: connection(written, first),
            "closingIssuesReferences": lambda first: connection([self.numbered[each] for each in links], first),
        }
        return self.numbered[number]

    def serve_history(self, last):
        """Each of the last first-parent commits becomes a pull request, which closes an issue made of its subject."""
        for index, line in enumerate(self._git("log", "--first-parent", f"-{last}", "--format=%H %P").splitlines()):
            sha, *parents = line.split()
            commits = self._git("rev-list", "--reverse", parents[1], f"^{parents[0]}").split() if parents[1:] else [sha]
            subject, number = self._commit(commits[0])["message"].partition("\n")[0], 2 * (last - index)
            self.issue(number - 1, f"Wanted: {subject}", "It does not do this yet, and the people who use it need it.")
            self.pull(number, sha, commits, subject, f"Fixes #{number - 1}", [number - 1] * (index % 2))

    def node(self):
        def pull_requests(states, first, after, **order):
            assert (states, order) == (["MERGED"], {"orderBy": {"field": "UPDATED_AT", "direction": "DESC"}})
            pulls = [each for each in self.numbered.values() if each["__typename"] == "PullRequest"]
            return connection(sorted(pulls, key=_place, reverse=True), first, after, _place)

        def numbered(number):
            if number not in self.numbered:
                raise QueryError(
                    "NOT_FOUND", f"Could not resolve to an issue or pull request with the number {number}."
                )
            return self.numbered[number]

        return {"isPrivate": self.rest["private"], "pullRequests": pull_requests, "issueOrPullRequest": numbered}

    def matches(self, query):
        rest, wanted = self.rest, {}
        for qualifier, value in re.findall(r'(?:(\w+):)?("[^"]*"|\S+)', query):
            wanted.setdefault(qualifier, []).append(value.strip('"').lower())
        own = {"language": (rest["language"] or "").lower(), "license": (rest["license"] or {}).get("key")}
        own |= {"archived": str(rest["archived"]).lower(), "is": rest["visibility"]}
        ranged = {"stars": "stargazers_count", "created": "created_at", "pushed": "pushed_at"}
        assert set(wanted) <= {"", "topic", "fork", *own, *ranged}, query
        return (
            all(value in wanted.get(qualifier, [value]) for qualifier, value in own.items())
            and all(word in f"{self.name} {rest['description']}".lower() for word in wanted.get("", ()))
            and set(wanted.get("topic", ())) <= set(rest["topics"])
            and ("fork" in wanted or not rest["fork"])
            and all(_within(rest[key], span) for name, key in ranged.items() for span in wanted.get(name, ()))
        )

    def _commit(self, revision):
        sha, authored, committed, message = self._git("log", "-1", "--format=%H %aI %cI %B", revision).split(" ", 3)
        committed = f"{datetime.fromisoformat(committed).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        return {"oid": sha, "authoredDate": authored, "committedDate": committed, "message": message.strip()}

    def _git(self, *arguments):
        return subprocess.check_output(["git", "-C", self.path, *arguments], text=True)


def _place(pull):
    return f"{pull['updatedAt']} {pull['number']:09}"


def _within(value, span):
    low, high = span.split("..") if ".." in span else (span[2:], "") if span[0] == ">" else ("", span[2:])
    if isinstance(value, int):
        return int(low or 0) <= value <= int(high or value)
    low, high = (each.upper().removesuffix("+00:00") for each in (low, high))
    return low <= value and value[: len(high)] <= high
