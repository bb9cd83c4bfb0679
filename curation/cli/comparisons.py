"""Shows where a dataset's test lists differ from ours."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from curation.cli.output import shorten
from harness.verify.comparison import WORDS, Cause

_MOST_A_CAUSE = 3


def describe(comparison: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Lines, each with its style."""
    tallies = {name: comparison[name] for name in ("fail_to_pass", "pass_to_pass")}
    if not any(tally["theirs"] for tally in tallies.values()):
        yield "its row lists no tests to compare", "dim"
        return
    agreed = (f"{tally['agreed']} of {tally['theirs']} {name.replace('_', ' ')}" for name, tally in tallies.items())
    yield f"of the row's tests, {' and '.join(agreed)} agree", "dim"

    def kind(line: Mapping[str, Any]) -> tuple[str, str]:
        return (f"their {line['their_list']}" if line["their_list"] else "only our fail_to_pass", line["cause"])

    for (whose, cause), group in groupby(sorted(comparison["lines"], key=kind), kind):
        lines = list(group)
        yield f"{whose.replace('_', ' ')}: {len(lines)} {WORDS[Cause(cause)]}", "yellow"
        for line in lines[:_MOST_A_CAUSE]:
            name = line["ours"][0] if line["theirs"] is None else line["theirs"]
            yield f"  {shorten(name, 120)}  {shorten(line['why'], 200)}", "dim"
        if len(lines) > _MOST_A_CAUSE:
            yield f"  and {len(lines) - _MOST_A_CAUSE} more, which --json lists", "dim"
