"""The projects of a repository that a candidate touches."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harness.languages.base import Language, Role
from harness.languages.layout import Layout
from harness.states import States


@dataclass(frozen=True)
class Project:
    language: Language
    folder: str
    changed: list[str]
    tests_changed: bool


def is_within(path: str, folders: Sequence[str]) -> bool:
    """No folders at all means the whole repository."""
    return not folders or any(folder in (".", path) or path.startswith(f"{folder}/") for folder in folders)


def touched_projects(states: States, within: Sequence[str] = ()) -> list[Project]:
    """Those whose tests changed, and those with tests whose source did. With no change at all, every project."""
    layout, tree = states.layout, states.layout.tree
    roles = states.roles([change.path for change in states.test_changes + states.fix_changes])
    if not roles:
        roles = layout.roles(path for path in tree if _has_tests(layout, path))
    relevant = [path for path, role in roles.items() if role is not Role.OTHER and is_within(path, within)]
    tests = {*states.changed_tests} & {*relevant} or {*states.test_roles} or {*relevant}
    changed: defaultdict[tuple[Language, str], list[str]] = defaultdict(list)
    for language, paths in layout.by_language(relevant).items():
        for path in paths:
            changed[language, language.project_of(path, tree)].append(path)
    found = (Project(*key, paths, not tests.isdisjoint(paths)) for key, paths in changed.items())
    projects = [project for project in found if project.tests_changed or _has_suite(layout, project)]
    if not any(project.tests_changed for project in projects):
        projects = [Project(layout.main, ".", relevant, True)]
    return sorted(projects, key=lambda project: (project.folder, project.language.NAME))


def _has_suite(layout: Layout, project: Project) -> bool:
    return any(
        layout.language(path) is project.language
        and _has_tests(layout, path)
        and project.language.project_of(path, layout.tree) == project.folder
        for path in layout.tree
        if posixpath.splitext(path)[1] in project.language.SUFFIXES and is_within(path, [project.folder])
    )


def _has_tests(layout: Layout, path: str) -> bool:
    inline = layout.inline_tests(path)
    return inline.are_in(layout.tree[path]) if inline else layout.roles([path])[path] is Role.TEST
