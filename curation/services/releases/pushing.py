"""Pushing a release to a Hugging Face hub: its tasks to one repository, and its answers to another."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from curation.models import Job, Release, Repository, Revision, User
from curation.services import exports, jobs, sites, trail
from curation.services.licences.gate import PublicGate
from curation.services.licences.reading import read_missing
from curation.services.licences.visibility import ask_hosts
from curation.services.progress import Progress
from curation.services.releases.documents import find_release, seal_export
from harness.errors import CancelledError, PatchmillError
from harness.formats import seal
from harness.formats.writers import NATIVE
from harness.hub import sides, uploads
from harness.hub.client import check_name
from harness.hub.sides import Side
from harness.locking import scratch_folder
from harness.wording import count

_HUBS_OWN = ".gitattributes"


class Targets(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    tasks: str = Field(description="OWNER/NAME of the dataset repository for solvers.")
    gold: str = Field(description="OWNER/NAME of another, for the answers.")
    public: bool = Field(default=False, description="Make new repositories public. Only for a public release.")


class PushOptions(Targets):
    release: str

    @property
    def names(self) -> dict[Side, str]:
        # The answers go first, so that no task is ever out without them.
        return {"gold": self.gold, "tasks": self.tasks}


@dataclass(frozen=True)
class Pushed:
    config: Side
    repository: str
    url: str
    private: bool
    commit: str
    tasks: int
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.config}: {count(self.tasks, 'task')} at {self.url} ({'private' if self.private else 'public'})"


def submit(options: PushOptions, user: User | None) -> Job:
    """The token is the worker's, so a missing one shows in the job."""
    checked(options)
    return jobs.submit(Job.Kind.PUSH, None, options.model_dump(mode="json"), user)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Pushed]:
    done: list[Pushed] = []
    for pushed in push(PushOptions.model_validate(job.options), progress, repos, job.created_by):
        done.append(pushed)
        remarks = [*map(str, done), *dict.fromkeys(warning for each in done for warning in each.warnings)]
        Job.objects.filter(pk=job.pk).update(remarks="\n".join(remarks))
        yield pushed


def checked(options: PushOptions) -> Release:
    """What can be refused without a request."""
    release = find_release(options.release)
    _require_two(check_name(options.tasks), check_name(options.gold))
    if options.public and not release.public:
        raise PatchmillError(
            f"{release} did not go through the licence gate, so it cannot be pushed in public. "
            "Push it privately, or cut a release with `--public`."
        )
    return release


def push(
    options: PushOptions, progress: Progress, repos: Mapping[str, str] | None = None, by: User | None = None
) -> Iterator[Pushed]:
    """Nothing is uploaded until both repositories are fit. After a failure, the same push goes on where it stopped."""
    release, names = checked(options), options.names
    uploads.require_token()
    if options.public:
        _require_still_public(release, repos or {}, progress)
    _require_fit({side: uploads.look_up(name) for side, name in names.items()}, options.public)
    with scratch_folder(sites.scratch()) as scratch:
        progress.report(0, 3, f"Exporting {release}")
        folders: dict[Side, Path] = {"gold": scratch / "gold", "tasks": scratch / "tasks"}
        folders["gold"].mkdir()
        report = exports.write(folders["gold"], exports.ExportOptions(release=release.name), repos or {})
        sides.part(folders["gold"], folders["tasks"], release.name, release.card, names)
        seal_export(release, folders["gold"], NATIVE, {each.id: each.why for each in report.left_out})
        warnings = (*report.warnings, *(f"{each.id} is left out: {each.why}" for each in report.left_out))

        _stop_if_asked(progress)
        # Read again: the export can take long, and a hub need not make what it was asked for.
        remotes = {
            side: uploads.look_up(name) or uploads.create(name, private=not options.public)
            for side, name in names.items()
        }
        _require_fit(remotes, options.public)
        for done, (side, remote) in enumerate(remotes.items(), 1):
            _stop_if_asked(progress)
            progress.report(done, 3, f"Uploading {side} to {remote.name}")
            commit = _upload(folders[side], remote, f"Release {release.name}")
            kept = f"{remote.name} was private and stays so. Open it in its settings on the hub, if you mean to."
            said = (*warnings, kept) if options.public and remote.private else warnings
            pushed = Pushed(side, remote.name, remote.url, remote.private, commit, report.written, said)
            trail.record(by, "release", f"pushed {release}, {pushed}")
            yield pushed
        progress.report(3, 3, "")


def _upload(folder: Path, remote: uploads.Remote, message: str) -> str:
    names = [*seal.files_in(folder), seal.CONTENTS_FILE]
    files = {name: folder / name for name in names if (folder / name).exists()}
    return uploads.commit(remote, files, set(remote.files) - {*files, _HUBS_OWN}, message)


def _stop_if_asked(progress: Progress) -> None:
    if progress.stop.is_set():
        raise CancelledError


def _require_two(tasks: str, gold: str) -> None:
    if tasks.lower() == gold.lower():
        raise PatchmillError(f"Tasks and gold would both go to {gold}, where solvers would see the fixes. Name two.")


def _require_fit(remotes: Mapping[Side, uploads.Remote | None], public: bool) -> None:
    if (tasks := remotes["tasks"]) and (gold := remotes["gold"]):
        _require_two(tasks.name, gold.name)
    for side, remote in remotes.items():
        if remote is None:
            continue
        if not (remote.private or public):
            raise PatchmillError(
                f"{remote.name} is public, and this push is private. Nothing was uploaded. "
                "Make it private on the hub, name another, or push a public release with `--public`."
            )
        if foreign := [path for path in remote.files if path != _HUBS_OWN and not sides.belongs(path, side)]:
            raise PatchmillError(
                f"{remote.name} holds {foreign[0][:200]}, which is no part of a release's {side}. "
                "Nothing was uploaded. Check that tasks and gold are not swapped, or name a new repository."
            )


def _require_still_public(release: Release, repos: Mapping[str, str], progress: Progress) -> None:
    """A release never changes, but what is known of its repositories does, and a public push cannot be undone."""
    members = release.members.select_related("task", "revision").defer(*Revision.patch_fields("revision__"))
    tasks = []
    for member in members:
        member.task.revision, member.task.verified = member.revision, True
        tasks.append(member.task)
    read_missing(tasks, repos, progress)
    ask_hosts(Repository.objects.filter(pk__in=release.members.values("task__repository")), progress)
    gate = PublicGate(bundled=release.bundled)
    if objections := Counter(filter(None, map(gate.objection, tasks))):
        reasons = "; ".join(f"{count(number, 'task')}: {why}" for why, number in objections.most_common(3))
        raise PatchmillError(
            f"{release} would not pass the licence gate today ({reasons}). "
            "See `patchmill licences`, or cut a new release."
        )
