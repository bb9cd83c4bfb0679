"""`patchmill release`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from curation.cli.export import (
    KeepExitCodeOption,
    KeepLeaksOption,
    OnePerGroupOption,
    RequireFairOption,
    RequireStrongOption,
    Status,
    StatusOption,
)
from curation.cli.options import JsonOption, RepoOption, checked, repo_paths
from curation.cli.output import emit, note, progress_display, say, shorten
from harness.errors import PatchmillError
from harness.wording import count

release = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Cut, compare and check releases.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
_HINTS = {"'--name'": "'NAME'", "'--repositories'": "'--repository'", "'--languages'": "'--language'"}


class Source(StrEnum):
    REAL = "real"
    SYNTHETIC = "synthetic"


class Audit(StrEnum):
    STRONG = "strong"
    WEAK = "weak"
    FAIR = "fair"
    UNFAIR = "unfair"
    UNAUDITED = "unaudited"


@release.command()
def create(
    name: Name,
    status: StatusOption = Status.ACCEPTED,
    keep_leaks: KeepLeaksOption = False,
    keep_exit_code: KeepExitCodeOption = False,
    require_strong: RequireStrongOption = False,
    require_fair: RequireFairOption = False,
    one_per_group: OnePerGroupOption = False,
    after: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only tasks dated after this day, such as a model's cut-off.")
    ] = None,
    repository: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this repository's tasks. Can be repeated.")
    ] = None,
    language: Annotated[list[str] | None, typer.Option(metavar="L", help="Only this one. Can be repeated.")] = None,
    source: Annotated[list[Source] | None, typer.Option(help="Only tasks from this source.")] = None,
    audit: Annotated[list[Audit] | None, typer.Option(help="Only tasks with this result. Can be repeated.")] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Fill it to the sourcing plan, and no further.")] = False,
    public: Annotated[bool, typer.Option("--public", help="Only tasks that pass the licence gate.")] = False,
    bundle: Annotated[bool, typer.Option("--bundle", help="Put each starting state in its exports.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what it would hold, and cut nothing.")] = False,
    repo: RepoOption = None,
    json: JsonOption = False,
) -> None:
    """Cut a release. It can never be changed or removed, so try --dry-run first."""
    _start()
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.releases import choosing, cutting, reports
    from curation.services.releases.options import ReleaseOptions

    try:
        options = checked(
            ReleaseOptions,
            name=name,
            status=status.value,
            keep_leaks=keep_leaks,
            keep_exit_code=keep_exit_code,
            require_strong=require_strong,
            require_fair=require_fair,
            one_per_group=one_per_group,
            after=after,
            repositories=repository,
            languages=language,
            sources=[each.value for each in source or ()],
            audit=[each.value for each in audit or ()],
            plan=plan,
            public=public,
            bundle=bundle,
        )
    except typer.BadParameter as error:
        error.param_hint = _HINTS.get(str(error.param_hint), error.param_hint)
        raise
    repos = repo_paths(repo)
    cutting.check(options)
    with progress_display() as progress:
        if dry_run:
            outcome = choosing.choose(options, repos, progress).as_json()
        else:
            (cut,) = run_here(Job.Kind.RELEASE, None, options, repos, progress)
            outcome = cut.chosen.as_json() | reports.release_json(cut.release)
    if json:
        emit({"name": name, "dry_run": dry_run} | outcome)
        return
    for why, tasks in outcome["left_out"].items():
        note(("left out ", "yellow"), f"{tasks:,}: {why}")
    for gap in outcome["shortfall"]:
        note(("short of the plan ", "yellow"), gap)
    if dry_run:
        say(f"{name} would hold {count(outcome['tasks'], 'task')}. Nothing was cut.")
    else:
        say(f"Cut {name}, with {count(outcome['tasks'], 'task')}. Its hash is {outcome['hash']}.")
        say(f"Write it out with `patchmill export --release {name} --out DIR`.")


@release.command("list")
def list_(json: JsonOption = False) -> None:
    """List the releases, newest first."""
    _start()
    from curation.services.releases import reports

    found = list(map(reports.release_json, reports.releases()))
    if not found:
        note("There are no releases. Cut one with `patchmill release create NAME`.")
    width = max((len(each["name"]) for each in found), default=0)
    for each in found:
        if json:
            emit(each)
            continue
        marks = "".join(f"  {mark}" for mark in ("public", "bundled") if each[mark])
        facts = f"{each['name']:<{width}}  {each['created_at'][:10]}  {each['hash'][:12]}  "
        decayed = f"  {each['decayed']:,} decayed" if each["decayed"] else ""
        say(facts, count(each["tasks"], "task"), marks, (decayed, "red"))


@release.command()
def show(
    name: Name,
    tasks: Annotated[bool, typer.Option("--tasks", help="List its tasks instead.")] = False,
    json: JsonOption = False,
) -> None:
    """Show a release's card, and which of its tasks have decayed."""
    _start()
    from curation.services.releases import documents, reports

    found = documents.find_release(name)
    if json and not tasks:
        decayed = list(reports.members(found, decayed=True).values_list("public_id", flat=True))
        emit(reports.release_json(found) | {"summary": found.summary, "card": found.card, "decayed_tasks": decayed})
        return
    if not tasks:
        say(documents.card_of(found))
    for member in reports.members(found, decayed=None if tasks else True).iterator(chunk_size=900):
        if json:
            emit(reports.member_json(member))
        else:
            decay = f"  decayed: {shorten(member.decay.detail, 200)}" if member.decay else ""
            say(f"{member.public_id}  {member.repo}", (decay, "red"))


@release.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="A")],
    new: Annotated[str, typer.Argument(metavar="B")],
    json: JsonOption = False,
) -> None:
    """List the tasks that B adds to A, removes and changes."""
    _start()
    from curation.services.releases import documents, reports

    found = reports.compare(documents.find_release(old), documents.find_release(new))
    for each in found.changes:
        if json:
            emit(asdict(each))
        else:
            say(f"{each.change:<9}{each.id}", f"  {', '.join(each.parts)}" if each.parts else "")
    tally = ", ".join(f"{tasks:,} {kind}" for kind, tasks in found.tally.items())
    (note if json else say)(f"From {old} to {new}: {tally}.")


@release.command()
def check(
    path: Annotated[Path, typer.Argument(metavar="DIR", help="A release's export, or a zip of it.")],
    json: JsonOption = False,
) -> None:
    """Check an export against its manifest. The exit status is 1 if they differ."""
    _start()
    from curation.services.releases import checking

    report = checking.check(path)
    found = report.checked
    if json:
        emit(report.as_json())
    else:
        for task, why in found.left_out.items():
            note(("left out ", "yellow"), f"{task}: {why}")
        for fault in found.faults:
            say((fault.subject, "red"), f": {fault.problem}")
    if found.faults:
        raise PatchmillError(
            f"{path} is not what its manifest says ({count(len(found.faults), 'fault')}). Export the release again."
        )
    if report.same_as_home is False:
        note(f"This home's release {found.release} is another one: it has another hash.")
    if not json:
        held = f"{count(found.tasks, 'task')} in {count(found.files, 'file')}"
        say(f"{path} is {found.release}, as {found.format}: {held}. Its hash is {found.hash}.")


def _start() -> None:
    from curation.startup import start

    start()
