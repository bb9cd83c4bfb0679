"""Template filters. They are built in, so templates need no `load`."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince

from curation.models import Attempt, Job, Run, Sample, User
from curation.services import listings, workers
from curation.services.funnel import JUDGED_BY_TESTS
from curation.services.review import rubric, spot
from curation.views import logs
from harness import wording
from harness.records import LABELS, Outcome, Reason

register = template.Library()

# The funnel's stages and losses: a title, and what it means.
_WORDS = {
    "commits": ("Commits", "Every commit that was mined."),
    "candidates": ("Candidates", "Commits that change both tests and source."),
    "ran": ("Ran", "The tests ran, and gave an answer."),
    "verified": ("Verified", "Tests fail twice without the fix, and pass twice with it."),
    "clean": ("Releasable", "Verified, and the statement does not give the fix away."),
    "accepted": ("Accepted", "Clean, and accepted in review."),
    "no_test_change": ("No test change", "The commit changes no test."),
    "no_source_change": ("No source change", "The commit changes no source code."),
    "no_parent": ("No parent", "The commit before it is not in the history."),
    "too_large": ("Too large", "The change is too large to be one task."),
    "duplicate": ("Duplicate", "The same change is already a task."),
    "unsupported": ("Unsupported", "The change is of a kind that cannot be verified."),
    "environment": ("Environment failed", "The project or its dependencies could not be installed or loaded."),
    "timeout": ("Timed out", "A test run reached its time limit."),
    "patch": ("Patch did not apply", "The tests or the fix could not be applied."),
    "no_results": ("No results", "The test runner reported no results."),
    "no_fail_to_pass": ("No test fails first", "No test fails without the fix and passes with it."),
    "breaks_tests": ("Breaks tests", "A test that passes without the fix fails with it."),
    "flaky": ("Flaky", "A test changed its result between like runs."),
    "leaks": ("Leaks", "The statement gives the fix away."),
    "pending": ("To review", "Nobody has decided yet."),
    "disputed": ("Disputed", "The reviewers disagree, and a curator must adjudicate."),
    "unseen": ("Accepted unseen", "Accepted by a spot review, or in bulk."),
    "rejected": ("Rejected", "Rejected in review."),
    "other": ("Another reason", "No rating of 2 or more was given."),
    **{scale.key: (scale.title, "The worst rating that a reviewer gave.") for scale in rubric.SCALES},
    "rejected_in_review": ("Rejected in review", "A reviewer rejected the task."),
}
# Red says that the tests ran and ruled a commit out. Amber, with a dashed edge, says that they could not run.
_TONES = {
    **dict.fromkeys((reason for reason in Reason if reason.outcome is Outcome.ERROR), "trouble"),
    **dict.fromkeys((*JUDGED_BY_TESTS, "rejected_in_review"), "bad"),
    "leaks": "leak",
    "pending": "info",
    "disputed": "warn",
}

register.filter(logs.plain)
register.filter(wording.size)
register.filter(spot.percent)
register.filter("ratings", rubric.describe)


@register.filter
def language(name: str) -> str:
    return name.capitalize().replace("script", "Script")


@register.filter
def toolchain(name: str) -> str:
    return "Node.js" if name == "javascript" else language(name)


@register.filter
def heading(key: str) -> str:
    return _WORDS.get(key, (key, ""))[0]


@register.filter
def meaning(key: str) -> str:
    return _WORDS[key][1] if key in _WORDS else LABELS.get(key, key)


@register.filter
def tone(key: str) -> str:
    return _TONES.get(key, "")


@register.filter
def tally(run: Run) -> str:
    counts = Counter(result.status for result in run.record.results.values())
    return ", ".join(f"{count:,} {status}" for status, count in counts.most_common()) or "No results"


@register.filter
def run_time(job: Job) -> float:
    return (job.finished_at - job.started_at).total_seconds() if job.finished_at and job.started_at else 0


@register.filter
def number(value: int) -> str:
    return f"{value:,}"


@register.filter
def share(value: float) -> str:
    return f"{value:.1%}"


@register.filter
def points(difference: float) -> str:
    return f"{100 * difference:+.1f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def dollars(amount: float) -> str:
    return f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


@register.filter
def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


@register.filter
def title_line(statement: str) -> str:
    return re.sub(r"^#+ +", "", first_line(statement))


@register.filter
def gist(message: str) -> str:
    """The line of a failure that says what went wrong: pytest marks it with an E, and Rust has it below the place."""
    marked = re.search(r"(?:^E +|panicked at \S+:\n)(\S.*)", message, re.MULTILINE)
    return marked[1] if marked else first_line(message)


@register.filter
def why_waiting(job: Job) -> str:
    return workers.why_waiting(job)


@register.filter
def roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


@register.filter
def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60)} s"


@register.filter
def ago(moment: datetime) -> str:
    words = "just now" if (timezone.now() - moment).total_seconds() < 60 else f"{timesince(moment, depth=1)} ago"
    exact = f"{moment:%Y-%m-%d %H:%M} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)


@register.filter
def quotable(text: str) -> str:
    """Text that can go into a URL, which surrogates cannot."""
    return re.sub("[\ud800-\udfff]", "?", text)


@register.filter
def words(key: str) -> str:
    return key.replace("_", " ").capitalize()


@register.filter
def exact(text: str) -> str:
    """Escaped so that the page has as many characters: a browser drops the CR of a bare CRLF."""
    return SafeString(escape(text).replace("\r", "&#13;"))


@register.filter
def largest(bars: Iterable[Any]) -> int:
    """The full length of a chart's bars."""
    ends = (max(bar.target, bar.accepted + bar.in_review) if hasattr(bar, "target") else bar.count for bar in bars)
    return max(1, *ends, 0)


@register.simple_tag
def job_text(text: str, job: Job, reader: User) -> str:
    return listings.job_text(text, job, reader)


@register.simple_tag
def attempt_text(attempt: Attempt, reader: User) -> str:
    return listings.text_for(reader, logs.plain(attempt.detail), attempt.repository)


@register.simple_tag
def sample_text(sample: Sample, reader: User) -> str:
    return listings.text_for(reader, logs.plain(sample.detail), sample.task.repository)
