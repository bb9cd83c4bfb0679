"""Some of our own modules, packed into a shell script, for an image that cannot install patchmill."""

import ast
import base64
import gzip
import io
import sys
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# What a module needs that its import statements do not show.
_DATA = {
    "harness.runners.pytest": "harness/runners/plugins/patchmill_report.py",
    "harness.runners.node.session": "harness/runners/plugins/node/*js",
    "harness.languages.java.preparation": "harness/languages/java/helpers/*",
}
_LOADED_BY_NAME = {"harness.languages.rust.module_tree": "tree_sitter_rust"}


@dataclass(frozen=True)
class Bundle:
    encoded: str
    """A gzipped tar file in base64. The same modules always give the same text."""
    requirements: tuple[str, ...]
    """The third-party packages that they import, at the versions that we run with."""

    def unpack(self, folder: str) -> str:
        """Bash. `folder` is a shell word."""
        return f"base64 -d <<'BUNDLE' | tar -xzm --no-same-owner -C {folder} || exit\n{self.encoded}BUNDLE\n"


@cache
def bundle(*entries: str) -> Bundle:
    """These modules, and all that they import."""
    files: set[Path] = set()
    foreign: set[str] = set()
    pending = list(entries)
    for name in pending:
        if (top := name.partition(".")[0]) != "harness":
            foreign.add(top)
        elif (file := _file_of(name)) and file not in files:
            files |= {file, *(_ROOT.glob(_DATA[name]) if name in _DATA else ())}
            pending += filter(None, [name.rpartition(".")[0], _LOADED_BY_NAME.get(name), *_imports(file)])
    packages = {package for name in foreign - sys.stdlib_module_names for package in _distributions()[name]}
    encoded = archived({file.relative_to(_ROOT).as_posix(): file.read_bytes() for file in files})
    return Bundle(encoded, tuple(sorted(f"{name.lower()}=={metadata.version(name)}" for name in packages)))


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def _file_of(name: str) -> Path | None:
    """None for a name within a module."""
    place = _ROOT.joinpath(*name.split("."))
    options = (place / "__init__.py", place.with_suffix(".py"))
    # By its exact name: `harness.x.Tree` must not find `tree.py` where the file system ignores case.
    return next((file for file in options if file.is_file() and place.name.islower()), None)


def _imports(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def archived(files: Mapping[str, bytes]) -> str:
    """A gzipped tar file in base64, with no times or owners."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content in sorted(files.items()):
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return base64.encodebytes(gzip.compress(packed.getvalue(), mtime=0)).decode()
