from typing import Annotated

import typer

from curation.cli.options import JsonOption, checked
from curation.cli.output import emit, note, say
from curation.cli.users import AsOption, acting_user

suspects = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Review the tasks that runs cast doubt on.")

TaskArgument = Annotated[str, typer.Argument(metavar="ID", help="The task's id.")]
ReasonOption = Annotated[str, typer.Option(metavar="TEXT", help="Why.")]


@suspects.command("list")
def list_(
    kind: Annotated[str | None, typer.Option(metavar="KIND", help="far, unsolved or trivial.")] = None,
    state: Annotated[str | None, typer.Option(metavar="STATE", help="open (the default), kept or rejected.")] = None,
    json: JsonOption = False,
) -> None:
    """List them, with the evidence."""
    from curation.startup import start

    start()
    from curation.services.evaluations import suspects as queue

    if not (found := list(queue.suspects(checked(queue.SuspectFilter, kind=kind, state=state)))):
        note("There are none.")
    for each in found:
        if json:
            emit(queue.suspect_json(each))
        else:
            say((f"{each.kind:<10}", "yellow"), str(each.task), (f"  {each.evidence} {each.reason}".rstrip(), "dim"))


@suspects.command()
def keep(task: TaskArgument, reason: ReasonOption, name: AsOption = None) -> None:
    """Say that the task is sound, and take it out of the queue."""
    _rule(task, "keep", reason, name)


@suspects.command()
def reject(task: TaskArgument, reason: ReasonOption, name: AsOption = None) -> None:
    """Reject the task, whatever its reviews said. Releases that have it keep it."""
    _rule(task, "reject", reason, name)


def _rule(task_id: str, ruling: str, reason: str, name: str | None) -> None:
    user = acting_user(name)
    from curation.services.evaluations import suspects as queue
    from curation.services.tasks import find_task

    task = find_task(task_id)
    queue.rule(task, user, ruling, reason)
    note(f"{task} is {'kept' if ruling == 'keep' else 'rejected'}.")
