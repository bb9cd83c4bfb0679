"""Issues, and how they read at an earlier time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from harness.github.client import Client, understood
from harness.github.pulls import nodes
from harness.github.references import Reference, without_comments
from harness.wording import count

BATCH = 25
_SAME_MOMENT = timedelta(seconds=2)
_FRAGMENT = """
fragment Told on Issue {
  title body state createdAt lastEditedAt
  comments { totalCount }
  userContentEdits(first: 100) { nodes { editedAt deletedAt diff } }
  timelineItems(itemTypes: [RENAMED_TITLE_EVENT], first: 100) {
    nodes { ... on RenamedTitleEvent { createdAt previousTitle } }
  }
}
"""


@dataclass(frozen=True)
class Issue:
    title: str
    body: str
    created: datetime
    edited: datetime | None = None
    versions: tuple[tuple[datetime, str | None], ...] = ()
    """Each text of the body from its time on, oldest first. None if it was deleted from the history."""
    old_titles: tuple[tuple[datetime, str], ...] = ()
    """Each title until its time, oldest first."""
    comments: int = 0
    is_open: bool = False
    is_private: bool = False


@dataclass(frozen=True)
class Account:
    statement: str
    notes: list[str]
    """What was left out."""
    warnings: list[str]
    """Why the statement may know of the fix, or not be all that was known."""


def query_for(size: int) -> str:
    variables = ", ".join(f"$owner{n}: String!, $name{n}: String!, $number{n}: Int!" for n in range(size))
    fields = "\n".join(
        f"issue{n}: repository(owner: $owner{n}, name: $name{n}) "
        f"{{ isPrivate issueOrPullRequest(number: $number{n}) {{ __typename ...Told }} }}"
        for n in range(size)
    )
    return f"query Issues({variables}) {{\n{fields}\n}}{_FRAGMENT}"


def fetch_issues(client: Client, references: Sequence[Reference]) -> dict[Reference, Issue | None]:
    """None for one that is gone, or hidden from the token. A number that is a pull request's is left out."""
    found: dict[Reference, Issue | None] = {}
    for start in range(0, len(references), BATCH):
        batch, variables = references[start : start + BATCH], dict[str, object]()
        for n, (repository, number) in enumerate(batch):
            owner, _, name = repository.partition("/")
            variables |= {f"owner{n}": owner, f"name{n}": name, f"number{n}": number}
        with understood():
            data = client.graphql(query_for(len(batch)), variables)
            for n, reference in enumerate(batch):
                home = data[f"issue{n}"] or {}
                if not (node := home.get("issueOrPullRequest")):
                    found[reference] = None
                elif node["__typename"] == "Issue":
                    found[reference] = _issue(node, home["isPrivate"])
    return found


def _issue(node: dict[str, Any], is_private: bool) -> Issue:
    moment = datetime.fromisoformat
    # Despite its name, `diff` is the whole text. The newest comes first, which decides between edits of one second.
    edits = reversed(nodes(node["userContentEdits"]))
    versions = [(moment(each["editedAt"]), None if each["deletedAt"] else each["diff"] or "") for each in edits]
    titles = [(moment(each["createdAt"]), each["previousTitle"]) for each in nodes(node["timelineItems"])]
    return Issue(
        title=node["title"],
        body=node["body"] or "",
        created=moment(node["createdAt"]),
        edited=moment(node["lastEditedAt"]) if node["lastEditedAt"] else None,
        versions=tuple(sorted(versions, key=lambda version: version[0])),
        old_titles=tuple(sorted(titles, key=lambda title: title[0])),
        comments=node["comments"]["totalCount"],
        is_open=node["state"] == "OPEN",
        is_private=is_private,
    )


def account_of(
    issues: Mapping[str, Issue | None], began: datetime, *, private: bool, merged: datetime | None = None
) -> Account:
    """The issues, by their labels, as they read when the fix `began`. `private` is true of the fixed repository."""
    parts, notes, warnings = [], [], []
    for label, issue in issues.items():
        if issue is None:
            warnings.append(f"Issue {label} is left out: it is gone, or the token may not read it.")
            continue
        if issue.is_private and not private:
            warnings.append(f"Issue {label} is left out: it is private, and this repository is not.")
            continue
        if merged and issue.created > merged:
            warnings.append(f"Issue {label} is left out: it was opened after the merge.")
            continue
        moment = max(began, issue.created + _SAME_MOMENT)
        title = next((title for until, title in issue.old_titles if until > moment), issue.title)
        body = _body_at(issue, moment)
        parts.append(f"{title.strip()}\n\n{without_comments(body or '')}".strip())
        if issue.created > began:
            warnings.append(f"Issue {label} was opened after the fix began, so its author may have known the fix.")
        if body is None:
            warnings.append(
                f"Issue {label} was edited after the fix began and its earlier text is lost: only its title is used."
            )
        if issue.is_open:
            warnings.append(f"Issue {label} is open, so the fix may not settle all of it.")
        left_out = {
            "a later title": title != issue.title,
            "later edits": body not in (None, issue.body),
            count(issue.comments, "comment"): issue.comments,
        }
        if any(left_out.values()):
            notes.append(f"Left out of issue {label}: {', '.join(words for words, so in left_out.items() if so)}.")
    return Account("\n\n".join(parts), notes, warnings)


def _body_at(issue: Issue, moment: datetime) -> str | None:
    if issue.edited is None or issue.edited <= moment:
        return issue.body
    return next((text for since, text in reversed(issue.versions) if since <= moment and text is not None), None)
