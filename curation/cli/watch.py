from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import (
    JobsOption,
    JsonOption,
    RepoOption,
    Sandbox,
    SandboxOption,
    TimeoutOption,
    checked,
    repo_paths,
)
from curation.cli.output import emit, note, progress_display, say, shorten
from curation.cli.users import AsOption, acting_user

if TYPE_CHECKING:
    from curation.services.releases.schedule import RoundOptions

_COLOURS = {"holds": "green", "decayed": "red", "unknown": "yellow"}


def watch(
    every: Annotated[
        str | None, typer.Option(metavar="INTERVAL", help="Turn it on, with a round every 12h, 7d or the like.")
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Turn it off.")] = False,
    now: Annotated[bool, typer.Option("--now", help="Run a round here and now.")] = False,
    release: Annotated[str | None, typer.Option(metavar="NAME", help="Show or check only this release.")] = None,
    repo: RepoOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Show whether released tasks still hold, or have that checked."""
    if (every is not None) + off + now > 1:
        raise typer.BadParameter("give only one of --every, --off and --now")
    if not now and (repo or sandbox != Sandbox.AUTO):
        raise typer.BadParameter("--repo and --sandbox need --now. Scheduled rounds use the worker's sandbox")
    if not now and every is None and (jobs, timeout) != (None, None):
        raise typer.BadParameter("--jobs and --timeout need --every or --now")
    if release is not None and (every is not None or off):
        raise typer.BadParameter("the schedule is for all releases", param_hint="'--release'")
    user = acting_user(name)
    from curation.services.releases import schedule
    from harness.errors import PatchmillError

    options = checked(schedule.RoundOptions, release=release, jobs=jobs, timeout=timeout, sandbox=sandbox.value)
    if now:
        _run(schedule.by_hand(options), repo_paths(repo), json)
        return
    if every is not None:
        try:
            schedule.parse_interval(every)
        except PatchmillError as error:
            raise typer.BadParameter(str(error), param_hint="'--every'") from error
    if every is not None or off:
        schedule.set_schedule(every, user, options)
    _show(release, json)


def _run(options: "RoundOptions", repos: dict[str, str], json: bool) -> None:
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.releases.watching import summary

    states = Counter[str]()
    with progress_display() as progress:
        for report in run_here(Job.Kind.WATCH, None, options, repos, progress):
            states[report.state] += 1
            if json:
                emit(asdict(report))
            else:
                _line(report.state, report.id, report.detail)
    note(summary(states))


def _show(release: str | None, json: bool) -> None:
    from curation.services.releases import decay, schedule
    from curation.services.releases.documents import find_release

    planned = schedule.schedule()
    standings = decay.standings(find_release(release).name if release else None)
    found = decay.members(decay.MemberFilter(release=release)).filter(state__in=("decayed", "unknown"))
    troubled = decay.watched(found)
    if json:
        next_at = planned.next_at and planned.next_at.isoformat()
        tasks = [asdict(each) | {"checked_at": each.checked_at and each.checked_at.isoformat()} for each in troubled]
        emit(asdict(planned) | {"next_at": next_at, "releases": list(map(asdict, standings)), "tasks": tasks})
        return
    if planned.every:
        say(f"The watch runs every {planned.every}. The next round is due at {planned.next_at:%Y-%m-%d %H:%M} UTC.")
        note("Rounds are run by `patchmill serve` or `patchmill worker`, so keep one running.")
    else:
        say("The watch is off. `patchmill watch --every 7d` turns it on.")
    for each in standings:
        told = f"{each.holds:,} holding, {each.decayed:,} decayed"
        say((each.name, "bold"), f": {told}, {each.unknown:,} undecided, {each.unchecked:,} not checked")
        for task in troubled:
            if task.release == each.name:
                _line(task.state, task.id, task.detail, indent="  ")
    if not standings:
        note("There is no release to watch yet.")


def _line(state: str, task: str, detail: str, indent: str = "") -> None:
    why = "" if state == "holds" else f"  {shorten(detail, 300)}"
    say(indent, (f"{state:<9}", _COLOURS[state]), task, (why, "dim"))
