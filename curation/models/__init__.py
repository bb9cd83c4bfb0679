from curation.models.accounts import ApiToken, SignInLink, User
from curation.models.jobs import Job
from curation.models.repositories import Commit, Environment, Repository
from curation.models.runs import Run, Score, Verification
from curation.models.tasks import Decision, Finding, Revision, Task

__all__ = [
    "ApiToken",
    "Commit",
    "Decision",
    "Environment",
    "Finding",
    "Job",
    "Repository",
    "Revision",
    "Run",
    "Score",
    "SignInLink",
    "Task",
    "User",
    "Verification",
]
