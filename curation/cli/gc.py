from typing import Annotated

import typer

from curation.cli.options import JsonOption
from curation.cli.output import emit, say
from harness import wording
from harness.errors import PatchmillError

KINDS = {
    "environment": "environment",
    "half_built": "half-built environment",
    "pool": "files that no environment has",
    "scratch": "scratch folder",
    "downloads": "downloads",
    "image": "Docker image that no environment has",
    "container": "Docker container of a killed job",
    "logs": "logs that no run has",
    "uploads": "uploads of imports that failed over a week ago",
}


def gc(
    quota: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Keep this much, such as 5G.  [default: PATCHMILL_DISK_QUOTA, or 20G]"),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Remove all that no job is using.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be removed.")] = False,
    json: JsonOption = False,
) -> None:
    """Free disk by removing orphans, and evicting the least recently used environments.

    Tasks are kept: an evicted environment is built again from its recipe and lock when it is needed.
    """
    from curation.startup import start
    from harness.environments.disk import parse_size

    if everything and quota is not None:
        raise typer.BadParameter("it cannot be combined with --quota", param_hint="'--all'")
    try:
        size = None if quota is None else parse_size(quota)
    except PatchmillError as error:
        raise typer.BadParameter(str(error), param_hint="'--quota'") from error
    start()
    from curation.services.disk import collect
    from harness.serialise import dump

    collected = collect(size, everything=everything, dry_run=dry_run)
    if json:
        emit(dump(collected))
        return
    for each in collected.removed:
        used = f"last used {each.last_used:%Y-%m-%d %H:%M} UTC" if each.last_used else None
        about = "  ".join(filter(None, (each.repository, each.component, used)))
        say((f"{wording.size(each.freed):>10}", "bold"), f"  {KINDS[each.kind]}  ", (about, "dim"))
    say(collected.summary)
