from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JobsOption, JsonOption, Sandbox, SandboxOption, TimeoutOption, checked
from curation.cli.output import emit, note, progress_display, say, shorten
from harness import wording

if TYPE_CHECKING:
    from curation.services.features.folder import Generated


def generate(
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="An environments.jsonl, a local path, a git URL, or owner/name.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder. Give it again to resume.  [default: one in the home]"),
    ] = None,
    count: Annotated[
        int | None, typer.Option(metavar="N", help="At most N tasks from each repository.  [default: 20]")
    ] = None,
    retry_failures: Annotated[
        bool, typer.Option("--retry-failures", help="Try again what failed or was rejected.")
    ] = False,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Make tasks by removing features from Python projects, and write FeatureBench's records of them."""
    from curation.startup import start

    start()
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.generating import GenerateOptions
    from curation.services.repositories import add_repository
    from harness.stages.inputs import listing_at
    from harness.stages.shapes import ENVIRONMENTS

    listing = listing_at(source, ENVIRONMENTS)
    options = checked(
        GenerateOptions,
        listing=listing and str(listing),
        out=out and str(out.expanduser().absolute()),
        count=count,
        retry_failures=retry_failures,
        jobs=jobs,
        timeout=timeout,
        sandbox=sandbox.value,
    )
    repository, results = None if listing else add_repository(source), []
    with progress_display() as progress, closing(run_here(Job.Kind.GENERATE, repository, options, {}, progress)) as run:
        for result in run:
            results.append(result)
            if json:
                emit(asdict(result))
            else:
                _show(result)
    _sum_up(results)


def _show(result: "Generated") -> None:
    from curation.cli.results import INDENT, STYLES
    from harness.records import Outcome

    say((f"{result.outcome:<10}", STYLES[Outcome(result.outcome)]), shorten(result.subject, 100))
    if result.id:
        size = f"{wording.count(result.lines or 0, 'line')} in {wording.count(result.files or 0, 'file')}"
        tests = f"{len(result.fail_to_pass):,} fail to pass, {len(result.pass_to_pass):,} pass to pass"
        fault = "  statement leaks the code" * result.leaks
        say(INDENT, (result.id, "bold"), "  ", (f"{size}; {tests}", "dim"), (fault, "yellow"))
    else:
        say(INDENT, (f"{result.cause or result.reason}: {shorten(result.detail, 300)}", "dim"))


def _sum_up(results: "list[Generated]") -> None:
    from curation.models import Attempt

    features = [each for each in results if each.kind != Attempt.WHOLE]
    made = sum(bool(each.task_id) for each in features)
    lost = Counter(each.cause or each.reason for each in features if not each.task_id).most_common()
    why = f" Left out: {', '.join(f'{number} {cause}' for cause, number in lost)}." if lost else ""
    note(f"{wording.count(made, 'task')} from {wording.count(len(features), 'feature')}.{why}")
    note(f"Records are in {results[0].folder}.")
    if any(each.stored and not each.task_id for each in results):
        note("Earlier failures were not tried again. Add --retry-failures for that.")
    if made:
        note("Review the tasks with `patchmill serve`, or `patchmill export --out dataset --status verified`.")
