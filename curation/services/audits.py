"""A task's stored audit, and `Task.weak` and `Task.unfair`, which follow from it."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Q

from curation.models import Audit, Job, Task, User
from curation.models.packing import unpack
from curation.services import listings
from harness import serialise
from harness.audit.fairness.known import unstated
from harness.audit.fairness.records import Need, Unstated
from harness.audit.strength import STRENGTH_VERSION, Strength
from harness.records import digest


@dataclass(frozen=True)
class Report:
    """A half that is None has not been audited, could not be, or is stale. It is never to be shown as clean."""

    id: str
    strength: Strength | None = None
    unstated: tuple[Unstated, ...] | None = None
    by_patches: bool = False
    stale: bool = False
    """The task's test lists have changed since a half was audited."""
    error: str = ""
    audited_at: datetime | None = None

    @property
    def weak(self) -> bool | None:
        """With no wrong patch to try, nothing is known."""
        return bool(self.strength.survivors) if self.strength and self.strength.tried else None

    @property
    def unfair(self) -> bool | None:
        """The patches alone can show a fault, but not that there is none."""
        return None if self.unstated is None or (self.by_patches and not self.unstated) else bool(self.unstated)

    def as_json(self) -> dict[str, object]:
        """The same for the command and the API."""
        unknown = dict.fromkeys(("tried", "survivors", "unreached", "unbuilt", "untried", "reach_problem"))
        strength = serialise.dump(self.strength) if self.strength else unknown
        names = self.unstated
        return {
            "id": self.id,
            "weak": self.weak,
            "unfair": self.unfair,
            **{key: strength[key] for key in unknown},
            "unstated_names": None if names is None else [each.name for each in names],
            "unstated": None if names is None else [serialise.dump(each) for each in names],
            "by_patches": self.by_patches,
            "stale": self.stale,
            "error": self.error or None,
        }


def keys_of(task: Task) -> tuple[str, str]:
    """Of what fairness depends on besides the statement, and of what strength depends on."""
    if task.verification is None:
        return digest(task.current.code_hash), ""
    evidence = task.verification.evidence
    fairness = digest(task.current.code_hash, *sorted(evidence.fail_to_pass))
    return fairness, digest(fairness, *sorted(evidence.pass_to_pass))


def report(task: Task) -> Report:
    row = Audit.objects.filter(task=task).first()
    if row is None:
        return Report(task.public_id)
    fairness_key, strength_key = keys_of(task)
    strength = names = None
    if row.packed_strength and (row.strength_key, row.strength_version) == (strength_key, STRENGTH_VERSION):
        strength = serialise.load(Strength, unpack(row.packed_strength))
    if row.packed_needs and row.fairness_key == fairness_key:
        names = unstated((serialise.load(Need, each) for each in unpack(row.packed_needs)), task.current.statement)
    stale = bool((row.packed_strength and strength is None) or (row.packed_needs and names is None))
    return Report(task.public_id, strength, names, row.by_patches, stale, row.error, row.audited_at)


def report_for(task: Task, viewer: User) -> Report:
    found = report(task)
    return replace(found, error=listings.text_for(viewer, found.error, task.repository))


def settle(task: Task) -> Report:
    """Call it in the transaction that changes the task's audit, statement or verification."""
    found = report(task)
    task.weak, task.unfair = found.weak, found.unfair
    task.save(update_fields=["weak", "unfair"])
    return found


def latest_job(task: Task) -> Job | None:
    """The newest audit that takes the task in, if it is under way or has failed."""
    jobs = listings.jobs().filter(Q(repository=None) | Q(repository=task.repository_id), kind=Job.Kind.AUDIT)
    covering = (job for job in jobs[:20] if task.public_id in (job.options.get("tasks") or [task.public_id]))
    job = next(covering, None)
    return job if job and (job.active or job.state == Job.State.FAILED) else None
