"""Requirements as projects write them: PEP 508 lines, requirements files, and Poetry's own notation."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from harness.git.tree import Tree
from harness.languages.config import items, strings
from harness.text import decoded

THIS_PROJECT = "this-project"
"""Stands for `.` in `.[test]`."""

_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
_LOCAL = re.compile(r"(?:(?:-e|--editable)\s*)?(?:file:)?\./?(\[.*\])?")


def name_of(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def parse(lines: Iterable[str], tree: Tree | None = None, folder: str = "") -> list[Requirement]:
    """What is not a requirement is passed over. With a tree, `-r FILE` is followed from `folder`."""
    return list(_parse(lines, tree or {}, folder, set()))


def _parse(lines: Iterable[str], tree: Tree, folder: str, seen: set[str]) -> Iterator[Requirement]:
    for raw in lines:
        line = re.split(r"(?:^|\s)#|\s--hash", raw)[0].strip()
        if include := _INCLUDE.fullmatch(line):
            path = posixpath.normpath(posixpath.join(folder, include[1]))
            if path in tree and path not in seen:
                seen.add(path)
                yield from _parse(_lines(tree[path]), tree, posixpath.dirname(path), seen)
            continue
        if local := _LOCAL.fullmatch(line):
            line = THIS_PROJECT + (local[1] or "")
        try:
            yield Requirement(line)
        except InvalidRequirement:
            continue


def _lines(content: bytes) -> list[str]:
    text = decoded(content, errors="replace")
    return re.sub(r"\\\r?\n", " ", text).splitlines()


def read_file(tree: Tree, path: str) -> list[Requirement]:
    return parse(_lines(tree.get(path, b"")), tree, posixpath.dirname(path))


def from_poetry(name: str, value: object) -> list[Requirement]:
    lines = []
    for option in items(value) or [value]:
        details = option if isinstance(option, dict) else {"version": option}
        markers = [f"({details['markers']})"] if "markers" in details else []
        for bound in filter(None, poetry_range(str(details.get("python", "*"))).split(",")):
            markers.append(re.sub(r"([<>=!~]+)(.*)", r'python_full_version \1 "\2"', bound))
        if "platform" in details:
            markers.append(f'sys_platform == "{details["platform"]}"')
        extras = ",".join(strings(details.get("extras")))
        line = f"{name}[{extras}]{poetry_range(str(details.get('version', '*')))}"
        lines.append(f"{line}; {' and '.join(markers)}" if markers else line)
    return parse(lines)


def poetry_range(constraint: str) -> str:
    """`^1.2` as `>=1.2,<2`. PEP 440 has no "or", so of `a || b` the last is taken."""
    bounds = []
    for operator, version in re.findall(r"([\^~<>=!]*)\s*(\d[\w.*]*)", constraint.split("|")[-1]):
        numbers = [int(part) for part in re.findall(r"\d+", re.split(r"[a-z*]", version)[0])]
        if operator in ("^", "~"):
            first_nonzero = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
            raised = first_nonzero if operator == "^" else min(1, len(numbers) - 1)
            ceiling = ".".join(map(str, [*numbers[:raised], numbers[raised] + 1]))
            bounds += [f">={version.removesuffix('.*')}", f"<{ceiling}"]
        else:
            bounds.append(f"{operator if operator not in ('', '=') else '=='}{version}")
    return ",".join(bounds)
