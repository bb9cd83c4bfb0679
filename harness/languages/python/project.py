"""What a project's manifests declare, whichever tool they are written for."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.git.tree import Tree, text
from harness.languages.config import items, parse_ini, parse_toml, strings, table
from harness.languages.python import requirements
from harness.languages.python.setup_script import UNKNOWN, setup_arguments

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_REQUIREMENTS_FILE = re.compile(r"([\w.-]+/)?[\w.-]*requirements?[\w.-]*(/[\w.-]+)?\.(txt|in|pip)")


@dataclass
class Project:
    """Paths are relative to the project's folder."""

    name: str = ""
    installable: bool = False
    requires_python: str = ""
    classifiers: list[str] = field(default_factory=list)
    backend: str = ""
    build_requires: list[Requirement] = field(default_factory=list)
    dependencies: list[Requirement] = field(default_factory=list)
    dependencies_unknown: bool = False
    """Only running the build backend can tell them."""
    groups: defaultdict[str, list[Requirement]] = field(default_factory=lambda: defaultdict(list))
    """Extras, dependency groups and requirements files, by a name such as "test"."""
    source_root: str = ""

    def add(self, group: str, found: list[Requirement]) -> None:
        self.groups[canonicalize_name(group)] += found


def read_project(tree: Tree) -> Project:
    """`tree` is rooted at the project's folder."""
    project = Project()
    if "setup.py" in tree:
        project.installable = True
        _read_setuptools(project, setup_arguments(tree["setup.py"]))
    _read_setup_cfg(project, parse_ini(tree.get("setup.cfg", b"")) or {}, tree)
    _read_pyproject(project, parse_toml(tree.get("pyproject.toml", b"")) or {}, tree)
    pipfile = parse_toml(tree.get("Pipfile", b""))
    project.dependencies += _poetry_style(table(pipfile, "packages"))
    project.add("dev", _poetry_style(table(pipfile, "dev-packages")))
    _read_requirements_files(project, tree)
    if project.installable and not project.backend:
        project.backend = "setuptools.build_meta"
        project.build_requires.append(Requirement("setuptools"))
    project.name = canonicalize_name(project.name)
    project.source_root = project.source_root or _guess_source_root(tree)
    return project


def _read_setuptools(project: Project, values: dict[str, Any]) -> None:
    def listed(key: str) -> list[Requirement]:
        return requirements.parse(strings(values.get(key)))

    project.name = _text(values.get("name")) or project.name
    project.requires_python = _text(values.get("python_requires")) or project.requires_python
    project.classifiers += strings(values.get("classifiers"))
    project.source_root = _text(table(values, "package_dir").get("")) or project.source_root
    project.build_requires += listed("setup_requires")
    project.dependencies += listed("install_requires")
    declared = values.get("install_requires", values.get("**"))
    project.dependencies_unknown |= UNKNOWN in [declared, *items(declared)]
    project.add("test", listed("tests_require"))
    for key, lines in table(values, "extras_require").items():
        extra, _, marker = key.partition(":")
        found = requirements.parse(f"{line}; {marker}" if marker else line for line in strings(lines))
        if extra:
            project.add(extra, found)
        else:
            project.dependencies += found


def _read_setup_cfg(project: Project, sections: dict[str, dict[str, str]], tree: Tree) -> None:
    def expand(values: dict[str, str]) -> dict[str, Any]:
        return {
            key.replace("-", "_"): "\n".join(text(tree, name.strip()) for name in value[5:].split(","))
            if value.startswith("file:")
            else value
            for key, value in values.items()
        }

    values = expand(sections.get("metadata", {}) | sections.get("options", {}))
    root = re.search(r"^\s*=\s*(\S+)", values.get("package_dir", ""), re.MULTILINE)
    values["package_dir"] = {"": root[1]} if root else {}
    values["extras_require"] = expand(sections.get("options.extras_require", {}))
    _read_setuptools(project, values)


