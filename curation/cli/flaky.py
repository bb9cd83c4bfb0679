"""`patchmill flaky`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption, Sandbox, SandboxOption, TimeoutOption, checked
from curation.cli.output import emit, note, progress_display, say, shorten
from curation.cli.users import AsOption, acting_user
from harness.errors import PatchmillError
from harness.wording import count

if TYPE_CHECKING:
    from curation.models import Commit, FlakyTest, Repository
    from curation.services.flaky.quarantine import Affected
    from curation.services.flaky.records import Inquiry
    from curation.services.flaky.reports import Summary

flaky = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Report, investigate and quarantine flaky tests.")

Where = Annotated[str, typer.Argument(metavar="REPO|ID", help="A mined repository, by name or place, or a task.")]
Test = Annotated[str, typer.Argument(metavar="TEST", help="The test's whole id.")]
CommitOption = Annotated[str | None, typer.Option(metavar="SHA", help="One of the repository's commits.")]


class Side(StrEnum):
    BEFORE = "before"
    AFTER = "after"


class Factor(StrEnum):
    ALONE = "alone"
    ORDER = "order"
    HASH_SEED = "hash_seed"
    TIME_ZONE = "time_zone"
    CLOCK = "clock"


@flaky.command()
def report(where: Where, commit: CommitOption = None, json: JsonOption = False) -> None:
    """List the flaky tests of a repository, a task or a commit."""
    repository, place = _found(where, commit)
    from curation.services.flaky import reports

    rows = reports.summaries(repository, list(reports.tests_of(repository, place)))
    for row in rows:
        if json:
            _emit(row)
        else:
            _summarise(row)
    if not rows:
        note("No flaky test is known.")


@flaky.command()
def show(where: Where, test: Test, json: JsonOption = False) -> None:
    """Show a test's history, what it costs, and its latest investigation."""
    found = _known(where, test)
    from curation.services.flaky import records, reports

    detail = records.detail(found)
    if json:
        return _emit(detail)
    _summarise(detail)
    for title, places in (("costs", detail.costs), ("is fail_to_pass in", detail.fail_to_pass_in)):
        for place in places:
            say(f"  {title} {place.task or place.commit[:10]}  {shorten(place.subject, 60)}")
    for each in detail.history:
        runs = ", ".join(f"{run.side} {run.status}" for run in each.runs)
        say(
            f"  {each.at:%Y-%m-%d}  {each.place.commit[:10] if each.place else '':<10}  {runs}",
            "  flipped" * each.flipped,
        )
    if latest := reports.investigations(found).first():
        _explain(records.inquiry(latest))
    return None


@flaky.command()
def investigate(
    where: Where,
    test: Test,
    commit: CommitOption = None,
    side: Annotated[Side | None, typer.Option(help="Of the fix.  [default: where it flipped]")] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help="Under each condition.  [default: 10]")] = None,
    seconds: Annotated[float | None, typer.Option(metavar="N", help="For all the reruns.  [default: 600]")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Seeds count up from this.  [default: 1]")] = None,
    condition: Annotated[list[Factor] | None, typer.Option(help="Try only this. Can be repeated.")] = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Rerun a test under changed conditions, and name the likely cause."""
    from curation.services.options import InvestigateOptions

    given = {"side": side and side.value, "runs": runs, "seconds": seconds, "seed": seed, "timeout": timeout}
    conditions = [each.value for each in condition or ()]
    options = checked(InvestigateOptions, test=test, conditions=conditions, sandbox=sandbox.value, **given)
    repository, place = _found(where, commit)
    from curation.jobs.foreground import investigate_here
    from curation.services.flaky import investigating, records

    options = options.model_copy(update={"commit": place.sha if place else ""})
    options = investigating.settle(repository, options, acting_user(name))
    with progress_display() as progress:
        found = records.inquiry(investigate_here(repository, options, progress))
    (_emit if json else _explain)(found)


@flaky.command()
def quarantine(
    where: Where,
    test: Test,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For the audit trail.")] = "",
    sandbox: SandboxOption = Sandbox.AUTO,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Leave a test out of the repository's tasks, and verify them again. A fail_to_pass test is never left out."""
    found = _known(where, test)
    from curation.services.flaky.quarantine import impose

    _verify_again(found, "Quarantined.", impose(found, reason, acting_user(name)), sandbox, json)


@flaky.command()
def lift(
    where: Where, test: Test, sandbox: SandboxOption = Sandbox.AUTO, name: AsOption = None, json: JsonOption = False
) -> None:
    """End a test's quarantine, and verify the affected tasks again."""
    found = _known(where, test)
    from curation.services.flaky import quarantine as service

    _verify_again(found, "Quarantine lifted.", service.lift(found, acting_user(name)), sandbox, json)


def _verify_again(test: "FlakyTest", done: str, affected: "Affected", sandbox: Sandbox, json: bool) -> None:
    from curation.cli.results import show_results
    from curation.jobs.foreground import mine_here, verify_here

    note(f"{done} {affected}")
    chosen = {"sandbox": sandbox.value}
    with progress_display() as progress:
        if affected.mining:
            show_results(mine_here(test.repository, affected.mining.model_copy(update=chosen), progress), json=json)
        if affected.verifying:
            show_results(verify_here(affected.verifying.model_copy(update=chosen), {}, progress), json=json)


def _found(where: str, commit: str | None) -> "tuple[Repository, Commit | None]":
    """Starts Django, and brings the whole history up to date."""
    from curation.startup import start

    start()
    from curation.services.flaky import history, lookup

    repository, task = lookup.find_repository(where)
    history.catch_up(repository, None)
    name = commit or task
    return repository, lookup.find_commit(repository, name) if name else None


def _known(where: str, test: str) -> "FlakyTest":
    repository, _ = _found(where, None)
    from curation.services.flaky import history

    if found := history.find(repository, test):
        return found
    raise PatchmillError(
        f"{test!r} has not flipped in {repository}, nor been investigated. `patchmill flaky report` lists the ids."
    )


def _emit(record: object) -> None:
    from harness.serialise import dump

    emit(dump(record))


def _summarise(row: "Summary") -> None:
    say((row.test, "bold"), ("  quarantined" * row.quarantined, "yellow"))
    say(
        f"  flipped in {row.flips:,} of {count(row.pairs, 'pair')} of like runs; ",
        f"costs {count(row.lost_commits, 'commit')} and {count(row.lost_tasks, 'task')}",
        f"; likely cause: {row.cause_title.lower()}" if row.cause else "",
    )


def _explain(found: "Inquiry") -> None:
    say(f"At {found.commit[:10]}, {found.side} the fix:")
    for each in found.conditions:
        counts = f"{each.passed} passed, {each.failed} failed" + f", {each.no_result} no result" * bool(each.no_result)
        say(
            f"  {each.title:<18}{counts if each.available else 'not available':<24}  ", (shorten(each.note, 200), "dim")
        )
    say("Likely cause: ", (found.cause_title, "bold"))
    for line in found.evidence:
        say(f"  {line}")
