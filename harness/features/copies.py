"""Finds other copies of a library's code, from which a solver could read it, or the tests could run it."""

import ast
import io
import json
import os
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.features.index import Index
from harness.features.units import Definition, Module, Unit, is_text, lines_of

_LARGEST_FILE = 5_000_000
_SHORTEST_LINE = 8
_SHARE = 0.8
_LINES_WITHOUT_NAME = 8
# Of a patch, a doctest, a quotation or a comment.
_MARGIN = re.compile(rb"(>>>|\.\.\.|[-+>#])\s*")
_MOST_MARGINS = 3
_BYTECODE = (".pyc", ".pyo")
_ARCHIVES = (".whl", ".zip", ".egg", ".pyz", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def copied_units(index: Index, environment: Path) -> dict[Unit, str]:
    """Where the copy of each is. A stub file holds no code, so it is never one."""
    units = [unit for unit in index.units if unit.is_code and not index.is_test(unit)]
    telling = {unit: _telling_lines(unit, index.modules[unit.path]) for unit in units}
    holders: dict[bytes, list[Unit]] = defaultdict(list)
    by_stem: dict[str, list[Unit]] = defaultdict(list)
    for unit, lines in telling.items():
        by_stem[_stem(unit.path)].append(unit)
        for line in lines:
            holders[line].append(unit)
    found: dict[Unit, str] = {}
    for place, content in _places(index, environment, set(by_stem)):
        if place.endswith(_BYTECODE):
            found |= {unit: place for unit in by_stem.get(_stem(place), ()) if unit.name.encode() in content}
            continue
        present = _lines_in(content)
        for unit, shared in Counter(unit for line in present for unit in holders.get(line, ())).items():
            is_alike = place != unit.path and shared >= _SHARE * len(telling[unit])
            if is_alike and _is_copy(unit, telling[unit] & present, place, content):
                found.setdefault(unit, place)
    return found


def _lines_in(content: bytes) -> set[bytes]:
    """Each with and without its margin, as a line of code may itself start with a sign."""
    lines = inner = set(map(bytes.strip, content.splitlines()))
    for _ in range(_MOST_MARGINS):
        inner = {line[margin.end() :] for line in inner if (margin := _MARGIN.match(line))}
        lines = lines | inner
    return lines


def _is_copy(unit: Unit, shared: set[bytes], place: str, content: bytes) -> bool:
    """Two classes may well have the same short method, and one line may be anywhere by chance."""
    if len(shared) >= _LINES_WITHOUT_NAME:
        return True
    heads = [rb"\b(?:def|class) %b\b" % re.escape(name.encode()) for name in unit.name.split(".")]
    if not all(re.search(head, content) for head in heads):
        return False
    if len(shared) > 1 or _stem(place) == _stem(unit.path):
        return True
    definitions = re.findall(rb"(?s)(?:async )?%b.*?(?=\b(?:def|class) \w+[(:\[]|\Z)" % heads[-1], content)
    return any(shared <= _lines_in(each) for each in definitions)


def _cells(notebook: bytes) -> bytes:
    """A notebook holds its lines as strings of JSON."""
    try:
        return "\n".join("".join(cell["source"]) for cell in json.loads(notebook)["cells"]).encode(errors="replace")
    except (ValueError, KeyError, TypeError, RecursionError):
        return notebook


def _telling_lines(unit: Unit, module: Module) -> set[bytes]:
    """Those of its bodies, without docstrings, which the statement gives anyway."""
    definitions = (each for node in unit.nodes for each in ast.walk(node) if isinstance(each, Definition))
    bodies = (each for node in definitions for each in node.body if not isinstance(each, Definition))
    numbers = {number for node in bodies if not is_text(node) for number in lines_of(node)}
    lines = (module.lines[number - 1].strip() for number in numbers)
    return {line.encode() for line in lines if len(line) >= _SHORTEST_LINE and not line.startswith("#")}


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _places(index: Index, environment: Path, stems: set[str]) -> Iterator[tuple[str, bytes]]:
    for path in index.tree:
        if path.endswith(_ARCHIVES):
            yield from _members(path, index.tree[path], stems)
        elif path.endswith(".ipynb"):
            yield path, _cells(index.tree[path])
        elif not path.endswith(".pyi") and len(content := index.tree[path]) <= _LARGEST_FILE:
            yield path, content
    for folder, _, names in os.walk(environment):
        # Bytecode in `__pycache__` is of the source beside it.
        for name in names if os.path.basename(folder) != "__pycache__" else ():
            file = Path(folder, name)
            if name.endswith((".py", *_BYTECODE)) and _stem(name) in stems and not file.is_symlink():
                with suppress(OSError):
                    if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
                        yield f"the environment's {file.relative_to(environment)}", file.read_bytes()


def _members(path: str, content: bytes, stems: set[str]) -> Iterator[tuple[str, bytes]]:
    def wanted(name: str, size: int) -> bool:
        return name.endswith((".py", *_BYTECODE)) and _stem(name) in stems and size <= _LARGEST_FILE

    with suppress(zipfile.BadZipFile, tarfile.TarError, zlib.error, OSError, EOFError, RuntimeError):
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for entry in archive.infolist():
                    if wanted(entry.filename, entry.file_size):
                        yield f"{path}/{entry.filename}", archive.read(entry)
        else:
            with tarfile.open(fileobj=io.BytesIO(content)) as tar:
                for member in tar:
                    if member.isfile() and wanted(member.name, member.size) and (file := tar.extractfile(member)):
                        yield f"{path}/{member.name}", file.read()
