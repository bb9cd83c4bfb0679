"""What go.mod says, or would say if the project had one."""

import posixpath
import re
from collections import Counter

from harness.git.tree import Tree, text

_IMPORTS = re.compile(r"(?ms)^import\s*(\(.*?\)|[^\n]*)")
_IGNORED = re.compile(r"(^|/)(vendor/|testdata/|Godeps/|[_.])")


def directives(manifest: str, verb: str) -> list[list[str]]:
    """The words of each line of this kind, whether it stands alone or in a block."""
    found = re.findall(rf"(?m)^\s*{verb}(?:\s*\(([^)]*)\)|[ \t]+(.+))", re.sub(r"//.*", "", manifest))
    lines = (line for block, single in found for line in (block or single).splitlines())
    return [[word.strip('"`') for word in line.split()] for line in lines if line.strip()]


def first_word(manifest: str, verb: str) -> str:
    return next((words[0] for words in directives(manifest, verb)), "")


def requirements(manifest: str) -> dict[str, str]:
    return {words[0]: words[1] for words in directives(manifest, "require") if len(words) == 2}


def imported_packages(tree: Tree) -> Counter[str]:
    """Those outside the standard library."""
    sources = (text(tree, path) for path in tree if path.endswith(".go") and not _IGNORED.search(path))
    blocks = (block for source in sources for block in _IMPORTS.findall(source.partition("\nfunc ")[0]))
    return Counter(name for block in blocks for name in re.findall(r'"([\w-]+(?:\.[\w-]+)+/[\w./~-]+)"', block))


def guessed_module_path(tree: Tree) -> str:
    """Before go.mod, a project's name shows only in how it imports itself."""
    top = [text(tree, path) for path in tree if path.endswith(".go") and "/" not in path]
    stated = re.search(r'(?m)^package \w+ +// *import "([\w./-]+)"', "\n".join(top))
    if stated := stated or re.search(r"(?m)^go_import_path: *([\w./-]+)", text(tree, ".travis.yml")):
        return stated[1]
    names = {name for source in top for name in re.findall(r"(?m)^package (\w+?)(?:_test)?\b", source)[:1]}
    folders = {posixpath.dirname(path) for path in tree if path.endswith(".go") and not _IGNORED.search(path)}
    votes = Counter[str]()
    for package, uses in imported_packages(tree).items():
        for folder in folders - {""}:
            if package.endswith(f"/{folder}") and (root := package.removesuffix(f"/{folder}")).count("/"):
                votes[root] += uses * (root.count("/") > 1 or not root.startswith("github.com/"))
        if re.sub(r"^go-|[.-]go$|\.v\d+$", "", posixpath.basename(package)) in names:
            votes[package] += uses
    return max(sorted(+votes), key=votes.__getitem__, default="example.invalid/project")
