"""Which module builds a file, and with which tool."""

import re

from harness.errors import SetupError
from harness.git.tree import Tree
from harness.languages.base import Situation
from harness.languages.common import folders_above, inside, require_readable
from harness.languages.java import gradle_rules, maven_rules, paths, pom
from harness.languages.java.shared import GRADLE_BUILDS
from harness.records import Component

MANIFESTS = (pom.POM, *GRADLE_BUILDS, *gradle_rules.SETTINGS)


def project_of(path: str, tree: Tree) -> str:
    """Each module is a project of its own. A manifest among the test data makes none."""
    outside = paths.test_root(path) if "src/" in path else None
    for folder in folders_above(outside or path):
        if any(inside(folder, name) in tree for name in MANIFESTS):
            # A Gradle subproject can be configured wholly from the root, and so have no script.
            module = re.match(r"(.+?)/src/(main|test)/", path)
            is_gradle = inside(folder, pom.POM) not in tree and gradle_rules.has_settings(tree, folder)
            return module[1] if module and is_gradle and len(module[1]) > len(folder.lstrip(".")) else folder
    return "."


def recipes(situation: Situation) -> list[Component]:
    tree, folder = situation.after, situation.folder
    require_readable(inside(folder, pom.POM), tree, pom.parse, "XML")
    guesses = maven_rules.recipes(situation) if inside(folder, pom.POM) in tree else []
    has_script = any(inside(folder, name) in tree for name in GRADLE_BUILDS)
    if has_script or (not guesses and gradle_rules.has_settings(tree, gradle_rules.build_root(tree, folder))):
        guesses += gradle_rules.recipes(situation)[: 1 if guesses else None]
    if not guesses:
        raise SetupError(f"There is no pom.xml or build.gradle in {folder!r} at this commit. Override the recipe.")
    return guesses
