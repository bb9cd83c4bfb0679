"""Finding repositories, a request at a time, so that the search can stop anywhere and go on later."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Any

from harness.github.client import Client, GitHubError, understood
from harness.github.filters import Search

CAP = 1000
"""GitHub gives no more results for one query."""
PAGE = 100
_FIRST_DAY = date(2007, 10, 1)
_INCOMPLETE_TRIES = 3
_INCOMPLETE_SPLITS = 3


@dataclass(frozen=True)
class Window:
    """What is left of one query: creation times in seconds, both included; or of the names, from `page` on."""

    start: int = 0
    end: int = 0
    page: int = 1
    splits: int = 0
    """How often it was halved because GitHub's search timed out."""

    @property
    def created(self) -> str:
        moments = (datetime.fromtimestamp(each, UTC).isoformat() for each in (self.start, self.end))
        return "..".join(moments) if self.end else ""

    def halves(self, splits: int) -> list["Window"]:
        middle = (self.start + self.end) // 2
        return [Window(middle + 1, self.end, 1, splits), Window(self.start, middle, 1, splits)]


@dataclass(frozen=True)
class Step:
    found: list[dict[str, Any]]
    left: list[Window]
    total: int = 0
    """The matches of this step's query."""
    warning: str = ""


def beginning(search: Search) -> list[Window]:
    """One query keeps GitHub's order. Only a search that may pass the cap is split by dates."""
    if search.names or 0 < search.limit <= CAP:
        return [Window()]
    today = datetime.now(UTC).date()
    first = min(max(search.created_after or _FIRST_DAY, _FIRST_DAY), date(2900, 1, 1))
    last = min(search.created_before or today, today)
    start, end = datetime.combine(first, time.min, UTC), datetime.combine(last, time(23, 59, 59), UTC)
    return [Window(int(start.timestamp()), int(end.timestamp()))] if start < end else []


def steps(client: Client, search: Search, left: list[Window]) -> Iterator[Step]:
    """A repository can come twice, since the results move while they are paged."""
    while left:
        with understood():
            step = _named(client, search, left[0]) if search.names else _searched(client, search, left[0])
        left = step.left + left[1:]
        yield replace(step, left=left)


def _named(client: Client, search: Search, window: Window) -> Step:
    name, total = search.names[window.page - 1], len(search.names)
    left = [replace(window, page=window.page + 1)] if window.page < total else []
    try:
        return Step([describe(client, name)], left, total)
    except GitHubError as error:
        if error.status not in (403, 404, 410, 451):
            raise
        return Step([], left, total, f"{name}: {error}")


def _searched(client: Client, search: Search, window: Window) -> Step:
    query = search.query(window.created)
    can_split = window.page == 1 and window.start < window.end
    found: dict[int, dict[str, Any]] = {}
    for _ in range(_INCOMPLETE_TRIES):
        headers, body = client.get(
            "/search/repositories", q=query, sort=search.sort, order="desc", per_page=PAGE, page=window.page
        )
        total, is_incomplete = int(body["total_count"]), body.get("incomplete_results")
        if total > CAP and can_split:
            return Step([], window.halves(window.splits), total)
        found |= {item["id"]: record_of(item) for item in body["items"]}
        if not is_incomplete:
            break
    if is_incomplete and can_split and window.splits < _INCOMPLETE_SPLITS:
        return Step(list(found.values()), window.halves(window.splits + 1), total)
    warning = ""
    if is_incomplete:
        warning = f"GitHub's search timed out on `{query}`, so some matches may be missing. Narrow the filters."
    elif window.end and total > CAP:
        warning = f"GitHub gives only {CAP:,} of the {total:,} matches of `{query}`. Narrow the filters."
    # A page can be short, or even empty, and not be the last.
    has_more = window.page * PAGE < min(total, CAP) or (bool(found) and 'rel="next"' in headers.get("link", ""))
    return Step(list(found.values()), [replace(window, page=window.page + 1)] if has_more else [], total, warning)


def describe(client: Client, name: str) -> dict[str, Any]:
    """Follows a repository that was renamed."""
    with understood():
        return record_of(client.get(f"/repos/{name}")[1])


def record_of(item: Mapping[str, Any]) -> dict[str, Any]:
    """A line of FeatureBench's repositories.jsonl, but for its run's id."""
    licence, private = item.get("license") or {}, bool(item.get("private"))
    visibility = item.get("visibility") or ("private" if private else "public")
    record = {
        "github_id": int(item["id"]),
        "node_id": item.get("node_id") or "",
        "full_name": item["full_name"],
        "name": item["name"],
        "owner": item["full_name"].partition("/")[0],
        "clone_url": item["clone_url"],
        "html_url": item["html_url"],
        "api_url": item["url"],
        "default_branch": item["default_branch"],
        "language": item.get("language") or "Unknown",
        "description": item.get("description"),
        "license": licence.get("spdx_id") or licence.get("key"),
        "topics": list(item.get("topics") or ()),
        "stars": int(item["stargazers_count"]),
        "forks": int(item["forks_count"]),
        "open_issues": int(item["open_issues_count"]),
        "size_kb": int(item["size"]),
        "visibility": visibility,
        "archived": bool(item.get("archived")),
        "fork": bool(item.get("fork")),
        "private": private or visibility != "public",
        "created_at": item["created_at"],
        "updated_at": item["updated_at"],
        "pushed_at": item.get("pushed_at"),
        "discovered_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
    }
    return {key: value for key, value in record.items() if value is not None}
