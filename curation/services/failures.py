"""One odd commit, task or patch must not end the work on all the others."""

from django import db

from curation.crashes import explain_crash, is_disk_full
from curation.home import open_home
from harness.errors import CancelledError, DiskError, PatchmillError
from harness.git.process import GitError
from harness.records import Reason, Verification, printable
from harness.sandbox.base import SandboxError
from harness.space import distrust_if_full


def explain(error: Exception) -> str:
    """The error in words, as that item's result. One that would strike every item is raised again."""
    if is_disk_full(error) or isinstance(error, CancelledError | DiskError | SandboxError | db.Error):
        raise error
    distrust_if_full(open_home())
    if isinstance(error, GitError):
        return printable(f"git could not do it: {str(error)[:500]}")
    return printable(str(error) if isinstance(error, PatchmillError) else explain_crash(error))


def could_not_verify(error: Exception) -> Verification:
    return Verification(Reason.PATCH if isinstance(error, GitError) else Reason.ENVIRONMENT, explain(error))
