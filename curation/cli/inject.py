from collections import Counter, defaultdict
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import (
    BudgetOption,
    JobsOption,
    JsonOption,
    RepositoryArgument,
    Sandbox,
    SandboxOption,
    TimeoutOption,
    checked,
)
from curation.cli.output import note, progress_display, say

if TYPE_CHECKING:
    from curation.cli.results import Tally
    from curation.services.results import Result


def inject(
    repo: RepositoryArgument,
    count: Annotated[int | None, typer.Option(metavar="N", help="Verified tasks wanted.  [default: 20]")] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The same seed gives the same tasks.  [default: 0]")
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", help="Only bugs of this kind. Can be repeated. `rewrite` asks a model."),
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option("--path", metavar="PATH", help="Only edit this file or folder. Can be repeated.")
    ] = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    budget: BudgetOption = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try again the bugs that were not verified.")] = False,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Make verified tasks by injecting bugs into a repository's newest commit."""
    from curation.services.options import InjectOptions
    from curation.startup import start

    given = {"count": count, "seed": seed, "kinds": kind, "paths": path, "jobs": jobs, "retry": retry}
    options = checked(InjectOptions, **given, timeout=timeout, budget=budget, sandbox=sandbox.value)
    start()
    from curation.cli.results import show_results
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.injecting import Remark
    from curation.services.repositories import add_repository

    endings: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def results() -> Generator["Result", None, None]:
        with closing(run_here(Job.Kind.INJECT, add_repository(repo), options, {}, progress)) as items:
            for item in items:
                if isinstance(item, Remark):
                    note((item.text, "yellow"))
                else:
                    endings[item.kind][item.cause or item.reason or "verified"] += 1
                    yield item

    with progress_display() as progress:
        tally = show_results(results(), json=json)
    if not json:
        _show_yield(endings, tally)


def _show_yield(endings: dict[str, Counter[str]], tally: "Tally") -> None:
    from harness.injection.kinds import KINDS

    if not tally.total:
        say("No edit was found in code that the tests reach and that no other file repeats.")
        return
    say()
    say((f"{'kind':<18}{'tried':>7}{'verified':>10}  dropped", "dim"))
    rows = {kind: endings[kind] for kind in KINDS if kind in endings} | {"all": sum(endings.values(), Counter[str]())}
    for kind, counts in rows.items():
        dropped = ", ".join(f"{number} {why}" for why, number in counts.most_common() if why != "verified")
        figures = f"{kind:<18}{counts.total():>7,}{counts['verified']:>10,}"
        say((figures, "bold" if kind == "all" else ""), (dropped and f"  {dropped}", "dim"))
    say()
    if tally.stored:
        say(f"{tally.stored:,} known from an earlier run. For more, raise --count or change --seed.")
    if tally.leaks:
        say(f"{'Repair the statements:':<28}", ("patchmill repair", "cyan"))
    if tally.verified:
        say(f"{'Review the tasks:':<28}", ("patchmill serve", "cyan"))
        say(f"{'Or export them unreviewed:':<28}", ("patchmill export --out dataset --status verified", "cyan"))
