"""Choosing, from all that a project declares, what its tests need."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.git.tree import Tree
from harness.languages.python import suite
from harness.languages.python.hints import ci_hints, django_settings, tox_hints
from harness.languages.python.project import Project
from harness.languages.python.requirements import THIS_PROJECT, name_of

_TEST_GROUPS = ("test", "tests", "testing", "unit", "unittest", "unit-tests", "test-core", "pytest")
_DEV_GROUPS = ("dev", "develop", "development", "ci")
# Slow to install, quick to change, and of no use to tests that do not import them.
# Coverage is not among them: pytest's settings may name its warnings, and then pytest cannot start without it.
_TOOLS = re.compile(
    r"(ruff|black|isort|mypy|pyright|ty|pylint|pyflakes|flake8|pep8|pycodestyle|pydocstyle|autopep8|bandit|yapf"
    r"|pre-commit|prek|tox|nox|hatch|pdm|poetry|pipenv|uv|pip|twine|build|bump2?version|tbump|towncrier|invoke"
    r"|coveralls|codecov|sphinx|sphinxcontrib|mkdocs|mkdocstrings|furo|myst|numpydoc|types|ipython|ipdb|jupyter"
    r"|check-manifest|codespell|pyinstaller|cibuildwheel|pytest-sugar)(-.*)?|.*-(stubs|theme)"
)
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "jwt": "pyjwt",
    "pil": "pillow",
    "pkg-resources": "setuptools",
    "rest-framework": "djangorestframework",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
}
# Installed when imported even if never declared. A guessed name could be anybody's package, so only these.
_WELL_KNOWN = frozenset(
    {"freezegun", "hypothesis", "mock", "parameterized", "pretend", "pytz", "responses", "setuptools", "six"}
    | {"testfixtures", "testtools", "typing-extensions"}
)
_PLUGINS = {
    "pytest-cov": r"--(no-)?cov",
    "pytest-xdist": r"-n(\d*|auto|logical)$|--numprocesses|--dist",
    "pytest-timeout": r"--timeout|timeout$",
    "pytest-asyncio": r"--asyncio-mode|asyncio_mode",
    "pytest-benchmark": r"--benchmark",
    "pytest-django": r"--ds\b|--reuse-db|(?i:django_settings_module)",
}
_BACKEND_HELPERS = {
    "setuptools": ("wheel",),
    "hatchling": ("editables",),
    "pdm": ("editables",),
    "mesonpy": ("ninja",),
    "scikit_build_core": ("cmake", "ninja"),
}


@dataclass(frozen=True)
class Needs:
    core: list[Requirement]
    """To build and import the project, and to start pytest."""
    testing: list[Requirement]
    """What the manifests, hints and imports point to."""
    everything: list[Requirement]
    """All else that is declared, but for developers' tools."""


def needs_of(project: Project, tree: Tree) -> Needs:
    imported = {_distribution(module) for module in suite.imported_by_tests(tree) - sys.stdlib_module_names}

    def is_imported(requirement: Requirement) -> bool:
        name = name_of(requirement)
        return not imported.isdisjoint({name, re.sub(r"^(python-|py)|(-python|-py)$", "", name)})

    def useful(found: Iterable[Requirement]) -> list[Requirement]:
        expanded = _expand_own_extras(found, project, set())
        return [r for r in expanded if is_imported(r) or not _TOOLS.fullmatch(name_of(r))]

    def grouped(names: Iterable[str]) -> list[Requirement]:
        return useful(r for name in names for r in project.groups.get(canonicalize_name(name), ()))

    tox, ci = tox_hints(tree), ci_hints(tree)
    everything = grouped(sorted(project.groups))
    testing = grouped(_TEST_GROUPS) or grouped(_DEV_GROUPS)
    core = _expand_own_extras(project.dependencies, project, set())
    if project.installable:
        helpers = _BACKEND_HELPERS.get(project.backend.partition(".")[0], ())
        core += [*project.build_requires, *map(Requirement, helpers)]
    settings = suite.pytest_settings(tree)
    words = [*suite.added_options(settings), *settings]
    if django_settings(tree):
        words.append("DJANGO_SETTINGS_MODULE")
    for weaker in (
        useful(tox.requirements) + grouped(tox.groups),
        useful(ci.requirements) + grouped(ci.groups),
        [requirement for requirement in everything if is_imported(requirement)],
        [Requirement(name) for name in sorted(imported & _WELL_KNOWN - {project.name})],
        [Requirement(name) for name, sign in _PLUGINS.items() if any(re.match(sign, word) for word in words)],
    ):
        testing += not_among(weaker, core + testing)
    return Needs([*core, Requirement("pytest")], testing, not_among(everything, core + testing))


def not_among(found: Iterable[Requirement], chosen: Iterable[Requirement]) -> list[Requirement]:
    """Two sources may pin one package differently, so the first that names it decides."""
    names = {name_of(requirement) for requirement in chosen}
    fresh: dict[tuple[str, str], Requirement] = {}
    for requirement in found:
        if name_of(requirement) not in names:
            fresh.setdefault((name_of(requirement), str(requirement.marker)), requirement)
    return list(fresh.values())


def _distribution(module: str) -> str:
    name = canonicalize_name(module)
    return _DISTRIBUTIONS.get(name, name)


def _expand_own_extras(found: Iterable[Requirement], project: Project, seen: set[str]) -> list[Requirement]:
    """`project[extra]` must not bring in a published copy of the project."""
    expanded = []
    for requirement in found:
        if name_of(requirement) not in (THIS_PROJECT, project.name):
            expanded.append(requirement)
            continue
        for extra in sorted(set(map(canonicalize_name, requirement.extras)) - seen):
            seen.add(extra)
            expanded += _expand_own_extras(project.groups.get(extra, ()), project, seen)
    return expanded
