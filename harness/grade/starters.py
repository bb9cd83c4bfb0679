"""The files through which a recipe's own command starts the tests."""

import posixpath
import re

from harness.git.tree import Tree, text
from harness.records import Component, Recipe
from harness.runners.base import from_root

_WORD = re.compile(r"[^\s'\"=;&|()<>]+")
_TASK_FILES = re.compile(
    r"(?i)(gnu)?makefile|\.?justfile|taskfile\.ya?ml|rakefile|(gulp|grunt)file\..*|noxfile\.py|tasks\.py"
    r"|.*\.(mk|sh|bash)"
)
_STARTED = re.compile(
    r"(?m)(?:\b(?:node|tsx|ts-node|python[\d.]*|(?:ba)?sh|perl|ruby)|\$[({]?(?:NODE|PYTHON)\w*[)}]?)"
    r" +(?:-\S+ +)*([\w./-]+)|(?:^|[;&|\"])[ \t@]*(\./[\w./-]+)"
)
_MANAGERS = ("npm", "yarn", "pnpm")
_OWN_COMMANDS = ("exit-code", "junit", "tap")
"""The runners that believe what their command says. The others hear from the test framework itself."""


def starts_tests(recipe: Recipe, path: str, tree: Tree) -> bool:
    """A patch could have such a file report success, and run nothing. `tree` is the task's own."""
    return any(_starts(component, path, tree) for component in recipe.components if component.runner in _OWN_COMMANDS)


def _starts(component: Component, path: str, tree: Tree) -> bool:
    words = set(_WORD.findall(component.command))
    name = posixpath.basename(path)
    if name == "package.json":
        return not words.isdisjoint(_MANAGERS)
    return bool(_TASK_FILES.fullmatch(name)) or path in _programs(component, words, tree)


def _programs(component: Component, words: set[str], tree: Tree) -> set[str]:
    """The files that the command names, and the programs that Makefiles and scripts among them start."""
    waiting = [*words]
    waiting += ["Makefile", "makefile", "GNUmakefile"] * ("make" in words)
    waiting += ["package.json"] * (not words.isdisjoint(_MANAGERS))
    found = set()
    while waiting:
        word = waiting.pop()
        for spelling in (word, f"{word}.js", f"{word.replace('.', '/')}.py"):
            path = posixpath.normpath(from_root(component, spelling))
            if path in found or not (path in tree or word in words):
                continue
            found.add(path)
            name = posixpath.basename(path)
            if _TASK_FILES.fullmatch(name) or name == "package.json" or "." not in name:
                waiting += ["".join(started) for started in _STARTED.findall(text(tree, path))]
    return found
