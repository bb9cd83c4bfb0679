"""Making sure that the home holds the starting states which a release is to bundle."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from curation.models import Repository, Task
from curation.services import sites
from curation.services.progress import Progress
from harness.errors import CancelledError, PatchmillError
from harness.git.mirror import Mirror
from harness.git.process import git, own_environment

_TRIES = 3
"""Fetches that may fail for one repository. The first brings all that there is."""


def unreachable(tasks: Iterable[Task], repos: Mapping[str, str], progress: Progress) -> dict[int, str]:
    """By task, why its starting state cannot be bundled. Fetches what is missing; a mirror never loses a commit."""
    groups: defaultdict[Repository, list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.repository].append(task)
    lost: dict[int, str] = {}
    for done, (repository, own) in enumerate(groups.items()):
        if progress.stop.is_set():
            raise CancelledError
        progress.report(done, len(groups), f"Finding the starting states of {repository}")
        missing = _missing(repository, {task.current.base_commit for task in own}, repos)
        why = f"its starting state is not in this home (give a clone with `--repo {repository}=PATH`)"
        lost |= {task.pk: why for task in own if task.current.base_commit in missing}
    return lost


def _missing(repository: Repository, commits: set[str], repos: Mapping[str, str]) -> set[str]:
    own = sites.mirror_of(repository.location)
    missing, failed = _lacking(own, commits), set[str]()
    while (untried := missing - failed) and len(failed) < _TRIES:
        commit = min(untried)
        try:
            mirror = sites.mirror_holding(repository.name, commit, repos, repository)
            missing = _lacking(mirror, missing - {commit})
        except PatchmillError:
            failed.add(commit)
            missing = _lacking(own, missing)
    return missing


def _lacking(mirror: Mirror, commits: set[str]) -> set[str]:
    if not commits or not (mirror.path / "objects").is_dir():
        return commits
    asked = sorted(commits)
    names = "".join(f"{commit}^{{tree}}\n" for commit in asked).encode()
    answer = git("cat-file", "--batch-check=%(objecttype)", environment=own_environment(mirror.path), stdin=names)
    return {commit for commit, kind in zip(asked, answer.splitlines(), strict=True) if kind != b"tree"}
