"""Verifying one task at someone's request. It is the one job that a reviewer can start."""

from django.db.models import Max

from curation.errors import ConflictError, NotAllowedError
from curation.models import Job, Run, Task, User
from curation.services import cloning, jobs, sites
from curation.services.options import LONGEST_RUN, VerifyOptions

MOST_RERUNS = 3
"""Of one reviewer at a time, so that nobody starves the mining."""


def submit(task: Task, user: User) -> Job:
    """With time for twice its longest run, as the task may have been made with a longer time-out than the usual."""
    if not user.may_curate:
        _check_reviewers_rerun(task, user)
    longest = Run.objects.filter(verification=task.verification_id).aggregate(seconds=Max("seconds"))["seconds"] or 0
    timeout = min(max(VerifyOptions().timeout, 2 * longest), LONGEST_RUN)
    return jobs.submit_verify(VerifyOptions(tasks=(task.public_id,), timeout=timeout), user)


def _check_reviewers_rerun(task: Task, reviewer: User) -> None:
    """It must clone nothing and try no new recipe. Nor may a rejected task be tried until it is lucky."""
    if not task.verified:
        raise NotAllowedError(f"{task} is not verified, so only a curator can run it. Ask one to.")
    if not sites.holds(task.repository, task.current.base_commit):
        raise NotAllowedError(cloning.ASK_A_CURATOR)
    unfinished = Job.objects.filter(created_by=reviewer, state__in=(Job.State.QUEUED, Job.State.RUNNING))
    of_other_tasks = [job for job in unfinished if job.options.get("tasks") != [task.public_id]]
    if len(of_other_tasks) >= MOST_RERUNS:
        raise ConflictError(f"You have {MOST_RERUNS} reruns under way, which go before other jobs. Wait for one.")
