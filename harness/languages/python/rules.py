"""Recipes for Python projects, from their manifests alone."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from harness.errors import SetupError
from harness.git.tree import Tree, subtree
from harness.languages.base import Role, Situation
from harness.languages.common import folders_above
from harness.languages.python import suite
from harness.languages.python.dependencies import needs_of, not_among
from harness.languages.python.hints import django_settings
from harness.languages.python.interpreters import suitable_versions, usable_from
from harness.languages.python.locks import locked_versions
from harness.languages.python.paths import roles
from harness.languages.python.project import MANIFESTS, Project, read_project
from harness.languages.python.requirements import name_of
from harness.records import Component

# Workspaces have no git history, so tools that read the version from a tag are told it.
_VERSION_VARIABLES = {
    "setuptools-scm": "SETUPTOOLS_SCM_PRETEND_VERSION",
    "hatch-vcs": "SETUPTOOLS_SCM_PRETEND_VERSION",
    "flit-scm": "SETUPTOOLS_SCM_PRETEND_VERSION",
    "vcs-versioning": "SETUPTOOLS_SCM_PRETEND_VERSION",
    "pdm-backend": "PDM_BUILD_SCM_VERSION",
    "pdm-pep517": "PDM_PEP517_SCM_VERSION",
    "poetry-dynamic-versioning": "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "uv-dynamic-versioning": "UV_DYNAMIC_VERSIONING_BYPASS",
    "pbr": "PBR_VERSION",
}
# Coverage gates, timing loops and changing orders would make results slow or unrepeatable.
_PLUGIN_ARGUMENTS = {
    "pytest-cov": ("--no-cov",),
    "pytest-xdist": ("-n0",),
    "pytest-benchmark": ("--benchmark-disable",),
    "pytest-randomly": ("-p", "no:randomly"),
}
_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs")


def project_of(path: str, tree: Tree) -> str:
    nested = (folder for folder in folders_above(path) if any(f"{folder}/{name}" in tree for name in MANIFESTS))
    return next((folder for folder in nested if folder in _projects(tree)), ".")


def _projects(tree: Tree) -> dict[str, Project]:
    manifests = [path for path in tree if posixpath.basename(path) in MANIFESTS and path.count("/") <= 3]
    folders = {posixpath.dirname(path) or "." for path, role in roles(manifests, tree).items() if role is Role.SOURCE}
    projects = {folder: read_project(subtree(tree, folder)) for folder in sorted(folders | {"."})}
    return {
        folder: project
        for folder, project in projects.items()
        if folder == "." or (project.installable and f"{folder}/__init__.py" not in tree)
    }


def recipes(situation: Situation) -> list[Component]:
    folder, projects = situation.folder, _projects(situation.after)
    tree, start = subtree(situation.after, folder), subtree(situation.start, folder)
    project, earlier = projects[folder], read_project(start)
    needs = needs_of(project, tree)
    # One environment serves both sides, so it also holds what only the starting state asks for.
    core = needs.core + not_among(earlier.dependencies + earlier.build_requires, needs.core + needs.testing)
    testing = needs.testing
    if earlier.groups != project.groups:
        testing = testing + not_among(needs_of(earlier, start).testing, core + testing)
    local, core = _with_local_projects(folder, core, testing, projects)
    own_names = {projects[path].name for path in local}
    core, testing, everything = (
        [r for r in found if name_of(r) not in own_names] for found in (core, testing, needs.everything)
    )

    if situation.version and not re.fullmatch(r"3\.\d+", situation.version):
        raise SetupError(f'The recipe asks for Python {situation.version}. Give two numbers, such as "3.12".')
    versions = (
        [situation.version]
        if situation.version
        else suitable_versions(project.requires_python, project.classifiers, situation.date)
    )
    python = {"python_version": versions[0], "python_full_version": f"{versions[0]}.0", "extra": ""}
    names = {name_of(r) for r in core + testing if r.marker is None or r.marker.evaluate(python)}
    pretend = "".join(
        f"{variable}={_version_of(situation.latest_tag)} "
        for variable in sorted({_VERSION_VARIABLES[name] for name in names & _VERSION_VARIABLES.keys()})
    )
    settings = suite.pytest_settings(tree)
    discovery = suite.discovery_arguments(tree, settings)
    roots = (posixpath.relpath(f"/{path}/{projects[path].source_root}", f"/{folder}") for path in local)
    ask_backend = (f"{pretend}pip install --editable .",) if project.dependencies_unknown else ()
    drop_copies = [f"pip uninstall --yes {shlex.join(sorted(own_names - {''}))}"] if any(own_names) else []

    django = {"DJANGO_SETTINGS_MODULE": module} if (module := django_settings(tree)) else {}
    if "django_settings_module" in map(str.lower, settings):
        django = {}

    best = Component(
        language="python",
        version=versions[0],
        runner="pytest",
        folder=folder,
        install=(_install(core + testing), *ask_backend, *drop_copies),
        constraints=tuple(locked_versions(tree, names) or locked_versions(situation.after, names)),
        build=(f"{pretend}pip install --no-deps --no-build-isolation --editable .",) * project.installable,
        variables={"PYTHONPATH": ":".join(map(_under_folder, roots)), **django},
        arguments=(*discovery, *_plugin_arguments(names)),
        paths=suite.suite_paths(tree, settings),
        resolved_at=max(situation.date, usable_from(versions[0])),
    )
    # Some of what is declared may not build here; the tests that need it will fail on both sides.
    optional = [f"{_install([requirement])} || true" for requirement in (everything + testing)[-60:]]
    lenient = replace(best, install=(_install(core), *ask_backend, *optional, *drop_copies), constraints=())
    guesses = [best]
    if best.build and not any(path.endswith(_COMPILED) for path in tree):
        guesses.append(replace(best, build=(), install=(_install(testing + _runtime(core, project)), *drop_copies)))
    if optional or best.constraints:
        guesses.append(lenient)
    guesses += [
        replace(best, version=version, resolved_at=max(situation.date, usable_from(version)))
        for version in versions[1:2]
    ]
    return [*guesses, replace(best, resolved_at=None)]


def _with_local_projects(
    folder: str, core: list[Requirement], testing: list[Requirement], projects: dict[str, Project]
) -> tuple[list[str], list[Requirement]]:
    """Other projects of the repository come from the workspace, never from an index. Their needs are added."""
    local = [folder]
    while True:
        wanted = {name_of(requirement) for requirement in core + testing}
        found = [path for path, project in projects.items() if project.name in wanted and path not in local]
        if not found:
            return local, core
        local += found
        core = core + not_among((r for path in found for r in projects[path].dependencies), core)


def _runtime(core: list[Requirement], project: Project) -> list[Requirement]:
    return [r for r in core if r not in project.build_requires or r in project.dependencies]


def _install(found: Iterable[Requirement]) -> str:
    return f"pip install {shlex.join(sorted(set(map(str, found)), key=str.lower))}"


def _plugin_arguments(names: set[str]) -> list[str]:
    return [word for name, words in _PLUGIN_ARGUMENTS.items() if name in names for word in words]


def _under_folder(root: str) -> str:
    return "$PWD" if root == "." else "$PWD/" + re.sub(r'([$`"\\])', r"\\\1", root)


def _version_of(tag: str) -> str:
    number = re.search(r"\d+(\.\d+)+\S*|\d+$", tag)
    try:
        return Version(number[0] if number else "0.0.1").public
    except InvalidVersion:
        return "0.0.1"
