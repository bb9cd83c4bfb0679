"""Writing tasks, or a release, out as a dataset."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from curation.models import Entry, Member, Release, Repository, Task, User
from curation.services import selecting, sites
from curation.services.failures import explain
from curation.services.listings import text_for
from curation.services.releases.documents import find_release, seal_export
from curation.services.selecting import Choice, LeftOut
from harness.context import ContextFile
from harness.errors import DiskError, PatchmillError
from harness.formats import patchbench_writer
from harness.formats.exported import Exported, Writer, WriterOptions
from harness.formats.replacing import replacing
from harness.formats.writers import NATIVE, WRITERS
from harness.git.process import GitError
from harness.git.store import open_store
from harness.records import Candidate, Gold
from harness.stages.task_image import url_of
from harness.states import States
from harness.wording import count

Repos = Mapping[str, str]


class ExportOptions(Choice):
    format: str = Field(default=NATIVE, description=f"One of {', '.join(WRITERS)}.")
    release: str = Field(default="", description="Write this release as it was cut, and choose nothing.")
    bundle: bool = Field(default=False, description="Add each starting state, so that no repository is needed.")
    model_hosts: tuple[str, ...] = Field(default=(), description="All that the agent may reach. For harbor.")


@dataclass(frozen=True)
class ExportReport:
    written: int
    left_out: tuple[LeftOut, ...]
    warnings: tuple[str, ...] = ()


def export(directory: Path, options: ExportOptions, repos: Repos | None = None) -> ExportReport:
    """Raises PatchmillError, and changes nothing, when no task can be exported."""
    with replacing(directory) as folder:
        return write(folder, options, repos or {})


def write(folder: Path, options: ExportOptions, repos: Repos) -> ExportReport:
    """As `export`, into an empty folder that the caller throws away after an error."""
    release = checked_release(options)
    bundle = options.bundle or bool(release and release.bundled)
    settings = WriterOptions(options.model_hosts, bundle, release.card if release else "")
    writer = WRITERS[options.format].make(folder, settings)
    outcomes = list(_add_members(writer, release, repos) if release else _add_chosen(writer, options, repos))
    left_out = {task_id: why for task_id, why in outcomes if why}
    if len(left_out) == len(outcomes):
        raise PatchmillError(selecting.why_nothing(options.status, left_out.values()))
    writer.finish()
    if release:
        seal_export(release, folder, options.format, left_out)
    warnings = warnings_for(release, options) if release else ()
    return ExportReport(len(outcomes) - len(left_out), tuple(LeftOut(*each) for each in left_out.items()), warnings)


def checked_release(options: ExportOptions) -> Release | None:
    """The release that the options name, if any. Raises PatchmillError if they do not go together."""
    if options.format not in WRITERS:
        raise PatchmillError(f"There is no format {options.format[:80]!r}. Choose one of {', '.join(WRITERS)}.")
    if options.model_hosts and options.format != "harbor":
        raise PatchmillError("Only the format harbor names a model's host. Choose it, or leave out --model-host.")
    release = find_release(options.release) if options.release else None
    if release and release.public and not release.bundled and holds_source(options, release):
        without = "Leave out --bundle" if options.bundle else f"{options.format} bundles one with no URL. Use {NATIVE}"
        raise PatchmillError(
            f"The licences of {release} were not checked for passing on whole repositories. "
            f"{without}, or cut a public release with --bundle."
        )
    return release


def holds_source(options: ExportOptions, release: Release | None) -> bool:
    """Whether it would hold all the files of a repository. An image's folder does, if its build cannot fetch them."""
    if options.bundle or (release and release.bundled):
        return True
    if options.format == NATIVE:
        return False
    rows, column = (
        (release.members.all(), "repo") if release else (selecting.selection(options.status), "repository__name")
    )
    return not all(map(url_of, rows.order_by().values_list(column, flat=True).distinct()))


def warnings_for(release: Release, options: ExportOptions) -> tuple[str, ...]:
    """They are said, and never written: a release's bytes do not change."""
    warnings = []
    if decayed := list(release.members.exclude(decay=None).order_by("task_id").values_list("public_id", flat=True)):
        names = ", ".join(decayed[:10]) + (f" and {len(decayed) - 10} more" if len(decayed) > 10 else "")
        warnings.append(f"{release} has {count(len(decayed), 'decayed task')}, written as when it was cut: {names}.")
    if unused := [name for name, field in Choice.model_fields.items() if getattr(options, name) != field.default]:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in unused)
        warnings.append(f"The tasks of {release} were chosen when it was cut, so this has no effect: {flags}.")
    return tuple(warnings)


