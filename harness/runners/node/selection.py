"""Choosing files and tests on a Node.js runner's command line."""

import re
import shlex
from collections.abc import Iterable, Sequence

from harness.git.tree import Tree
from harness.languages.javascript import globs, paths
from harness.records import Component, Evidence
from harness.runners.base import file_of, within
from harness.runners.node.session import SEPARATOR

_LONGEST_PATTERN = 60_000


def command(component: Component, default: str, *words: str) -> str:
    """`component.command` is shell. It may start with variables, and holds no reporter and no coverage."""
    return f"{component.command.strip() or default} {shlex.join([*component.arguments, *words])}".strip()


def escaped(text: str) -> str:
    """For a regular expression of JavaScript's."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def test_files(component: Component, tree: Tree) -> list[str]:
    """Those that look like tests, relative to the component's folder."""
    return [own for path in paths.test_files(component.folder, tree) if (own := within(component, path))]


def matching(component: Component, files: Iterable[str]) -> list[str]:
    """Of these files, those that `component.paths` names, itself or by their folder."""
    patterns = [each for path in component.paths for each in (path, f"{path.rstrip('/')}/**/*.{{js,cjs,mjs,ts}}")]
    return globs.select(files, patterns)


def unloadable(component: Component, evidence: Evidence) -> list[str]:
    return [own for each in evidence.still_failing if "::" not in each and (own := within(component, each))]


def passing_files(component: Component, evidence: Evidence) -> list[str]:
    files = {within(component, file_of(test)) for test in evidence.fail_to_pass + evidence.pass_to_pass}
    return sorted(file for file in files if file and file.endswith(paths.CODE))


def titles(tests: Iterable[str]) -> set[str]:
    return {re.sub(r" #\d+$", "", test.partition("::")[2]) for test in tests} - {""}


def any_of(names: Iterable[str]) -> str:
    """Runners join the titles of a test and its suites with a space. "" if it would not fit in an argument."""
    pattern = "|".join(escaped(name).replace(SEPARATOR, " (?:> )?") for name in sorted(names))
    return f"(?:{pattern})" if 0 < len(pattern) < _LONGEST_PATTERN else ""


def failing(evidence: Evidence) -> str:
    """A pattern for the whole names of tests that fail with the fix, unless one that counts has the same name."""
    pattern = any_of(titles(evidence.still_failing) - titles(evidence.fail_to_pass + evidence.pass_to_pass))
    return pattern and f"^ ?{pattern}$"


def all_but_failing(evidence: Evidence, option: str) -> Sequence[str]:
    pattern = failing(evidence)
    return [f"{option}=^(?!{pattern})"] if pattern else []


def plain_targets(component: Component, targets: Sequence[str], evidence: Evidence) -> Sequence[str]:
    """None stands for the whole suite, which will not do if a file of it cannot load."""
    return passing_files(component, evidence) if targets or unloadable(component, evidence) else []


def with_variables(command: str, variables: str) -> str:
    """After the command's own, which they may extend."""
    own = re.match(r"""(\w+=(?:'[^']*'|"[^"]*"|[^\s'"])*\s+)*""", command)
    end = own.end() if own else 0
    return f"{command[:end]}{variables} {command[end:]}" if variables else command


def as_glob(pattern: str) -> str:
    return re.sub(r"[^\w*?/.{},-]", r"\\\g<0>", pattern)
