"""Reading a repository's merged pull requests and their issues. Each page is stored, so none is asked for twice."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TypedDict

from curation.exclusion import writing
from curation.models import Repository
from curation.models.github import GitHubLink, PullRequest
from curation.services import hosting
from curation.services.statements import LONGEST_STATEMENT
from harness.github import issues
from harness.github.client import Client, GitHubError
from harness.github.pulls import Page, Pull, merged_pulls
from harness.github.search import describe
from harness.records import printable
from harness.wording import count

Report = Callable[[str], None]


class _Span(TypedDict):
    """Update times between which every pull request was read, and the cursor that goes on below; None at the end."""

    top: float
    bottom: float
    after: str | None


def sync(
    client: Client, repository: Repository, name: str | None, last: int | None, since: datetime | None, report: Report
) -> GitHubLink:
    """Reads what was updated since the last time, and older ones until the `last`, or those `since`, are known."""
    link = hosting.link(repository, describe(client, hosting.name_of(repository, name)))
    older: list[_Span] = link.spans
    span: _Span | None = None
    is_resumed = bool(older)
    while span is None or (span["after"] and span["bottom"] >= _horizon(link, last, since)):
        report(f"Reading the pull requests of {link.name}: {link.pulls.count():,} known")
        try:
            page = merged_pulls(client, link.name, span["after"] if span else None)
        except GitHubError as error:
            if "cursor" not in str(error) or not is_resumed:
                raise
            # GitHub does not promise that a stored cursor stays valid.
            span, older, is_resumed = None, [], False
            continue
        span = _extended(span, page)
        while older and span["bottom"] < older[0]["top"]:
            met, *older = older
            if met["bottom"] < span["bottom"]:
                span = {"top": span["top"], "bottom": met["bottom"], "after": met["after"]}
        with writing():
            for pull in page.pulls:
                _store(link, pull)
            link.spans = [span, *older]
            link.save(update_fields=["spans"])
    return link


def _extended(span: _Span | None, page: Page) -> _Span:
    times = [pull.updated.timestamp() for pull in page.pulls]
    unbounded = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
    return {
        "top": max([span["top"] if span else 0, *times]),
        "bottom": min([span["bottom"] if span else unbounded, *times]) if page.after else 0,
        "after": page.after,
    }


def _horizon(link: GitHubLink, last: int | None, since: datetime | None) -> float:
    """Merging updates a pull request, so none that was last updated before this time can be among the wanted."""
    nth = link.pulls.order_by("-merged_at").values_list("merged_at", flat=True)[last - 1 : last] if last else ()
    return max((moment.timestamp() for moment in (*nth, since) if moment), default=0)


def _store(link: GitHubLink, pull: Pull) -> None:
    closes = [list(reference) for reference in pull.closes]
    link.pulls.filter(number=pull.number).exclude(closes=closes).update(issues=None)
    fields = {
        "title": pull.title,
        "merge_commit": pull.merge_commit,
        "began_at": pull.began,
        "merged_at": pull.merged,
        "written": pull.commits,
        "closes": closes,
    }
    link.pulls.update_or_create(number=pull.number, defaults=fields)


def read_issues(client: Client, link: GitHubLink, pulls: Sequence[PullRequest], report: Report, *, retry: bool) -> None:
    """Once for each pull request, since the past does not change. `retry` asks again where there was a warning."""
    unread = [pull for pull in pulls if pull.issues is None or (retry and pull.warnings)]
    for start in range(0, len(unread), issues.BATCH):
        report(f"Reading the issues of {count(len(unread) - start, 'pull request')}")
        batch = unread[start : start + issues.BATCH]
        found = issues.fetch_issues(client, list(dict.fromkeys(tuple(each) for pull in batch for each in pull.closes)))
        for pull in batch:
            closes = [(name, number) for name, number in pull.closes if (name, number) in found]
            labelled = {f"{'' if each[0] == link.name.lower() else each[0]}#{each[1]}": found[each] for each in closes}
            account = issues.account_of(labelled, pull.began_at, private=link.private, merged=pull.merged_at)
            pull.issues = [each for each in closes if found[each]]
            pull.statement = printable(account.statement)[:LONGEST_STATEMENT].strip()
            pull.notes, pull.warnings = account.notes, account.warnings
            if len(account.statement) > LONGEST_STATEMENT:
                pull.warnings.append(f"The statement is cut at {LONGEST_STATEMENT:,} characters.")
        PullRequest.objects.bulk_update(batch, ["issues", "statement", "notes", "warnings"])
