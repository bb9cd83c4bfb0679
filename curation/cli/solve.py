import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from curation.cli.evaluations import show_run
from curation.cli.options import (
    DatasetOption,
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
from curation.cli.score import AttemptsOption, ReleaseOption, RunOption, show_grade
from harness.errors import PatchmillError
from harness.wording import count

if TYPE_CHECKING:
    from curation.services.evaluations.solving import Solved
    from curation.services.scoring import Scored
    from harness.formats.prediction_file import PredictionFile


def solve(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="[default: all verified tasks]")] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="CMD", help="Run this shell command in each task's environment.")
    ] = None,
    agent_install: Annotated[
        str | None, typer.Option(metavar="CMD", help="Install the agent with this, once, with the network.")
    ] = None,
    agent_mount: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Let the agent read this. Can be repeated.")
    ] = None,
    agent_env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A variable for the agent. Can be repeated.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="[default: PATCHMILL_MODEL]")] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Time allowed for one attempt.  [default: 1800]")
    ] = None,
    attempts: AttemptsOption = None,
    release: ReleaseOption = None,
    dataset: DatasetOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: predictions.jsonl, or the run's NAME.jsonl]")
    ] = None,
    run: RunOption = None,
    repo: RepoOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Write predictions, by a model or an agent.

    Without --agent, the configured model answers from each task's public row. With --run, the patches are graded too.
    The same command goes on where it stopped.
    """
    if dataset and (release or run):
        raise typer.BadParameter("releases and runs are of this home's tasks", param_hint="'--dataset'")
    if any("=" not in each for each in agent_env or ()):
        raise typer.BadParameter("write it as NAME=VALUE", param_hint="'--agent-env'")
    if agent is not None and not agent.strip():
        raise typer.BadParameter("the command is empty", param_hint="'--agent'")
    from curation.startup import start

    start()
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.evaluations import runs, solving
    from curation.services.evaluations.options import SolveRequest, SolverOptions
    from curation.services.evaluations.solver import Solver, private_folders, with_host_files
    from curation.services.options import RunOptions
    from harness.formats.prediction_file import prediction_file

    options, repos = checked(RunOptions, jobs=jobs, timeout=timeout, sandbox=sandbox.value), repo_paths(repo)
    asked = checked(
        SolveRequest,
        {"name": "run"},
        name="unnamed" if run is None else run,
        release=release,
        tasks=ids,
        attempts=attempts,
    )
    variables = dict(each.split("=", 1) for each in agent_env or ())
    of_agent = {"agent": agent, "agent_install": agent_install, "agent_mount": agent_mount, "agent_env": variables}
    settings = checked(SolverOptions, model=model, time_limit=time_limit, **of_agent)
    path = out or Path(f"{run or 'predictions'}.jsonl")
    solver = Solver.of(with_host_files(settings, [*private_folders(repos, dataset), path]))
    for caution in solver.cautions:
        note(("warning: ", "yellow"), caution)
    results: Iterable[Solved | Scored]
    with prediction_file(path, solver.name, solver.method, solver.options.agent, settings.time_limit) as file:
        if file.done:
            note(f"{path} has {count(len(file.done), 'attempt')} already. To make those again, delete it.")
        with _resumable(), progress_display() as progress:
            if run:
                named = runs.start_solving(asked, solver, None)
                if file.done.keys() - runs.made(named):
                    raise PatchmillError(f"{path} has patches that the run {run} lacks. Give another file with --out.")
                results = run_here(Job.Kind.EVALUATE, None, runs.job_options(named, options), repos, progress)
            else:
                wanted = solving.Wanted(asked.tasks, asked.release, dataset, asked.attempts)
                results = solving.solve(wanted, solver, file, options, repos, progress)
            errors = _report(results, file, json)
        if not file.done:
            raise PatchmillError("No attempt could be made. Mend what is said above, and run the same command again.")
        note(f"{path} has {count(len(file.done), 'prediction')}.")
    if errors:
        note(("warning: ", "yellow"), f"{count(errors, 'attempt')} could not be made. The same command tries again.")
    if run:
        show_run(named, note if json else say)
    else:
        words = [path, *(["--dataset", dataset] if dataset else []), *(f"--repo={each}" for each in repo or ())]
        note(f"Grade them with `patchmill score {shlex.join(map(str, words))}`.")


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note("The finished attempts are kept, and the same command goes on from here.")
        raise


def _report(results: Iterable["Solved | Scored"], file: "PredictionFile", json: bool) -> int:
    """Adds each attempt to the file, and returns how many could not be made."""
    from curation.services.scoring import Scored

    errors = 0
    for each in results:
        if isinstance(each, Scored):
            if not json:
                show_grade(each)
            continue
        if isinstance(each.outcome, str):
            errors += 1
            row = {"instance_id": each.id, "attempt": each.attempt, "ending": "error", "detail": each.outcome}
        else:
            row = file.add(each.id, each.attempt, each.outcome)
        if json:
            emit({"id": each.id, **row})
        else:
            _show(row, file.path.parent)
    return errors


def _show(row: dict[str, Any], folder: Path) -> None:
    ending, patch = row["ending"], row.get("model_patch")
    word = ending if ending != "finished" else "patched" if patch else "no change"
    about = [f"attempt {row['attempt']}"] * (row["attempt"] > 1)
    about += [f"{row['seconds']:.0f} s"] if "seconds" in row else []
    about += [] if row.get("cost") is None else [f"${row['cost']:.4f}"]
    about += [shorten(row["detail"], 300).removesuffix(".")] if row["detail"] else []
    about += [f"see {folder / row['transcript']}"] if word != "patched" and "transcript" in row else []
    colour = {"patched": "green", "error": "red"}.get(word, "yellow")
    say((f"{word:<14}", colour), shorten(row["instance_id"], 120), (f"  {', '.join(about)}", "dim"))
