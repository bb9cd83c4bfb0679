"""Recipes for a Gradle project."""

import re

from harness.environments.toolchains import can_fetch, version_key
from harness.git.tree import Tree, text
from harness.languages.base import Situation
from harness.languages.common import folders_above, inside
from harness.languages.java import jdks
from harness.languages.java.shared import GRADLE_BUILDS
from harness.records import Component

SETTINGS = ("settings.gradle", "settings.gradle.kts")

_FETCHABLE = ("6.8", "7.4", "8.11", "9.3")
"""The last of each major version that conda-forge has. Our init script needs 6.8."""
_NEWEST_JDK = {(6, 8): 15, (7, 0): 16, (7, 3): 17, (7, 6): 19, (8, 5): 21, (8, 10): 23, (8, 14): 24, (9, 1): 25}
_LEVEL = re.compile(
    r"(?:(?:source|target)Compatibility\s*=?|JavaLanguageVersion\.of\(|jvmToolchain\(|release(?:\.set\(|\s*=))"
    r"""\s*(?:JavaVersion\.(?:VERSION_|toVersion\())?["']?(?:1[._])?(\d+)"""
)
_TOOLCHAIN = re.compile(r"(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*(\d+)")
_FLOATING = re.compile(r"""["'][\w.-]+:[\w.-]+:([\w.]*\+|latest\.|[\[(]|[\w.-]+-SNAPSHOT)""")


def has_settings(tree: Tree, folder: str) -> bool:
    return any(inside(folder, name) in tree for name in SETTINGS)


def build_root(tree: Tree, folder: str) -> str:
    return next((each for each in (folder, *folders_above(folder)) if has_settings(tree, each)), folder)


def recipes(situation: Situation) -> list[Component]:
    tree, folder = situation.after, situation.folder
    root = build_root(tree, folder)
    scripts = "\n".join(text(tree, inside(each, name)) for each in {root, folder} for name in GRADLE_BUILDS)
    levels = set(map(int, _LEVEL.findall(scripts)))
    insisted = [jdks.major(situation.version)] if situation.version[:1].isdigit() else []
    guesses = []
    for gradle in _gradle_versions(tree, root):
        key = version_key(gradle)
        newest = max((jdk for since, jdk in _NEWEST_JDK.items() if since <= key), default=11)
        oldest = 17 if key >= (9,) else 8
        toolchains = [jdk for jdk in map(int, _TOOLCHAIN.findall(scripts)) if oldest <= jdk <= newest]
        suitable = jdks.suitable({*levels, oldest} if oldest > 8 else levels, situation.date, newest)
        guesses += [
            Component(
                language="java",
                version=str(jdk),
                runner="gradle",
                folder=folder,
                install=("gradle --no-daemon testClasses",),
                build=("gradle --no-daemon testClasses",),
                pinned=not _FLOATING.search(scripts),
                tools={"gradle": gradle},
            )
            for jdk in (insisted or toolchains[:1] or suitable[:2])
        ]
    return guesses


def _gradle_versions(tree: Tree, root: str) -> list[str]:
    """Scripts rarely survive a major version, so the wrapper's comes first. The wrapper itself is never run."""
    host = [jdks.minor(each.version) for each in jdks.host_tools("gradle") if version_key(each.version) >= (6, 8)]
    wrapper = re.search(r"gradle-(\d+)\.\d", text(tree, inside(root, "gradle/wrapper/gradle-wrapper.properties")))
    if not wrapper:
        return host[:1] or [_FETCHABLE[-2]]
    wanted = int(wrapper[1])
    known = [*host, *(_FETCHABLE if can_fetch() or not host else ())]
    nearest = min(known, key=lambda version: abs(version_key(version)[0] - wanted))
    return list(dict.fromkeys([nearest, *host[:1]]))
