"""The names that added lines offer to other code."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.audit.fairness.reading import Line, dialect
from harness.audit.fairness.records import Kind
from harness.languages.syntax import syntax_for

_MEMBERS = {
    ".py": re.compile(r"\s*(\w+)\s*(?:=(?!=)|: *\w)"),
    ".js": re.compile(
        r"\s*(?:(?:export|declare|const|let|var|static|public|protected|readonly) )*([\w$]+)\??\s*(?:[:;,]|=(?!=)|$)"
    ),
    ".go": re.compile(r"\s*(?:var |const )?(\w+)(?:$|,|\s+[\w=*\[])"),
    ".rs": re.compile(r"\s*(?:pub(?:\([\w ]+\))? )?(?:const |static (?:mut )?)?(\w+)\s*(?::(?!:)|[,({=]|$)"),
    ".java": re.compile(r"\s*(?:[\w.<>\[\]?, ]+ (?=\w+\s*[=;])|(?=[A-Z][A-Z\d_]+\b))(\w+)\s*(?:[=;,({]|$)"),
}
_TYPE = r"(?:string|number|boolean|bigint|null|undefined|unknown|[A-Z][a-z]\w*(?:<[\w, ]+>)?)(?:\[\])*"
_TYPED = re.compile(rf"[\w$ ]+(?:\??: {_TYPE}(?: \| {_TYPE})*)?")
_IMPORT = re.compile(r"\s*(?:import|from|use|package)\b")
_ASSIGNED = re.compile(r"(\w*)\.([\w$]+)\s*(?::[^=()]+)?=(?![=>])")
_PARAMETER = re.compile(r"(?:^|[(,])\s*(\w+)\s*(?=[:=,)]|$)")
_KEY = re.compile(r"(?:^|[{,])\s*([\w$]+)\s*(?=[:,}]|=(?!=))|(\w*)\??\.([\w$]+)\b(?!\s*\()")
_BUILT_IN = ("Math", "Number", "Object", "Symbol", "process")
_READS_OPTIONS = re.compile(r"(?:kwargs|[oO]pt(?:ion)?s|[cC]onfig|[sS]ettings)\??[.\[]|= (?:opt(?:ion)?s|config)\b")
_LISTED = re.compile(r"\s*(?:pub )?(?:enum|struct|interface|record|type) [^{(]*[{(](.+)[})]")
_OPTION = re.compile(r"-{0,2}([A-Za-z_][\w-]+)")
_LONGEST_SIGNATURE = 12


@dataclass(frozen=True)
class Declaration:
    kind: Kind
    name: str
    line: Line
    owner: str = ""
    signature: str = ""
    is_certain: bool = True
    """False where the line could as well be using a name that exists, which only the starting state can tell."""


def declarations(lines: Sequence[Line], is_new_file: bool) -> Iterator[Declaration]:
    added = [(index, line) for index, line in enumerate(lines) if line.is_added and dialect(line.path)]
    for index, line in added:
        yield from _declared(line, lines[index : index + _LONGEST_SIGNATURE])
    if is_new_file and added and dialect((first := added[0][1]).path) != ".java":
        folder, name = posixpath.split(posixpath.splitext(first.path)[0])
        is_folder = name in ("__init__", "index", "mod") or dialect(first.path) == ".go"
        yield Declaration("module", posixpath.basename(folder) if is_folder else name, first)


def head_of(line: Line) -> tuple[str, str]:
    """The name and the kind of what the line starts to define, or two empty strings."""
    syntax = syntax_for(line.path)
    return (syntax.declared_name(line.code) if syntax else None) or ("", "")


def _declared(line: Line, onwards: Sequence[Line]) -> Iterator[Declaration]:
    language = dialect(line.path)
    name, kind = head_of(line)
    name = name.rpartition(".")[2]
    scopes = [head for outer in list(line.around)[1:] if (head := head_of(outer))[0]]
    owner = next((each.strip("<>[]") for each, what in scopes if what != "function"), "")
    is_local = bool(scopes) and scopes[0][1] == "function"
    if name and kind != "block" and (not is_local or language == ".js"):
        what: Kind = "function" if kind == "function" else "module" if kind == "module" else "class"
        yield Declaration("field" if kind == "variable" else what, name, line, owner, _signature(onwards))
    if language == ".py":
        function = line if kind == "function" else line.above
        if function and head_of(function)[1] == "function" and (function is line or _is_open(function, line)):
            for parameter in _PARAMETER.findall(line.code):
                called = head_of(function)[0]
                signature = _signature(onwards) if function is line else ""
                yield Declaration("keyword", parameter, line, owner if called == "__init__" else called, signature)
    if not name and not is_local and not _IMPORT.match(line.code) and (member := _MEMBERS[language].match(line.code)):
        typed = line.code.partition("=")[0].strip(" \t,;{") if language != ".py" else ""
        if language == ".js" and not _TYPED.fullmatch(typed):
            typed = ""  # In an object, what follows the colon is the value.
        yield Declaration("field", member[1], line, owner, typed if typed != member[1] else "")
    if listed := _LISTED.match(line.code):
        yield from (Declaration("field", each, line, name) for each in re.findall(r"\w+", listed[1]))
    if language in (".py", ".js"):
        yield from _undeclared(line, owner, scopes[0][0] if is_local else "")


def _undeclared(line: Line, owner: str, function: str) -> Iterator[Declaration]:
    """Where nothing has to be declared, setting a field or reading an option is what introduces it."""
    for holder, name in _ASSIGNED.findall(line.code):
        is_own = holder in ("self", "this")
        is_certain = function in ("__init__", "constructor") if is_own else holder in ("exports", "prototype")
        yield Declaration("field", name, line, owner if is_own else "", is_certain=is_certain)
    is_option = bool(_READS_OPTIONS.search(line.code))
    for string in line.strings:
        if match := _OPTION.fullmatch(string):
            yield Declaration("option", match[1].replace("-", "_"), line, is_certain=is_option or string[0] == "-")
    for key, holder, member in _KEY.findall(line.code) if dialect(line.path) == ".js" else ():
        if key or holder not in _BUILT_IN:
            is_certain = bool(_READS_OPTIONS.search(f"{holder}.")) if member else is_option or bool(head_of(line)[0])
            yield Declaration("option", key or member, line, is_certain=is_certain)


def _is_open(function: Line, line: Line) -> bool:
    """Whether the line is one of a parameter list's, rather than of the body."""
    code = line.code.rstrip()
    return function.code.count("(") > function.code.count(")") and bool(re.search(r"(?:,|\).*:)$|^\s*\w+=", code))


def _signature(lines: Sequence[Line]) -> str:
    """Up to where the body starts."""
    python, depth = dialect(lines[0].path) == ".py", 0
    kept: list[str] = []
    source = " ".join((line.text if line.strings else line.code).strip() for line in lines)
    for token in re.findall(r""""(?:[^"\\]|\\.)*"|'[^',<>]*'|=>|interface\{\}|.""", source):
        if not depth and token in ((":",) if python else ("{", ";", "=>")):
            return re.sub(r"(?<=\() |,? (?=\))", "", "".join(kept).strip())
        depth += (token in ("(", "[")) - (token in (")", "]"))
        kept.append(token)
    return ""
