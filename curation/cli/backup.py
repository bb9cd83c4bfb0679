from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from curation.cli.options import JsonOption
from curation.cli.output import emit, note, say
from harness.wording import count, size


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The archive to write.")], json: JsonOption = False
) -> None:
    """Write the database, logs, mirrors and uploads to one file.

    It is safe while the server and workers run. The file holds the answers and any private code: guard it.
    """
    from curation.startup import start

    start(migrate=False)
    from curation.services.backup.saving import back_up

    saved = back_up(file)
    if json:
        emit(asdict(saved))
    else:
        say(f"Wrote {count(saved.rows, 'row')} and {count(saved.files, 'file')} to {file} ({size(saved.size)}).")


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An archive that `patchmill backup` wrote.")],
    mend: Annotated[bool, typer.Option("--mend", help="Escape or cut text that PostgreSQL cannot hold.")] = False,
    json: JsonOption = False,
) -> None:
    """Fill an empty home or database from a backup.

    Either mode restores the other's backups, which is how to move to team mode and back.
    """
    from curation.startup import start

    start(migrate=False)
    from curation.services.backup import restoring

    done = restoring.restore(file, mend=mend)
    if json:
        emit(asdict(done) | {"made_at": done.made_at.isoformat()})
        return
    for each in done.mended:
        note(("mended: ", "yellow"), each)
    say(f"Restored {count(done.rows, 'row')} and {count(done.files, 'file')} as of {done.made_at:%Y-%m-%d %H:%M} UTC.")
