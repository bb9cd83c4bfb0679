"""A feature's statement: its interfaces, where they live, what is documented of them, and the texts that tests need."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from harness.features.examples import examples_of
from harness.features.kinds import Unfit
from harness.features.needs import PLACEHOLDER, Needs
from harness.features.stubs import Line, docstring, header, stub
from harness.features.units import Definition, Module, Unit
from harness.records import Finding, printable

_ROUNDS = 6
_BLANK = Line("")


def statement_of(needs: Needs, tops: Sequence[Unit], screen: Callable[[str], Sequence[Finding]]) -> str:
    """Raises Unfit. Lines of documentation that repeat the code are left out."""
    if not any(_is_described(needs, unit) for unit in needs.interfaces):
        raise Unfit("undocumented", f"There is no docstring or example of {tops[0].name}, or of what goes with it.")
    lines = [*_opening(needs, tops)]
    paths = [unit.path for unit in (*tops, *needs.interfaces, *needs.imports)]
    for path in dict.fromkeys(paths):
        lines += _section(needs, needs.index.modules[path])
    if unplaced := needs.unplaced_attributes():
        lines += [_BLANK, Line(f"These attributes are new too: {_names(unplaced)}.")]
    lines += _texts(needs, "\n".join(line.text for line in lines))
    for _ in range(_ROUNDS):
        texts = [printable(line.text) for line in lines]
        statement = "\n".join(texts) + "\n"
        if not (leaks := [finding for finding in screen(statement) if finding.severity == "leak"]):
            return statement
        ends = accumulate(len(text) + 1 for text in texts)
        mended: list[Line] = []
        for line, text, end in zip(lines, texts, ends, strict=True):
            is_leak = any(leak.start < end - 1 and end - 1 - len(text) < leak.end for leak in leaks)
            mended += line.instead if is_leak and line.instead is not None else [line]
        if mended == lines:
            break
        lines = mended
    raise Unfit("leaky_statement", f"The statement needs {leaks[0].text[:200]!r}, and {leaks[0].evidence}.")


def _is_described(needs: Needs, unit: Unit) -> bool:
    nodes = (each for node in unit.nodes for each in ast.walk(node) if isinstance(each, Definition))
    return any(map(ast.get_docstring, nodes)) or bool(examples_of(needs.survey, unit))


def _opening(needs: Needs, tops: Sequence[Unit]) -> Iterator[Line]:
    package = needs.index.import_name(tops[0].path)[0]
    others = (unit for unit in needs.interfaces if unit.is_code and unit not in tops)
    units = [*(unit for unit in tops if unit.owner not in needs.removal.units), *others]
    names = [f"`{unit.name}`" for unit in units[:3]] + [f"{len(units) - 3} more"] * (len(units) > 3)
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    yield Line(f"# Implement {listed} in {package}")
    yield _BLANK
    yield Line("The interfaces below do not exist yet. Write them in the files that are named, with these names and")
    yield Line("signatures, so that they behave as described. Any helpers are yours to design. What the project")
    yield Line("already does must keep working.")


def _section(needs: Needs, module: Module) -> Iterator[Line]:
    is_new = module.itself in needs.removal.units
    own = [unit for unit in needs.interfaces if unit.path == module.path]
    imports = [unit for unit in needs.imports if unit.path == module.path]
    blocks = [list(docstring(module.tree, "")) if is_new else [], list(_imports(imports))]
    owner = None
    for unit in own:
        if unit.owner and unit.owner is not owner:
            *_, node = (each for each in unit.owner.nodes if isinstance(each, Definition))
            blocks.append([*header(module, node), Line("    # This class exists, and gains:")])
        owner = unit.owner
        blocks += [list(stub(module, node, needs.attributes, "    " * bool(owner))) for node in unit.nodes]
    code = [line for block in blocks if block for line in (*block, _BLANK)][:-1]
    name = ".".join(needs.index.import_name(module.path))
    yield from (_BLANK, Line(f"## `{module.path}` ({'new ' * is_new}module `{name}`)"))
    yield from _fenced(code, "python")
    if listed := [unit.name for unit in (*imports, *own) if unit.name in module.exported]:
        yield from (_BLANK, Line(f"Its list of exported names has {_names(listed)}."))
    for unit in own:
        if unit.kind == "statement":
            called = sorted({used.name for used in needs.index.uses[unit] if used.is_code})
            yield from (_BLANK, Line(f"Run as a program, it starts {_names(called) or 'the same interface'}."))
        if attributes := needs.attributes_of(unit):
            yield from (_BLANK, Line(f"Attributes of a `{unit.name}`: {_names(attributes)}."))
        if attributes := needs.attributes_from(unit):
            about = f"`{unit.name}` provides these attributes, on itself or on what it makes or is given"
            yield from (_BLANK, Line(f"{about}: {_names(attributes)}."))
    shown = [example for unit in own for example in examples_of(needs.survey, unit)]
    yield from _fenced([Line(f">>> {call}\n{result}", ()) for call, result in shown], "pycon")


def _imports(units: Sequence[Unit]) -> Iterator[Line]:
    by_origin: dict[str, list[str]] = {}
    for unit in units:
        node, alias = unit.nodes[0], ast.unparse(unit.aliases[0])
        if isinstance(node, ast.ImportFrom):
            by_origin.setdefault("." * node.level + (node.module or ""), []).append(alias)
        else:
            yield Line(f"import {alias}")
    yield from (Line(f"from {origin} import {', '.join(names)}") for origin, names in by_origin.items())


def _texts(needs: Needs, said: str) -> list[Line]:
    """Each as exactly as the screen allows: whole, then without its placeholders, then only what the tests hold."""
    lines = []
    for text, parts in needs.texts().items():
        if not re.search(rf"(?<!\w){re.escape(text)}(?!\w)", said):
            pieces = tuple(Line(repr(part)) for part in parts)
            lines.append(Line(repr(text), (Line(repr(PLACEHOLDER.sub("…", text)), pieces),)))
    about = "Messages and values are worded exactly so. A placeholder or … stands for a part that varies."
    return [_BLANK, Line("## Exact texts"), _BLANK, Line(about), *_fenced(lines, "text")] if lines else []


def _fenced(lines: Sequence[Line], language: str) -> list[Line]:
    longest = max((len(run) for line in lines for run in re.findall("`+", line.text)), default=0)
    fence = "`" * max(3, longest + 1)
    return [_BLANK, Line(fence + language), *lines, Line(fence)] if lines else []


def _names(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
