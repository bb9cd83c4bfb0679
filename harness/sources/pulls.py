"""Which commits of the clone a merged pull request became."""

from collections.abc import Container, Sequence

from harness.git.mirror import Commit, Mirror
from harness.sources.statements import statement


def landed(mirror: Mirror, last: str, written: Sequence[tuple[str, int]], others: Container[str]) -> list[Commit]:
    """Oldest first: one merge or squash, or the commits of a rebase. None if its change cannot be told from others'.

    GitHub does not say how it merged. A rebase keeps each commit's subject and author's time, which `written`
    holds, and drops merges and empty commits. `others` are the last commits of other pull requests.
    """
    line = mirror.leading_to(last, max(len(written), 1))
    unmatched, found = list(written), list[Commit]()
    for commit in line:
        mark = (commit.subject, int(commit.authored.timestamp()) if commit.authored else 0)
        if len(commit.parents) > 1 and mark in unmatched and not found:
            return []  # Its own merge of the main branch, pushed as it was. The first parent is the feature's.
        if len(commit.parents) != 1 or mark not in unmatched or (found and commit.sha in others):
            break
        unmatched.remove(mark)
        found.append(commit)
    return found[::-1] or line[:1]


def as_one(commits: Sequence[Commit], subject: str) -> Commit:
    """Stands for them all: the last one's tree on the first one's parents."""
    return Commit(commits[-1].sha, commits[0].parents, commits[-1].date, subject)


def told_by_messages(mirror: Mirror, commits: Sequence[Commit]) -> str:
    """The statement of a pull request that closes no issue. Its description would tell of the fix."""
    if len(commits[0].parents) > 1:
        return statement(commits[0].message, [each.message for each in mirror.merged_by(commits[0])])
    return "\n\n".join(dict.fromkeys(filter(None, (statement(commit.message) for commit in commits))))
