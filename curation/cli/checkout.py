from pathlib import Path
from typing import Annotated

import typer

from curation.cli.options import DatasetOption, JsonOption, RepoOption, repo_paths
from curation.cli.output import emit, say


def checkout(
    task_id: Annotated[str, typer.Argument(metavar="ID", help="The task.")],
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    dataset: DatasetOption = None,
    repo: RepoOption = None,
    json: JsonOption = False,
) -> None:
    """Write a task's starting state as a new repository.

    It has one commit, and holds neither the fix nor the task's new tests, so a solver can be given all of it.
    """
    from curation.startup import start

    start()
    from curation.services import checkouts

    checkouts.checkout(task_id, directory, repo_paths(repo), dataset)
    if json:
        emit({"id": task_id, "directory": str(directory)})
    else:
        say(f"Checked out {task_id} in {directory}")
