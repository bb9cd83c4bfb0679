"""What packages' manifests say of their licence. Nothing in them is run."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harness.languages.config import items, parse_ini, parse_toml, strings, table
from harness.languages.java import pom
from harness.licences import expressions, texts
from harness.licences.records import Statement
from harness.records import digest, printable


@dataclass(frozen=True)
class _File:
    path: str


_Said = Iterator[str | _File]
_LONG_NAMES = {
    r"apache (software )?(licen[cs]e )?(version |v)?2( 0)?( licen[cs]e)?": "Apache-2.0",
    r"mit licen[cs]e( mit)?": "MIT",
}


def read(path: str, content: bytes) -> tuple[list[Statement], list[str]]:
    """Its statements, and the licence files that it points to, by their paths from its folder."""
    try:
        said = [each for each in READERS[path.rpartition("/")[2]](content) if each]
    except (ValueError, RecursionError):
        said = []
        if re.search(rb"(?i)licen[cs]e", content.replace(b"\0", b"")):
            return [Statement(printable(path), doubt="cannot be parsed", key=digest(content))], []
    statements = [statement(path, each) for each in dict.fromkeys(said) if isinstance(each, str)]
    return statements, [each.path for each in said if isinstance(each, _File)]


def statement(path: str, name: str) -> Statement:
    """Of a licence's name, or of its whole text."""
    plain = " ".join(re.findall(r"[^\W_]+", name.lower())).removeprefix("the ")
    known = next((spdx for pattern, spdx in _LONG_NAMES.items() if re.fullmatch(pattern, plain)), "")
    # Cargo once wrote a choice with a slash.
    if expression := known or expressions.canonical(name.strip("\"'").replace("/", " OR ")):
        return Statement(printable(path), expression)
    return texts.read(path, name.encode(errors="replace"))


def _parsed(values: object) -> object:
    if values is None:
        raise ValueError
    return values


def _classified(classifiers: object) -> _Said:
    names = (each.rpartition("::")[2].strip() for each in strings(classifiers) if each.startswith("License ::"))
    # Most end in their short name, which is enough to compare with the files.
    yield from (re.sub(r"^(?:GNU|CC0|Mozilla|Eclipse)\b.*\((.+)\).*", r"\1", name) for name in names)


def _pyproject(content: bytes) -> _Said:
    values = _parsed(parse_toml(content))
    for project in (table(values, "project"), table(values, "tool.poetry"), table(values, "tool.flit.metadata")):
        given = project.get("license")
        yield from _text(table(given).get("text") if isinstance(given, dict) else given)
        yield from (_File(path) for path in _text(table(given).get("file")))
        yield from _classified(project.get("classifiers"))


def _setup_cfg(content: bytes) -> _Said:
    metadata = table(_parsed(parse_ini(content.replace(b"\r", b"\n"))), "metadata")
    yield from _text(metadata.get("license") or metadata.get("license_expression"))
    yield from _classified(metadata.get("classifiers") or metadata.get("classifier"))


def _setup_py(content: bytes) -> _Said:
    text = content.decode(errors="replace")
    yield from (found[1] for found in re.findall(r"""\blicense\s*=\s*(["'])([^\n]+?)\1""", text))
    yield from _classified([found[1] for found in re.findall(r"""(["'])(License ::[^\n]+?)\1""", text)])


def _package_json(content: bytes) -> _Said:
    values = table(json.loads(content))
    for given in (values.get("license"), values.get("licenses")):
        for each in items(given) or [given]:
            for name in _text(each.get("type") if isinstance(each, dict) else each):
                file = re.fullmatch(r"(?i)SEE LICEN[CS]E IN (.+)", name)
                yield _File(file[1]) if file else name


def _cargo(content: bytes) -> _Said:
    values = _parsed(parse_toml(content))
    for package in (table(values, "package"), table(values, "workspace.package")):
        yield from _text(package.get("license"))
        yield from (_File(path) for path in _text(package.get("license-file")))


def _pom(content: bytes) -> _Said:
    if (root := pom.parse(content)) is None:
        raise ValueError
    yield from (pom.value(each, "name") or pom.value(each, "url") for each in root.iterfind("licenses/license"))


def _text(value: object) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value.strip()


READERS: dict[str, Callable[[bytes], _Said]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "package.json": _package_json,
    "Cargo.toml": _cargo,
    "pom.xml": _pom,
}
