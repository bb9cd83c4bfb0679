"""Recipes for a Maven module."""

import posixpath
import re
import shlex

from harness.environments.toolchains import can_fetch, version_key
from harness.git.tree import Tree, text
from harness.languages.base import Situation
from harness.languages.common import inside
from harness.languages.java import jdks, pom
from harness.records import Component

_NEWEST_MAVEN = "3.9"
_LEVEL_NAMES = ("source", "target", "release", "testSource", "testTarget", "testRelease")
_LEVEL_PROPERTY = re.compile(r"(java|jdk|javac\.(src|target))\.version")


def recipes(situation: Situation) -> list[Component]:
    tree, folder = situation.after, situation.folder
    root = pom.reactor_root(tree, folder)
    arguments: tuple[str, ...] = ()
    if root != folder:
        module = posixpath.relpath(folder, root)
        arguments = ("-f", posixpath.relpath(inside(root, pom.POM), folder), "-pl", module, "-am")
    dropped = sorted(_dependencies(situation.start, folder).items())
    also = [coordinates for name, coordinates in dropped if name not in _dependencies(tree, folder)]
    fetch = shlex.join(["mvn", "-B", *arguments, "-DskipTests", *[f"-Dpatchmill.also={','.join(also)}"] * bool(also)])

    def component(jdk: int, maven: str, prepare: tuple[str, ...]) -> Component:
        return Component(
            language="java",
            version=str(jdk),
            runner="maven",
            folder=folder,
            install=(*prepare, f"{fetch} test"),
            build=(shlex.join(["mvn", "-B", *arguments, "process-test-classes"]),),
            arguments=arguments,
            pinned=not _has_floating_versions(tree, folder),
            tools={"maven": maven},
        )

    asked = [jdks.major(situation.version)] if situation.version[:1].isdigit() else []
    first, *others = asked or jdks.suitable(_levels(tree, folder), situation.date)
    maven, *newer = _maven_versions(tree, root)
    prepare, *other_parents = _parent_steps(tree, folder)
    return [
        component(first, maven, prepare),
        *(component(first, maven, steps) for steps in other_parents),
        *(component(jdk, maven, prepare) for jdk in others),
        *(component(first, version, prepare) for version in newer),
    ]


def _levels(tree: Tree, folder: str) -> set[int]:
    """The language levels that the module and those it needs are compiled for, and the JDK that they insist on."""
    written = []
    for module in pom.with_upstream(tree, folder):
        known, root = pom.properties(tree, module), pom.at(tree, module)
        compilers = root.findall("build//plugin[artifactId='maven-compiler-plugin']")
        found = [each.text or "" for plugin in compilers for each in plugin.iter() if each.tag in _LEVEL_NAMES]
        found += [known.get(f"maven.compiler.{name}", "") for name in _LEVEL_NAMES]
        found += [value for name, value in known.items() if _LEVEL_PROPERTY.fullmatch(name)]
        found += [each.text or "" for each in root.iterfind("build//requireJavaVersion/version")]
        written += [pom.expand(each, known).lstrip("[") for each in found]
    levels = {jdks.major(each) for each in written if re.match(r"(1\.)?[1-9]", each)}
    uses_modules = inside(folder, "src/main/java/module-info.java") in tree
    return {level for level in levels if level < 100} | ({9} if uses_modules else set())


def _maven_versions(tree: Tree, root: str) -> list[str]:
    """The host's first, unless it is older than the wrapper's. The wrapper itself is never run."""
    host = [jdks.minor(found.version) for found in jdks.host_tools("maven")[:1]]
    if not host:
        return [_NEWEST_MAVEN]
    if not can_fetch() or version_key(host[0]) >= version_key(_NEWEST_MAVEN):
        return host
    wrapper = re.search(r"apache-maven-(\d+\.\d+)", text(tree, inside(root, ".mvn/wrapper/maven-wrapper.properties")))
    wants_newer = wrapper and version_key(wrapper[1]) > version_key(host[0])
    return [_NEWEST_MAVEN, *host] if wants_newer else [*host, _NEWEST_MAVEN]


def _parent_steps(tree: Tree, folder: str) -> list[tuple[str, ...]]:
    """Snapshots are deleted in time, so an outside parent is taken at its release, as it is, or at the one before."""
    *_, top = pom.lineage(tree, folder)
    version = pom.value(pom.at(tree, top), "parent/version")
    if not re.fullmatch(r"[\w.-]+-SNAPSHOT", version):
        return [()]

    def use(release: str) -> tuple[str, ...]:
        path = posixpath.relpath(inside(top, pom.POM), folder)
        return (shlex.join(["sed", "-i", f"/<parent>/,/<\\/parent>/s/{version}/{release}/", path]),)

    release = version.removesuffix("-SNAPSHOT")
    earlier = re.sub(r"[1-9]\d*$", lambda number: str(int(number[0]) - 1), release)
    return list(dict.fromkeys([use(release), (), use(earlier)]))


def _dependencies(tree: Tree, folder: str) -> dict[str, str]:
    """Their coordinates, by name. Those whose version an outside parent manages have none."""
    found = {}
    for module in pom.with_upstream(tree, folder):
        known = pom.properties(tree, module)
        for dependency in pom.at(tree, module).iterfind("dependencies/dependency"):
            parts = [pom.expand(pom.value(dependency, tag), known) for tag in ("groupId", "artifactId", "version")]
            coordinates = ":".join(part for part in parts if part and "$" not in part)
            found[":".join(parts[:2])] = coordinates
    return found


def _has_floating_versions(tree: Tree, folder: str) -> bool:
    return any(
        re.search(r":([\[(]|LATEST$|RELEASE$)|-SNAPSHOT$", each) for each in _dependencies(tree, folder).values()
    )
