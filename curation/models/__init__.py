from curation.models.accounts import ApiToken, FailedSignIn, Invitation, SignInLink, User
from curation.models.attempts import Attempt
from curation.models.audits import Audit
from curation.models.builder import BuilderSession
from curation.models.builds import Build
from curation.models.datasets import Dataset, Entry
from curation.models.evaluations import Evaluation, Sample, Suspect
from curation.models.findings import Finding, Ruling
from curation.models.flaky import FlakyTest, Investigation, Observation, Reading
from curation.models.github import Discovered, Discovery, GitHubLink, PullRequest
from curation.models.jobs import Job
from curation.models.licences import AllowList, Licence, TaskLicence
from curation.models.likeness import Trait
from curation.models.releases import Member, Release
from curation.models.repositories import Commit, Environment, Quarantine, Repository
from curation.models.reviews import Decision, Lease, PolicyVersion, Settlement, Unfinished, Verdict
from curation.models.runs import Answer, Run, Score, Verification
from curation.models.spot import SpotMember, SpotReview
from curation.models.storage import Chunk
from curation.models.tasks import Revision, Task
from curation.models.trail import Event
from curation.models.watch import Recheck, Watch
from curation.models.workers import Worker

__all__ = [
    "AllowList",
    "Answer",
    "ApiToken",
    "Attempt",
    "Audit",
    "Build",
    "BuilderSession",
    "Chunk",
    "Commit",
    "Dataset",
    "Decision",
    "Discovered",
    "Discovery",
    "Entry",
    "Environment",
    "Evaluation",
    "Event",
    "FailedSignIn",
    "Finding",
    "FlakyTest",
    "GitHubLink",
    "Investigation",
    "Invitation",
    "Job",
    "Lease",
    "Licence",
    "Member",
    "Observation",
    "PolicyVersion",
    "PullRequest",
    "Quarantine",
    "Reading",
    "Recheck",
    "Release",
    "Repository",
    "Revision",
    "Ruling",
    "Run",
    "Sample",
    "Score",
    "Settlement",
    "SignInLink",
    "SpotMember",
    "SpotReview",
    "Suspect",
    "Task",
    "TaskLicence",
    "Trait",
    "Unfinished",
    "User",
    "Verdict",
    "Verification",
    "Watch",
    "Worker",
]
