"""The sections of a dataset card that describe a release."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from harness.wording import count

UNKNOWN = "not known"
COVERAGE = {
    "person": "Seen by a person",
    "spot": "Accepted unseen, by a spot review of its batch",
    "bulk": "Accepted unseen, in bulk",
    "none": "Not reviewed",
}
_METHODS = {
    "history": "a commit that changed both source and tests",
    "pull_request": "a merged pull request",
    "injection": "a bug put into working code; the fix takes it out",
    "feature_removal": "a feature cut out of working code; the fix puts it back",
}


@dataclass(frozen=True)
class Count:
    name: str
    tasks: int
    about: str = ""
    """A language's source, or a repository's or dataset's licence."""


@dataclass(frozen=True)
class Summary:
    """The figures of a card."""

    languages: tuple[Count, ...] = ()
    origins: tuple[Count, ...] = ()
    repositories: tuple[Count, ...] = ()
    datasets: tuple[Count, ...] = ()
    coverage: dict[str, int] = field(default_factory=dict)
    """By the keys of COVERAGE."""
    audit: dict[str, int] = field(default_factory=dict)
    """How many are `strong`, `weak`, `fair` and `unfair`."""
    leaking: int = 0
    exit_code_only: int = 0
    earliest: date | None = None
    latest: date | None = None
    undated: int = 0
    rules: tuple[str, ...] = ()
    """How the tasks were chosen, in sentences."""
    shortfall: tuple[str, ...] = ()
    """What the sourcing plan wanted and did not get."""

    @property
    def tasks(self) -> int:
        return sum(self.coverage.values())

    @property
    def repository_count(self) -> int:
        """One whose licence changed is counted twice in `repositories`."""
        return len({each.name for each in self.repositories})


def counts(found: Counter[tuple[str, str]]) -> tuple[Count, ...]:
    """The most first, then by name."""
    ordered = sorted(found.items(), key=lambda each: (-each[1], each[0]))
    return tuple(Count(name, tasks, about) for (name, about), tasks in ordered)


def sections(name: str, cut_on: date, digest: str, summary: Summary) -> str:
    """Markdown, with no title."""
    repositories = f"{summary.repository_count:,} {'repository' if summary.repository_count == 1 else 'repositories'}"
    blocks = [
        "## This release",
        f"`{name}` was cut on {cut_on}, with {count(summary.tasks, 'task')} of {repositories}. {_dates(summary)}",
        f"`manifest.json` has hashes of each task's code, statement, test lists and environment. The hash of the "
        f"whole is `{digest}`. `patchmill release check FOLDER` checks a copy.",
        _table(("language", "source"), (((literal(c.name), literal(c.about)), c.tasks) for c in summary.languages)),
        *_method(summary),
        *_review(summary),
        *_licences(summary),
    ]
    return "\n\n".join(blocks) + "\n"


def _dates(summary: Summary) -> str:
    if summary.earliest is None:
        return "No task has a date."
    undated = f" Tasks with no date: {summary.undated:,}." if summary.undated else ""
    return (
        f"The tasks date from {summary.earliest} to {summary.latest}; "
        f"a synthetic one has the date of the commit that it was made from.{undated}"
    )


def _method(summary: Summary) -> Iterable[str]:
    yield "## Method"
    yield (
        "Each task's tests ran twice without its fix and twice with it, in fresh workspaces with no network. "
        "Its `fail_to_pass` tests failed both times before, all its listed tests passed both times after, "
        "and no test changed its result between like runs."
    )
    imported = {each.name for each in summary.datasets}
    made = dict.fromkeys(imported, "a row of that dataset, verified again; the test lists are ours")
    rows = (((literal(c.name), (_METHODS | made).get(c.name, "")), c.tasks) for c in summary.origins)
    yield _table(("origin", "made from"), rows)
    yield "How the tasks were chosen:"
    yield "\n".join(f"- {literal(rule)}" for rule in summary.rules)
    if summary.shortfall:
        yield "The sourcing plan was not met:"
        yield "\n".join(f"- {literal(gap)}" for gap in summary.shortfall)


def _review(summary: Summary) -> Iterable[str]:
    yield "## Review coverage"
    yield _table(("review",), (((words,), summary.coverage.get(key, 0)) for key, words in COVERAGE.items()))
    strong, weak, fair, unfair = (summary.audit.get(key, 0) for key in ("strong", "weak", "fair", "unfair"))
    checks = {
        "No wrong patch that the audit tried passes the tests": strong,
        "A wrong patch passes the tests": weak,
        "Test strength is not known": summary.tasks - strong - weak,
        "The audit found nothing that the tests need and the statement omits": fair,
        "The tests need what the statement omits": unfair,
        "Fairness is not known": summary.tasks - fair - unfair,
        "The statement gives the fix away": summary.leaking,
        "Judged by an exit code alone": summary.exit_code_only,
    }
    yield _table(("automatic checks",), (((words,), tasks) for words, tasks in checks.items()))


def _licences(summary: Summary) -> Iterable[str]:
    def rows(counted: Sequence[Count]) -> Iterable[tuple[tuple[str, str], int]]:
        return (((literal(c.name), literal(c.about) or UNKNOWN), c.tasks) for c in counted)

    yield "## Licences"
    yield "Code and text stay under the licence of their repository, which is given as of each task's commit."
    yield _table(("repository", "licence"), rows(summary.repositories))
    if summary.datasets:
        yield "Some tasks were first published in these datasets, whose makers have the credit for finding them."
        yield _table(("dataset", "its terms"), rows(summary.datasets))


def _table(heads: Sequence[str], rows: Iterable[tuple[Sequence[str], int]]) -> str:
    lines = [(*heads, "tasks"), (*["---"] * len(heads), "---:"), *((*cells, f"{tasks:,}") for cells, tasks in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def literal(text: str) -> str:
    """Names come from repositories and datasets, and must not become links, tags or cells."""
    return re.sub(r"[\\`*_\[\]<>|&~$]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))
