"""The file that a module specifier means. Sources are preferred to what is built from them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from harness.git.tree import text
from harness.languages.indexed import IndexedTree, joined

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILT = re.compile(r"(?<![^/])(?:dist|build|lib|out)(?:/(?:cjs|esm?|src))?(?![^/])")
_STRING_OR_NOT_JSON = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)


def file_for(specifier: str, importer: str, tree: IndexedTree) -> str | None:
    for base in _places(specifier, importer, tree):
        if found := _file(base, tree) or _package_entry(base, tree) or _file(joined(base, "index"), tree):
            return found
    return None


def _places(specifier: str, importer: str, tree: IndexedTree) -> Iterator[str]:
    if specifier.startswith("."):
        base = joined(importer, "..", specifier)
        yield base
        yield _BUILT.sub("src", base)
        return
    yield from _aliased(specifier, importer, tree)
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    if (folder := tree.derived(_packages).get("/".join(parts[:length]))) is not None:
        inside = "/".join(parts[length:])
        yield from (joined(folder, each) for each in (inside, f"src/{inside}", _BUILT.sub("src", inside)))


def _file(base: str, tree: IndexedTree) -> str | None:
    """TypeScript imports `x.ts` as `x.js`."""
    stem = _SUFFIX.sub("", base)
    written = [base] if stem != base else []
    return next((path for path in (*written, *(stem + suffix for suffix in _SUFFIXES)) if path in tree), None)


def _package_entry(folder: str, tree: IndexedTree) -> str | None:
    if (manifest := joined(folder, "package.json")) not in tree:
        return None
    package = _json(tree, manifest)
    exported = package.get("exports")
    while isinstance(exported, dict) and exported:
        exported = exported.get(".") or exported.get("default") or next(iter(exported.values()))
    named = [each for each in (package.get("source"), package.get("main"), exported) if isinstance(each, str)]
    sources = [_BUILT.sub("src", each) for each in named if _BUILT.search(each)]
    entries = (joined(folder, each) for each in (*sources, "src/index", *named))
    return next(filter(None, (_file(each, tree) or _file(joined(each, "index"), tree) for each in entries)), None)


def _packages(tree: IndexedTree) -> dict[str, str]:
    folders = reversed(tree.folders_with("package.json"))
    return {str(_json(tree, joined(folder, "package.json")).get("name")): folder for folder in folders}


def _compiler_options(tree: IndexedTree) -> dict[str, dict[str, Any]]:
    folders = tree.folders_with("tsconfig.json")
    options = ((folder, _json(tree, joined(folder, "tsconfig.json")).get("compilerOptions")) for folder in folders)
    return {folder: each for folder, each in options if isinstance(each, dict)}


def _aliased(specifier: str, importer: str, tree: IndexedTree) -> Iterator[str]:
    """By `paths` and `baseUrl` in each tsconfig.json above the importer, which stands in for following `extends`."""
    for folder, options in reversed(tree.derived(_compiler_options).items()):
        if folder and not importer.startswith(f"{folder}/"):
            continue
        base, paths = joined(folder, str(options.get("baseUrl", ""))), options.get("paths")
        for pattern, targets in paths.items() if isinstance(paths, dict) else []:
            prefix, star, _ = pattern.partition("*")
            if isinstance(targets, list) and (specifier.startswith(prefix) if star else specifier == prefix):
                yield from (joined(base, str(each).replace("*", specifier[len(prefix) :])) for each in targets)
        if "baseUrl" in options:
            yield joined(base, specifier)


def _json(tree: IndexedTree, path: str) -> dict[str, Any]:
    """Comments and trailing commas are allowed, as in tsconfig.json."""
    content = text(tree, path)
    # A comma may be trailing only once the comment after it is gone.
    for _ in range(2):
        content = _STRING_OR_NOT_JSON.sub(lambda match: match[1] or "", content)
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