def _read_pyproject(project: Project, values: dict[str, Any], tree: Tree) -> None:
    build, metadata, tool = table(values, "build-system"), table(values, "project"), table(values, "tool")
    virtual = table(tool, "uv").get("package") is False or table(tool, "poetry").get("package-mode") is False
    project.installable |= bool(build or metadata) and not virtual
    project.backend = _text(build.get("build-backend"))
    project.build_requires += requirements.parse(strings(build.get("requires")))
    project.name = _text(metadata.get("name")) or project.name
    project.requires_python = _text(metadata.get("requires-python")) or project.requires_python
    project.classifiers += strings(metadata.get("classifiers"))
    project.dependencies += requirements.parse(strings(metadata.get("dependencies")))
    if metadata:
        project.dependencies_unknown = "dependencies" in strings(metadata.get("dynamic"))

    flit = table(tool, "flit.metadata")
    project.name = project.name or _text(flit.get("dist-name") or flit.get("module"))
    project.dependencies += requirements.parse(strings(flit.get("requires")))

    groups = table(values, "dependency-groups")
    for named in (
        table(metadata, "optional-dependencies"),
        table(flit, "requires-extra"),
        table(tool, "pdm.dev-dependencies"),
        {"dev": table(tool, "uv").get("dev-dependencies")},
        {name: _group_lines(groups, name, set()) for name in groups},
    ):
        for name, lines in named.items():
            project.add(name, requirements.parse(strings(lines)))
    for name, environment in table(tool, "hatch.envs").items():
        settings = table(environment)
        lines = strings(settings.get("dependencies")) + strings(settings.get("extra-dependencies"))
        lines += [f".[{feature}]" for feature in strings(settings.get("features"))]
        project.add({"default": "dev", "hatch-test": "test"}.get(name, name), requirements.parse(lines))

    setuptools = table(tool, "setuptools")
    for name, source in table(setuptools, "dynamic.optional-dependencies").items():
        for path in strings(table(source).get("file")):
            project.add(name, requirements.read_file(tree, path))
    roots = [
        table(setuptools, "package-dir").get(""),
        *strings(table(setuptools, "packages.find").get("where")),
    ]
    project.source_root = next(filter(None, map(_text, roots)), project.source_root)
    _read_poetry(project, table(tool, "poetry"))


def _group_lines(groups: dict[str, Any], name: str, seen: set[str]) -> list[str]:
    seen.add(name)
    lines = strings(groups.get(name))
    for entry in items(groups.get(name)):
        included = _text(table(entry).get("include-group"))
        if included and included not in seen:
            lines += _group_lines(groups, included, seen)
    return lines


def _read_poetry(project: Project, poetry: dict[str, Any]) -> None:
    dependencies = dict(table(poetry, "dependencies"))
    # Only the lower bound of "~2.7 || ^3.5" matters here, and `poetry_range` keeps the last branch.
    python = requirements.poetry_range(_text(dependencies.pop("python", "")))
    project.requires_python = project.requires_python or python
    project.name = project.name or _text(poetry.get("name"))
    optional = {name: value for name, value in dependencies.items() if table(value).get("optional")}
    project.dependencies += _poetry_style({k: v for k, v in dependencies.items() if k not in optional})
    for extra, names in table(poetry, "extras").items():
        project.add(extra, _poetry_style({name: optional.get(name, "*") for name in strings(names)}))
    project.add("dev", _poetry_style(table(poetry, "dev-dependencies")))
    for name, group in table(poetry, "group").items():
        project.add(name, _poetry_style(table(group, "dependencies")))
    if dependencies:
        project.dependencies_unknown = False


def _poetry_style(dependencies: dict[str, Any]) -> list[Requirement]:
    return [found for name, value in dependencies.items() for found in requirements.from_poetry(name, value)]


def _read_requirements_files(project: Project, tree: Tree) -> None:
    for path in tree:
        compiled_twin = path.endswith(".in") and f"{path[:-3]}.txt" in tree
        if "requirement" not in path or compiled_twin or not _REQUIREMENTS_FILE.fullmatch(path):
            continue
        words = re.split(r"[\W_]+", posixpath.splitext(path)[0])
        group = "-".join(word for word in words if word and not word.startswith("requirement"))
        found = requirements.read_file(tree, path)
        is_main = group in ("", "base", "main", "default", "common", "prod", "runtime")
        if is_main and not project.dependencies and not (project.installable and project.name):
            project.dependencies += found
        else:
            project.add("dev" if is_main else group, found)


def _guess_source_root(tree: Tree) -> str:
    for root in ("src", "lib", "python"):
        has_code = any(path.startswith(f"{root}/") and path.endswith(".py") for path in tree)
        if has_code and f"{root}/__init__.py" not in tree:
            return root
    return "."


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
