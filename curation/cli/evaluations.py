import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption, checked
from curation.cli.output import emit, note, say, shorten
from curation.cli.users import AsOption, acting_user
from harness.wording import count

if TYPE_CHECKING:
    from curation.models import Evaluation
    from curation.services.evaluations.figures import Figures, Paired, Result

results = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Show and compare named runs.")

Names = Annotated[list[str], typer.Argument(metavar="NAME...", help="Names of runs.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV, and nothing else, on stdout.")]


@results.command("list")
def list_(json: JsonOption = False) -> None:
    """List the runs, newest first."""
    _start()
    from curation.services.evaluations import reports, runs
    from curation.services.evaluations.figures import Result

    if not (found := list(runs.runs())):
        note("There are no runs. Start one with `patchmill score FILE --run NAME`, or `patchmill solve --run NAME`.")
    for result in map(Result.of, found):
        if json:
            emit(reports.result_json(result))
        else:
            say((result.run.name, "bold"), (f"  {_about(result.run)}", "dim"), f"\n  {result.overall.summary}")


@results.command()
def show(names: Names, csv: CsvOption = False, json: JsonOption = False) -> None:
    """Show the figures of runs, and the paired difference between each two."""
    _one_format(csv, json)
    _start()
    from curation.services.evaluations import reports, runs

    found = reports.compare(list(map(runs.find_run, names)))
    if csv:
        sys.stdout.buffer.write(reports.figures_csv(found.results).encode())
    elif json:
        emit({"runs": list(map(reports.result_json, found.results)), "pairs": list(map(asdict, found.pairs))})
    else:
        for result in found.results:
            _show_result(result, say)
        for pair in found.pairs:
            _show_pair(pair)


@results.command()
def attempts(
    names: Names,
    verdict: Annotated[str | None, typer.Option(metavar="VERDICT", help="Only those with this verdict.")] = None,
    task: Annotated[str | None, typer.Option(metavar="ID", help="Only those at this task.")] = None,
    csv: CsvOption = False,
    json: JsonOption = False,
) -> None:
    """List the attempts of runs. A JSON line also has the patch, and the tests that did not pass."""
    _one_format(csv, json)
    _start()
    from curation.services.evaluations import reports, runs
    from curation.services.tasks import find_task

    wanted = checked(reports.SampleFilter, verdict=verdict, task=task and find_task(task).public_id)
    found = reports.samples(list(map(runs.find_run, names)), wanted)
    if csv:
        sys.stdout.buffer.write(reports.samples_csv(found, None).encode())
        return
    for each in (found.defer(None) if json else found).iterator(chunk_size=100):
        if json:
            emit(reports.sample_json(each, None) | reports.evidence_json(each, None))
        else:
            words = f"  {each.evaluation}, attempt {each.attempt}  {shorten(each.distance or each.detail, 200)}"
            words += f" {shorten(each.remark, 200)}" * (each.ending == "failed")
            say(f"{each.verdict:<14}{each.task}", (words, "dim"))


@results.command()
def delete(run: Annotated[str, typer.Argument(metavar="NAME")], name: AsOption = None) -> None:
    """Delete a run, with its patches and verdicts."""
    user = acting_user(name)
    from curation.services.evaluations import runs

    runs.delete(runs.find_run(run), user)
    note(f"Deleted the run {run}.")


def show_run(run: "Evaluation", show: Callable[..., None]) -> None:
    from curation.services.evaluations.figures import Result

    show()
    _show_result(Result.of(run), show)


def _about(run: "Evaluation") -> str:
    who = shorten(run.model or run.agent, 80) or "no named model"
    tasks = f"release {run.release}" if run.release else "no release"
    return f"{who}; {run.get_method_display().lower()}; {tasks}; {count(run.attempts, 'attempt')} a task"


def _show_result(result: "Result", show: Callable[..., None]) -> None:
    show((result.run.name, "bold"), (f"  {_about(result.run)}", "dim"))
    for line in _lines(result.overall):
        show(f"  {line}")
    for groups in (result.languages, result.sources):
        for group in groups if len(groups) > 1 else ():
            show(f"  {group.group:<12}{group.rate or 'no valid task'} on {group.valid:,} of {group.tasks:,}")


def _lines(found: "Figures") -> list[str]:
    lines = [found.summary, *(f"pass@{k}: {rate}" for k, rate in found.pass_at.items() if k > 1)]
    if found.bug_rate:
        lines.append(f"Introduced a bug: {found.introduced_bugs:,} of {found.tested:,} that applied: {found.bug_rate}")
    if found.dollars is not None:
        lines.append(f"Cost: ${found.dollars:,.4f} for {count(found.priced, 'attempt')} with a known cost")
    if found.errors or found.waiting:
        lines.append(f"Not in the rate: {count(found.errors, 'task')} with an error, and {found.waiting:,} waiting")
    return [*lines, "Attempts: " + ", ".join(f"{number:,} {verdict}" for verdict, number in found.verdicts.items())]


def _show_pair(pair: "Paired") -> None:
    say((f"{pair.second} minus {pair.first}", "bold"))
    if not (gap := pair.difference):
        say("  No task is valid in both.")
        return
    points = f"{100 * gap.value:+.1f} points ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})"
    say(f"  {points} on the {count(pair.tasks, 'task')} valid in both")
    say(f"  Better on {pair.second_better:,} and worse on {pair.first_better:,}: p = {pair.p_value:.3g}")
    if not pair.same_method:
        say(("  Their methods differ, so this does not compare the models.", "yellow"))


def _one_format(csv: bool, json: bool) -> None:
    if csv and json:
        raise typer.BadParameter("give only one of --csv and --json")


def _start() -> None:
    from curation.startup import start

    start()
