from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from curation.cli.options import JsonOption, checked, read_text
from curation.cli.output import emit, note, progress_display, say
from curation.cli.users import AsOption, acting_user
from harness.wording import count


class How(StrEnum):
    TESTS = "tests"
    MODEL = "model"
    REDACT = "redact"
    JUDGE = "judge"
    INTERFACE = "interface"


def repair(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Default: all that no run rejected.")
    ] = None,
    how: Annotated[
        How,
        typer.Option(
            help="Draft from the failing tests or by a model, redact the leaks, ask the model judge, "
            "or add the interface that an audit found unstated."
        ),
    ] = How.TESTS,
    statement: Annotated[Path | None, typer.Option(metavar="FILE", help="Give one task this statement.")] = None,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Repair the statements that leak or say too little."""
    from curation.services.options import RepairOptions

    if statement and len(ids or ()) != 1:
        raise typer.BadParameter("it needs exactly one task", param_hint="'--statement'")
    options, text = checked(RepairOptions, how=how.value, tasks=ids), read_text(statement) if statement else None
    user = acting_user(name)
    from curation.services import repairing

    changed = leaking = total = 0
    with progress_display() as progress:
        results = (
            repairing.repair(options, progress, user)
            if text is None
            else [repairing.write(options.tasks[0], text, user)]
        )
        for result in results:
            changed, leaking, total = changed + result.changed, leaking + result.leaks, total + 1
            if json:
                emit(asdict(result))
            elif result.changed or result.leaks or result.thin or ids:
                state = "leaks" if result.leaks else "thin" if result.thin else "clean"
                say(
                    (f"{state:<7}", "green" if state == "clean" else "yellow"), result.id, (f"  {result.detail}", "dim")
                )
    note(f"{count(total, 'task')}: {changed:,} changed, {leaking:,} left with a leak.")
