from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
    from curation.services.scoring import Scored

STYLES = {"resolved": "green", "error": "red"}
INDENT = " " * 14
INTRODUCED_BUG = "introduced a bug"


def score(
    predictions: Annotated[Path, typer.Argument(help="Rows with instance_id and model_patch.")],
    dataset: DatasetOption = None,
    repo: RepoOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Grade patches against the tasks' tests."""
    from dataclasses import asdict

    from curation.services.options import RunOptions
    from curation.startup import start

    options = checked(RunOptions, jobs=jobs, timeout=timeout, sandbox=sandbox.value)
    start()
    from curation.services import scoring

    repos = repo_paths(repo)
    verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    bugs: Counter[str] = Counter()
    seen: Counter[tuple[str, str]] = Counter()
    with progress_display() as progress:
        for scored in scoring.score(predictions, options, progress, dataset=dataset, repos=repos):
            verdicts[scored.model][scored.grade.verdict] += 1
            seen[scored.model, scored.id] += 1
            bugs[scored.model] += scored.grade.introduced_bug
            if json:
                grade = {name: value for name, value in asdict(scored.grade).items() if name not in ("log", "failures")}
                emit({"id": scored.id, "model": scored.model, **grade})
            else:
                _show(scored)
    show = note if json else say
    for model, tally in verdicts.items():
        show()
        show((f"{shorten(model, 80)}: " if model else "", "bold"), summary(tally, bugs[model]))
    if repeated := [task for (_, task), times in seen.items() if times > 1]:
        words = f"{count(len(repeated), 'task')} came more than once for one model, such as {shorten(repeated[0], 80)}"
        note(("warning: ", "yellow"), f"{words}. Every row counts in the rate.")


def _show(scored: "Scored") -> None:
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
