"""What tells whether two rows, or a row and a mined commit, are the same task. It needs no repository."""

from harness import diffs
from harness.formats.published import Published
from harness.languages.base import Role
from harness.languages.layout import Layout
from harness.languages.registry import task_languages
from harness.records import digest
from harness.sources.history import hash_of_change


def change_of(task: Published) -> str:
    """For a real task, the hash that mining gives its commit."""
    candidate = task.candidate
    if not (candidate.gold_patch and candidate.base_commit):
        return digest(task.source_id, task.repo.lower(), candidate.code_hash, " ".join(candidate.statement.split()))
    files = diffs.parse(candidate.gold_patch)
    language = task_languages().get(candidate.language)
    roles = Layout({}, language).roles(file.path for file in files) if language else {}
    change = hash_of_change(candidate, roles if Role.SOURCE in roles.values() else {})
    if not candidate.bug_patch:
        return change
    # Like lines in two places of one file are two bugs.
    return digest(change, candidate.bug_patch)
