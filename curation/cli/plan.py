from dataclasses import asdict
from typing import Annotated

import typer

from curation.cli.options import JsonOption
from curation.cli.output import emit, note, say
from curation.cli.users import AsOption, acting_user

plan = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Set how many tasks are wanted, and see the gap.")

_COLUMNS = ("target", "real", "synthetic", "in_review", "unverified", "missing")
_HEADINGS = ("target", "ready: real", "synthetic", "in review", "unverified", "missing")


@plan.command()
def show(json: JsonOption = False) -> None:
    """Show each target, what there is towards it, and the next step."""
    from curation.startup import start

    start()
    _show(json)


@plan.command("set")
def set_(
    targets: Annotated[
        list[str],
        typer.Argument(metavar="KEY=N...", help="Such as go=250, synthetic=600 or python.real=400. 0 removes one."),
    ],
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Change targets. The others stay as they are."""
    changes = dict(map(_target, targets))
    user = acting_user(name)
    from curation.services.plan.status import set_targets

    set_targets(changes, user)
    _show(json)


def _target(text: str) -> tuple[str, int]:
    key, _, number = text.partition("=")
    if not number.strip().isdecimal() or len(number) > 20:
        raise typer.BadParameter(f"write {text[:80]!r} as KEY=N, with a whole number, as in go=250", param_hint="KEY=N")
    return key.strip().lower(), int(number)


def _show(json: bool) -> None:
    from curation.services.plan import status

    found = status.plan()
    if json:
        for line in found.lines:
            emit(asdict(line))
        return
    width = max(len(line.key) for line in found.lines)
    say((" " * width + "".join(name.rjust(13) for name in _HEADINGS), "dim"))
    for line in found.lines:
        figures = (getattr(line, name) for name in _COLUMNS)
        cells = [f"{figure:,}" for figure in figures]
        if not line.target:
            cells[0] = cells[-1] = "-"
        say((line.key.ljust(width), "bold"), *(cell.rjust(13) for cell in cells))
    for advice in dict.fromkeys(line.advice for line in found.lines if line.advice):
        say((", ".join(line.key for line in found.lines if line.advice == advice), "bold"), f": {advice}")
    for why, tasks in found.held_back.items():
        note(f"Accepted but not ready ({tasks:,}): {why}.")
    if found.total:
        note(f"A release filled to the plan would get {found.chosen:,} of {found.total:,} tasks.")
    else:
        note("The plan has no targets. Set one, as in `patchmill plan set python=550`.")