def _add_chosen(writer: Writer, choice: Choice, repos: Repos) -> Iterator[tuple[str, str]]:
    """Each task's id, with why it is left out or ""."""
    sieve = selecting.Sieve(choice)
    tasks = selecting.selection(choice.status).select_related("repository", "revision", "verification__environment")
    for task in tasks.iterator(chunk_size=100):
        if not (why := sieve.objection(task)):
            try:
                with _opened(_as_member(task), repos) as exported:
                    writer.add(exported)
                sieve.admit(task)
            except OSError:
                raise  # A file may be half written.
            except Exception as error:
                why = explain(error)
        yield task.public_id, why


def _add_members(writer: Writer, release: Release, repos: Repos) -> Iterator[tuple[str, str]]:
    """Only what a format can never hold is left out. A fault of the day would give the release other bytes."""
    members = release.members.select_related("task__repository", "revision__task", "verification__environment")
    for member in members.order_by("task_id").iterator(chunk_size=100):
        why = ""
        try:
            with _opened(member, repos, public=release.public) as exported:
                try:
                    writer.add(exported)
                except (GitError, DiskError):
                    raise
                except PatchmillError as error:
                    why = explain(error)
        except PatchmillError as error:
            raise PatchmillError(f"{release} cannot be exported without {member.public_id}: {error}") from error
        yield member.public_id, why


def window_for(task: Task, viewer: User) -> tuple[ContextFile, ...]:
    """The context that an export gives a solver. Raises PatchmillError if there can be none."""
    try:
        with _states(task.repository, task.current.candidate, {}) as states:
            fail_to_pass = task.verification.evidence.fail_to_pass if task.verification else ()
            return patchbench_writer.window(states, fail_to_pass)
    except PatchmillError as error:
        raise PatchmillError(f"There is no context window: {text_for(viewer, str(error), task.repository)}") from error


@contextmanager
def _states(repository: Repository, candidate: Candidate, repos: Repos) -> Iterator[States]:
    mirror = sites.mirror_holding(repository.name, candidate.base_commit, repos, repository)
    with open_store(mirror, sites.scratch()) as store:
        yield States(store, candidate)


@contextmanager
def _opened(member: Member, repos: Repos, *, public: bool = False) -> Iterator[Exported]:
    """The rest of an imported task's row is its makers' work, which a public release does not pass on."""
    verification = member.verification
    if verification.environment is None:
        raise PatchmillError("It has no environment. Verify it again.")
    setup = verification.environment.setup
    candidate = replace(member.revision.candidate, language=member.language)
    entry = member.task.entries.filter(outcome=Entry.Outcome.IMPORTED).order_by("pk").first() or Entry()
    kept, runs = Entry() if public else entry, verification.runs.filter(side="after", early=False)
    terms = {"dataset_licence": member.dataset_licence} if member.dataset_licence else {}
    with _states(member.task.repository, candidate, repos) as states:
        yield Exported(
            id=member.public_id,
            source=member.source,
            origin=member.origin,
            repo=member.repo,
            gold=Gold(candidate, setup, verification.evidence),
            states=states,
            reviewed=member.basis in (Task.Basis.REVIEW, Task.Basis.ADJUDICATION),
            accepted_by=member.basis,
            statement_origin=member.revision.origin,
            fields=terms | kept.fields,
            source_id=entry.first_id,
            claim=kept.first_claim,
            test_orders=lambda: [list(run.record.results) for run in runs],
        )


def _as_member(task: Task) -> Member:
    """The task as a release would take it now. It is not saved."""
    same = {name: getattr(task, name) for name in ("public_id", "language", "source", "origin", "basis")}
    terms = task.entries.filter(outcome=Entry.Outcome.IMPORTED).values_list("dataset__licence", flat=True).first()
    same |= {"repo": task.repository.name, "dataset_licence": terms or ""}
    return Member(task=task, revision=task.current, verification=task.verification, **same)
