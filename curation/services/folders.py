"""`mine --path`: keeping to some of a repository's folders."""

from collections.abc import Sequence
from dataclasses import replace

from harness.environments.projects import is_within, touched_projects
from harness.errors import PatchmillError
from harness.git.mirror import Commit, Mirror
from harness.git.process import git, own_environment
from harness.git.store import Store
from harness.sources.history import main_language
from harness.states import States


def check_folders(mirror: Mirror, commits: Sequence[Commit], folders: Sequence[str]) -> None:
    """A misspelt folder would otherwise look like a history with no tests."""
    for folder in folders if commits else ():
        names = "".join(f"{commit.sha}:{folder}\n" for commit in commits).encode()
        answer = git("cat-file", "--batch-check=%(objecttype)", environment=own_environment(mirror.path), stdin=names)
        if b"tree" not in answer.splitlines():
            raise PatchmillError(
                f"There is no folder {folder!r} in any of the chosen commits. "
                "Give its path from the repository's root, or choose other commits."
            )


def changes_anything(store: Store, commit: Commit, folders: Sequence[str]) -> bool:
    return not commit.parents or any(is_within(c.path, folders) for c in store.changes(commit.parents[0], commit.sha))


def changes_tests(states: States, folders: Sequence[str]) -> bool:
    return any(is_within(path, folders) for path in states.changed_tests or states.test_roles)


def in_their_language(states: States, folders: Sequence[str]) -> States:
    """A task is in the language of the suites that are run, whatever else its commit changes."""
    projects = touched_projects(states, folders) if folders else []
    if any(project.language is states.layout.main for project in projects):
        return states
    language = main_language(path for project in projects for path in project.changed)
    return States(states.store, replace(states.candidate, language=language)) if language else states


def narrows(states: States, folders: Sequence[str]) -> bool:
    """Whether less is run than without the folders, so that the result may differ."""
    return touched_projects(states, folders) != touched_projects(states)
