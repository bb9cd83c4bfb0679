from collections import Counter, defaultdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from harness.wording import count

if TYPE_CHECKING:
    from curation.services.options import RunOptions
    from curation.services.scoring import Scored

STYLES = {"resolved": "green", "error": "red"}
INDENT = " " * 14
INTRODUCED_BUG = "introduced a bug"
_METHODS = {"agent": "(agent)", "row": "(public row)"}

RunOption = Annotated[str | None, typer.Option(metavar="NAME", help="Keep the results as a run of this name.")]
ReleaseOption = Annotated[str | None, typer.Option(metavar="NAME", help="Use the tasks of this release.")]
AttemptsOption = Annotated[int | None, typer.Option(metavar="K", help="How many attempts there are at each task.")]


class Method(StrEnum):
    AGENT = "agent"
    ROW = "row"


def score(
    predictions: Annotated[Path, typer.Argument(help="Rows with instance_id and model_patch.")],
    dataset: DatasetOption = None,
    run: RunOption = None,
    release: ReleaseOption = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The run's model.  [default: the file's]")] = None,
    method: Annotated[Method | None, typer.Option(help="How the run's patches were made.")] = None,
    attempts: AttemptsOption = None,
    repo: RepoOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Grade patches against the tasks' tests."""
    of_run = {"release": release, "model": model, "method": method, "attempts": attempts}
    if run is None and (given := [name for name, value in of_run.items() if value is not None]):
        raise typer.BadParameter("it describes a named run, so give --run NAME too", param_hint=f"'--{given[0]}'")
    if run is not None and dataset:
        raise typer.BadParameter(
            "a run is of this home's tasks, so import and verify it first", param_hint="'--dataset'"
        )
    from curation.services.options import RunOptions
    from curation.startup import start

    options = checked(RunOptions, jobs=jobs, timeout=timeout, sandbox=sandbox.value)
    start()
    if run is None:
        _score_file(predictions, dataset, options, repo_paths(repo), json)
    else:
        _score_run(predictions, {"name": run, **of_run}, options, repo_paths(repo), json)


def _score_file(path: Path, dataset: Path | None, options: "RunOptions", repos: dict[str, str], json: bool) -> None:
    from curation.services import scoring
    from curation.services.tasks import clash_warning

    verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    bugs: Counter[str] = Counter()
    seen: Counter[tuple[str, str, int | None]] = Counter()
    with progress_display() as progress:
        for scored in scoring.score(path, options, progress, dataset=dataset, repos=repos):
            solver = f"{scored.model} {_METHODS.get(scored.method, '')}".strip()
            verdicts[solver][scored.grade.verdict] += 1
            seen[solver, scored.id, scored.attempt] += 1
            bugs[solver] += scored.grade.introduced_bug
            (_emit if json else show_grade)(scored)
    show = note if json else say
    for solver, tally in verdicts.items():
        show()
        show((f"{shorten(solver, 100)}: " if solver else "", "bold"), summary(tally, bugs[solver]))
    if repeated := [task for (_, task, _), times in seen.items() if times > 1]:
        words = f"{count(len(repeated), 'task')} came more than once for one model, such as {shorten(repeated[0], 80)}"
        note(("warning: ", "yellow"), f"{words}. Every row counts in the rate.")
    if not dataset and (clash := clash_warning({task for _, task, _ in seen})):
        note(("warning: ", "yellow"), clash)


def _score_run(path: Path, given: dict[str, object], options: "RunOptions", repos: dict[str, str], json: bool) -> None:
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.evaluations import runs, uploads
    from curation.services.evaluations.options import UploadRequest
    from harness.formats.predictions import read_predictions

    added = uploads.add(checked(UploadRequest, {"name": "run"}, **given), list(read_predictions(path)), None)
    for warning in added.warnings:
        note(("warning: ", "yellow"), warning)
    with progress_display() as progress:
        for scored in run_here(Job.Kind.EVALUATE, None, runs.job_options(added.run, options), repos, progress):
            (_emit if json else show_grade)(scored)
    show_run(added.run, note if json else say)


def _emit(scored: "Scored") -> None:
    grade = {name: value for name, value in vars(scored.grade).items() if name not in ("log", "failures")}
    emit({"id": scored.id, "model": scored.model, "method": scored.method, "attempt": scored.attempt, **grade})


def show_grade(scored: "Scored") -> None:
    grade = scored.grade
    verdict = (f"{grade.verdict:<14}", STYLES.get(grade.verdict, "yellow"))
    say(verdict, shorten(scored.id, 120), (f"  {shorten(scored.model, 80)}" if scored.model else "", "dim"))
    lists = {
        "still fails": grade.failed_fail_to_pass,
        INTRODUCED_BUG if grade.introduced_bug else "now fails": grade.failed_pass_to_pass,
        "edits undone": grade.tampering,
        "patch mended": grade.repairs,
    }
    if grade.detail and grade.verdict != "resolved":
        say(INDENT, (shorten(grade.detail, 300), "dim"))
    for label, names in lists.items():
        if names:
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            say(INDENT, (f"{label}: {shorten(', '.join(names[:3]), 300)}{more}", "dim"))


def summary(verdicts: Counter[str], bugs: int) -> str:
    """An `error` is our failure and not the model's, so it stays out of the rate, and is said aloud."""
    resolved, errors = verdicts["resolved"], verdicts["error"]
    graded = verdicts.total() - errors
    rate = f" ({resolved / graded:.1%})" if graded else ""
    lines = [f"resolved {resolved} of {count(graded, 'graded prediction')}{rate}"]
    if others := [f"{n} {name}" for name, n in verdicts.most_common() if name not in ("resolved", "error")]:
        lines.append(", ".join(others) + (f"; {bugs} {INTRODUCED_BUG}" if bugs else ""))
    if errors:
        lines.append(f"{errors} more could not be graded, and {'is' if errors == 1 else 'are'} not in the rate")
    return "\n  ".join(lines)
