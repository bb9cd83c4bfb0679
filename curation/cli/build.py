from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from curation.cli.options import JobsOption, JsonOption, Sandbox, SandboxOption, TimeoutOption, checked
from curation.cli.output import emit, note, progress_display, say, shorten
from harness.wording import count

if TYPE_CHECKING:
    from curation.models.builds import Build
    from curation.services.building import Skipped

_STYLES = {"built": "green", "failed": "red", "rejected": "yellow"}
_WHERE = {"native": "natively", "docker": "in the toolchain's image", "none": "natively, without a sandbox"}


def build(
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="A repositories.jsonl, a local path, a git URL, or owner/name.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder. Give it again to resume.")],
    ref: Annotated[
        str | None, typer.Option("--ref", metavar="REF", help="A branch, tag or commit.  [default: the head commit]")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N repositories.")] = None,
    retry_failures: Annotated[
        bool, typer.Option("--retry-failures", help="Try again what failed or was rejected in this folder.")
    ] = False,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Validate an environment for each repository, and write FeatureBench's records of them."""
    from curation.startup import start

    start()
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.builds import BuildOptions
    from curation.services.repositories import add_repository
    from harness.errors import PatchmillError
    from harness.stages.inputs import listing_at

    listing = listing_at(source)
    options = checked(
        BuildOptions,
        listing=listing and str(listing),
        out=str(out.expanduser().absolute()),
        ref=ref,
        limit=limit,
        retry_failures=retry_failures,
        jobs=jobs,
        timeout=timeout,
        sandbox=sandbox.value,
    )
    lines = []
    with progress_display() as progress:
        for result in run_here(Job.Kind.BUILD, None if listing else add_repository(source), options, {}, progress):
            lines.append(_line(result))
            if json:
                emit(lines[-1])
            else:
                _show(lines[-1])
    _sum_up(lines, out)
    if not listing and lines and lines[0]["category"] == "checkout_failed":
        raise PatchmillError("The repository could not be checked out. Correct it or --ref, and give a new --out.")


def _line(result: "Build | Skipped") -> dict[str, Any]:
    from curation.models.builds import Build

    record, row = result.record, result if isinstance(result, Build) else None
    return {
        "repository": result.url,
        "outcome": record.get("disposition", "built"),
        **{name: record.get(name) for name in ("commit", "environment_id", "language", "image", "category", "error")},
        "points": len(record.get("verified_test_points", ())),
        "resumed": row is None,
        "sandbox": row and row.sandbox,
        "seconds": row and round(row.seconds, 1),
    }


def _show(line: dict[str, Any]) -> None:
    outcome = line["outcome"]
    detail = f"{count(line['points'], 'test point')}, {line['image']}" if line["image"] else line["error"] or ""
    when = "earlier" if line["resumed"] else f"{line['seconds']:g} s"
    say((f"{outcome:<9}", _STYLES.get(outcome, "")), f"{line['repository']}  {shorten(detail, 300)}  ({when})")


def _sum_up(lines: list[dict[str, Any]], out: Path) -> None:
    tally = Counter(line["outcome"] for line in lines)
    note(f"{tally['built']:,} built, {tally['failed']:,} failed, {tally['rejected']:,} rejected. Records are in {out}.")
    if sandbox := next((line["sandbox"] for line in lines if line["image"] and line["sandbox"]), None):
        note(f"Validated {_WHERE[sandbox]}. No record's image was built: build its `dockerfile` under the tag `image`.")
    if tally["failed"]:
        note(f"The whole errors are in {out / 'failures.jsonl'}. `patchmill recipe REPO` shows how one is built.")
    if any(line["resumed"] and line["error"] for line in lines):
        note("Earlier failures were not tried again. Add --retry-failures for that.")
