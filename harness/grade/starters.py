"""The files through which a recipe's own command starts the tests."""

import posixpath
import re

from harness.records import Component, Recipe
from harness.runners.base import from_root

_WORD = re.compile(r"[^\s'\"=;&|()<>]+")
_TASK_FILES = re.compile(
    r"(?i)(gnu)?makefile|\.?justfile|taskfile\.ya?ml|rakefile|(gulp|grunt)file\..*|noxfile\.py|tasks\.py"
    r"|.*\.(mk|sh|bash)"
)
_OWN_COMMANDS = ("exit-code", "junit", "tap")
"""The runners that believe what their command says. The others hear from the test framework itself."""


def starts_tests(recipe: Recipe, path: str) -> bool:
    """A patch could have such a file report success, and run nothing."""
    return any(_starts(component, path) for component in recipe.components if component.runner in _OWN_COMMANDS)


def _starts(component: Component, path: str) -> bool:
    words = set(_WORD.findall(component.command))
    name = posixpath.basename(path)
    if name == "package.json":
        return not words.isdisjoint({"npm", "yarn", "pnpm"})
    return bool(_TASK_FILES.fullmatch(name)) or path in {posixpath.normpath(from_root(component, w)) for w in words}
