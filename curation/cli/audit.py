from collections.abc import Iterator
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
from harness.wording import count

if TYPE_CHECKING:
    from curation.services.audits import Report


def audit(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Default: every verified task.")] = None,
    fairness_only: Annotated[
        bool, typer.Option("--fairness-only", help="Only look for unstated names. Runs no test.")
    ] = False,
    again: Annotated[bool, typer.Option("--again", help="Measure strength even if a stored result holds.")] = False,
    repo: RepoOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Check that tasks' tests catch wrong fixes, and need nothing unstated."""
    from curation.startup import start

    start()
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.auditing import AuditOptions

    options = checked(
        AuditOptions,
        tasks=ids,
        fairness_only=fairness_only,
        again=again,
        jobs=jobs,
        timeout=timeout,
        sandbox=sandbox.value,
    )
    repos = repo_paths(repo)
    total = weak = unfair = errors = 0
    with progress_display() as progress:
        for report in run_here(Job.Kind.AUDIT, None, options, repos, progress):
            total, errors = total + 1, errors + bool(report.error)
            weak, unfair = weak + bool(report.weak), unfair + bool(report.unfair)
            if json:
                emit(report.as_json())
            else:
                _show(report)
    if not total:
        note("There is no verified task to audit. Run `patchmill mine REPO` first.")
        return
    weakness = "" if fairness_only else f"{weak:,} weak, "
    note(f"{count(total, 'task')}: {weakness}{unfair:,} unfair, {errors:,} could not be audited in full.")
    if unfair:
        note("`patchmill repair --how interface` adds what is unstated to their statements.")


def _show(report: "Report") -> None:
    faults = [word for word, found in (("weak", report.weak), ("unfair", report.unfair)) if found]
    state = ", ".join(faults) or ("error" if report.error else "sound" if report.weak is False else "fair")
    strength = report.strength
    tried = f"  caught {strength.tried - len(strength.survivors)} of {strength.tried} wrong patches" if strength else ""
    tried = "  no wrong patch could be tried" if strength and not strength.tried else tried
    say((f"{state:<13}", "green" if state in ("sound", "fair") else "yellow"), report.id, (tried, "dim"))
    for label, detail in _details(report):
        say((f"  {label:<11}", "dim"), detail)


def _details(report: "Report") -> Iterator[tuple[str, str]]:
    if strength := report.strength:
        for survivor in strength.survivors:
            yield "survives", f"{survivor.path}:{survivor.line}  {shorten(survivor.description, 120)}"
        for lines in strength.unreached:
            yield "unreached", f"{lines.path}:{lines.first}" + f"-{lines.last}" * (lines.last > lines.first)
    for each in report.unstated or ():
        places = f"used at {each.used.path}:{each.used.line}, added at {each.added.path}:{each.added.line}"
        yield "unstated", f"{each.kind} `{shorten(each.name, 120)}`, {places}"
    if report.by_patches:
        yield "note", "Fairness was judged by the patches alone, as the repository could not be read."
    if report.error:
        yield "error", report.error
