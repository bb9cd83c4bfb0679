from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption, RepoOption, repo_paths
from curation.cli.output import emit, note, progress_display, say

if TYPE_CHECKING:
    from curation.services.licences.reports import Report, Tally, Use

_EVIDENCE_SHOWN = 6


def _each(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=f"{help} Can be repeated.")


def licences(
    allow: Annotated[
        list[str] | None, _each("SPDX,...", "Replace the allow-list. `default` stands for the permissive licences.")
    ] = None,
    public: Annotated[list[str] | None, _each("NAME", "Declare that anyone can read this repository.")] = None,
    private: Annotated[list[str] | None, _each("NAME", "Keep this repository out of public releases.")] = None,
    undeclare: Annotated[list[str] | None, _each("NAME", "Take back --public or --private.")] = None,
    rule: Annotated[
        list[str] | None, _each("N=SPDX", "Say what the listed licence N is, having read it. `N=` takes it back.")
    ] = None,
    terms: Annotated[list[str] | None, _each("DATASET=SPDX", "Correct the terms of an imported dataset.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Read and ask again where there is a stored answer.")] = False,
    repo: RepoOption = None,
    json: JsonOption = False,
) -> None:
    """Show licences, and what a public release could take."""
    from curation.startup import start

    rulings, corrections = _pairs(rule, "--rule"), _pairs(terms, "--terms")
    if both := set(public or ()) & set(private or ()):
        raise typer.BadParameter(f"{min(both)} is also given with --private.", param_hint="'--public'")
    start()

    from curation.exclusion import writing
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.licences import auditing, settings

    repos = repo_paths(repo)
    with writing():
        if allow:
            settings.set_allowed(allow, None)
        for names, word in ((undeclare, None), (public, True), (private, False)):
            for name in names or ():
                settings.declare(settings.find_repository(name), word, None)
        for number, text in rulings:
            settings.rule(settings.find_licence(number), text, None)
        for name, text in corrections:
            settings.set_terms(settings.find_dataset(name), text, None)
    with progress_display() as progress:
        [report] = run_here(Job.Kind.LICENCES, None, auditing.ScanOptions(again=again), repos, progress)
    if json:
        for each in (*report.repositories, *report.datasets):
            emit(each.as_json())
    else:
        _show(report)
    _advise(report)
    note(auditing.summary(report) if report.total.tasks else "There is no task. Run `patchmill mine REPO` first.")


def _pairs(values: list[str] | None, option: str) -> list[tuple[str, str]]:
    pairs = [value.rpartition("=") for value in values or ()]
    if not all(name for name, _, _ in pairs):
        raise typer.BadParameter("It takes a name or a number, `=` and a licence.", param_hint=f"'{option}'")
    return [(name, text) for name, _, text in pairs]


def _show(report: "Report") -> None:
    for each in report.repositories:
        _head(each.repository.name, each)
        _line(each.visibility.state, each.visibility.why)
        for use in each.licences:
            _licence(use)
        if each.error:
            _line("error", each.error)
        _reasons(each)
    for data in report.datasets:
        _head(f"dataset {data.dataset}", data)
        _line("terms", data.dataset.licence or "not known")
        _reasons(data)


def _head(name: str, tally: "Tally") -> None:
    style = "yellow" if tally.objections else "green"
    say((name, "bold"), (f"  {tally.passing:,} of {tally.tasks:,} pass", style))


def _line(label: str, text: str) -> None:
    say((f"  {label:<12} ", "dim"), text)


def _licence(use: "Use") -> None:
    licence, statements = use.licence, use.licence.statements
    remarks = ", as a curator ruled" * bool(licence.ruling) + ", for a bundle" * use.only_bundled
    remarks += ", not allowed" * bool(licence.expression and not use.allowed)
    _line(str(licence), f"{licence.expression or 'in doubt'}{remarks}" + f". {licence.doubt}" * bool(licence.doubt))
    if not use.only_bundled:
        for each in [each for each in statements if not each.doubt][:_EVIDENCE_SHOWN]:
            _line("", f"{each.path}: {each.summary}")


def _reasons(tally: "Tally") -> None:
    for why, tasks in tally.reasons:
        _line(f"{tasks:,} out", why)


def _advise(report: "Report") -> None:
    note(f"Allowed: {', '.join(report.allowed)}.")
    if any(each.visibility.state == "unknown" for each in report.repositories):
        note("If anyone can read a repository, say so with `--public NAME`.")
    if any(not use.licence.expression for each in report.repositories for use in each.licences):
        note("Read the files of a licence that is in doubt, then say what it is with `--rule N=SPDX`.")
