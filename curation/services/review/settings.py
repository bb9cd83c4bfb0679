"""Changing how the team reviews."""

from collections.abc import Mapping

from curation.errors import ConflictError, NotAllowedError
from curation.exclusion import writing
from curation.models import PolicyVersion, Task, User, Verdict
from curation.services import trail
from curation.services.review.bulk import open_samples
from curation.services.review.decisions import require_curator
from curation.services.review.policy import Policy, Rules
from curation.services.review.settling import reread, settle, settle_open_tasks
from curation.services.texts import typed, validated
from harness.errors import PatchmillError


@writing()
def set_policy(values: Mapping[str, object], admin: User, *, version: int | None = None) -> Rules:
    """`version` is the one that the admin saw."""
    if not admin.is_admin:
        raise NotAllowedError("Only admins can change the review policy.")
    old = Rules.now()
    if version not in (None, old.version):
        raise ConflictError("Someone has changed the policy since you opened it. Load it again.")
    policy = validated(Policy, old.policy.model_dump() | dict(values), "The policy's")
    if changes := [f"{name}: {value}" for name, value in policy if value != getattr(old.policy, name)]:
        PolicyVersion.objects.create(data=policy.model_dump())
        settle_open_tasks()
        trail.record(admin, "policy", ", ".join(changes))
    return Rules.now()


@writing()
def set_known_answer(task: Task, curator: User, verdict: str, reason: str = "") -> None:
    """Makes it a calibration task, which is never settled or exported. An empty verdict ends that."""
    require_curator(curator)
    reread(task)
    if verdict not in ("", *Verdict.values):
        raise PatchmillError("The known answer must be accept or reject, or empty to remove it.")
    if verdict and not typed(reason):
        raise PatchmillError("Explain the known answer. Reviewers see that once they have given theirs.")
    if verdict and open_samples().filter(task=task).exists():
        raise PatchmillError("The task is in the sample of an open spot review. Finish that first.")
    task.known_answer, task.known_reason = verdict, typed(reason) if verdict else ""
    task.save(update_fields=["known_answer", "known_reason"])
    settle(task)
    trail.record(curator, "set_known_answer", f"{verdict}; {task.known_reason}" if verdict else "removed", task)
