"""Takes units out of a file so that it reads as if they had never been there."""

import ast
import re
from collections.abc import Sequence, Set

from harness.features.units import Import, Module, Unit, assigned_name, blocks_of, is_text, lines_of

_Listed = ast.alias | ast.expr
_DIRECTIVE = re.compile(r"#!|#.*(coding[:=]|-\*-)|#\s*(flake8|fmt|isort|mypy|pylint|pyright|ruff|type|vim):")
_LICENCE = re.compile(r"copyright|©|\(c\) \d|licen[cs]e|SPDX-|all rights reserved", re.IGNORECASE)


def without(module: Module, units: Set[Unit], names: Set[str] = frozenset()) -> bytes:
    """`names` also leave `__all__`. All lines that stay keep their bytes."""
    own = [unit for unit in units if unit.path == module.path]
    cut = _Cut(module, own, {unit.name for unit in own} | set(names))
    cut.block(module.tree.body, 0)
    return cut.text().encode(module.encoding)


class _Cut:
    def __init__(self, module: Module, units: Sequence[Unit], names: Set[str]) -> None:
        self.module = module
        self.lines: dict[int, str] = dict(enumerate(module.lines, 1))
        self.dead: set[ast.AST] = {node for unit in units for node in unit.nodes if not isinstance(node, Import)}
        self.dead.update(alias for unit in units for alias in unit.aliases)
        for listed in module.exports.values():
            self.dead.update(each for each in listed.elts if isinstance(each, ast.Constant) and each.value in names)

    def _members(self, node: ast.stmt) -> Sequence[_Listed]:
        if node in self.module.exports:
            return self.module.exports[node].elts
        return node.names if isinstance(node, Import) else ()

    def _is_dead(self, node: ast.stmt) -> bool:
        # `__all__ = []` stays where it is added to later.
        if isinstance(node, ast.Assign) and node in self.module.exports and len(self.module.exports) > 1:
            return False
        if members := self._members(node):
            return all(each in self.dead for each in members) and self.module.stands_alone(node)
        inner = [each for block in blocks_of(node) for each in block if not isinstance(each, ast.Pass)]
        inner = [each for each in inner if each not in self.module.fallbacks]
        return node in self.dead or (bool(inner) and all(map(self._is_dead, inner)))

    def block(self, nodes: Sequence[ast.stmt], above: int, *, is_else: bool = False) -> None:
        """`above` is a line before the block that is not its own."""
        dead = list(map(self._is_dead, nodes))
        for at, node in enumerate(nodes):
            # A string below an assignment documents it.
            documents = at > 0 and is_text(node) and bool(assigned_name(nodes[at - 1]))
            dead[at] |= documents and dead[at - 1] and self.module.stands_alone(node)
        for at, node in enumerate(nodes):
            span = lines_of(node)
            if dead[at]:
                follower = nodes[at + 1] if at + 1 < len(nodes) and not dead[at + 1] else None
                heads_a_group = isinstance(node, Import) and follower is not None and follower.lineno == span.stop
                first = span.start if heads_a_group else self._first_line(span.start, above, getattr(node, "name", ""))
                self._delete(first, self._last_line(node, is_last=node is self.module.tree.body[-1]))
            elif members := self._members(node):
                self._thin(node, members)
            else:
                for inner in [node.body] if isinstance(node, ast.ClassDef) else blocks_of(node):
                    self.block(inner, node.lineno, is_else=isinstance(node, ast.If) and inner is node.orelse)
            above = span.stop - 1
        if is_else and all(dead):
            self._drop_else(nodes[0], above)
        elif nodes and all(dead) and nodes is not self.module.tree.body:
            line = self.module.lines[nodes[0].lineno - 1]
            self.lines[nodes[0].lineno] = re.sub(r"\S[^\r\n]*", "pass", line, count=1)

    def _drop_else(self, first: ast.stmt, above: int) -> None:
        """An `elif` is its own first line, so it has gone already."""
        start = lines_of(first).start
        if not re.match(r"\s*elif\b", self.module.lines[start - 1]):
            number = next(n for n in range(start - 1, 0, -1) if not self._is_comment(n) and not self._is_blank(n))
            self._delete(self._first_line(number, above), start)

    def _is_comment(self, number: int) -> bool:
        return 0 < number <= len(self.module.lines) and self.module.lines[number - 1].lstrip().startswith("#")

    def _is_blank(self, number: int) -> bool:
        return 0 < number <= len(self.module.lines) and not self.module.lines[number - 1].strip()

    def _first_line(self, start: int, above: int, name: str = "") -> int:
        """With the comments above it, but for the file's heading and a remark below the previous statement."""
        top = start
        while top - 1 > above and (self._is_comment(top - 1) or self._is_blank(top - 1)):
            top -= 1
        gap = range(top, start)
        first_blank = next((number for number in gap if self._is_blank(number)), None)
        if first_blank is None:
            return top if above else self._below_heading(start, name)
        if not above and not self._is_comment(1):
            first_blank = 0
        return next((number for number in gap if number > first_blank and self._is_comment(number)), start)

    def _below_heading(self, start: int, name: str) -> int:
        """Of the comments from the top of the file to a statement, only directives and a licence are not its own."""
        comments = dict(enumerate(self.module.lines[: start - 1], 1))
        last = max((n for n, line in comments.items() if _DIRECTIVE.match(line) or _LICENCE.search(line)), default=0)
        if not last or not _LICENCE.search(comments[last]):
            return last + 1
        # A licence goes on in ordinary words.
        return next((n for n in range(last + 1, start) if name in re.findall(r"\w+", comments[n])), start)

    def _last_line(self, node: ast.stmt, *, is_last: bool) -> int:
        """With the comments that end its body."""
        last = number = lines_of(node).stop - 1
        while self._is_comment(number + 1) or self._is_blank(number + 1):
            number += 1
            line = self.module.lines[number - 1]
            if self._is_comment(number) and not is_last and len(line) - len(line.lstrip()) <= node.col_offset:
                break
            last = number if self._is_comment(number) else last
        return last

    def _delete(self, first: int, last: int) -> None:
        for number in range(first, last + 1):
            self.lines.pop(number, None)

    def _thin(self, node: ast.stmt, members: Sequence[_Listed]) -> None:
        """Takes the dead names out of an import or of `__all__`."""
        dead = [each for each in members if each in self.dead]
        if not dead:
            return
        first, last = node.lineno, lines_of(node).stop - 1
        text = self.module.text(first, last)
        if "".join(self.lines.get(number, "") for number in range(first, last + 1)) != text:
            raise ValueError(f"line {first} has two lists of names")

        def offset(line: int | None, column: int | None) -> int:
            assert line is not None
            return len(self.module.text(first, line - 1)) + self.module.column(line, column or 0)

        spans = {
            each: (offset(each.lineno, each.col_offset), offset(each.end_lineno, each.end_col_offset))
            for each in members
        }

        def has_own_line(each: _Listed) -> bool:
            start, end = spans[each]
            is_first = not text[:start].rpartition("\n")[2].strip()
            comma = ",?" if each is members[-1] and each.lineno < last else ","
            return is_first and bool(re.match(rf"[ \t]*{comma}[ \t]*(#.*)?\r?\n", text[end:]))

        if all(map(has_own_line, dead)):
            for each in dead:
                top = each.lineno
                following = next((other for other in members if other.lineno > each.lineno), None)
                ends_a_group = not following or following in dead or following.lineno > each.lineno + 1
                while ends_a_group and self._is_comment(top - 1):
                    top -= 1
                self._delete(top, each.lineno)
            return
        kept = [at for at, each in enumerate(members) if each not in self.dead]
        pieces = [text[: spans[members[0]][0]]]
        for at in kept:
            start, end = spans[members[at]]
            gap = "" if at == kept[-1] else text[end : spans[members[at + 1]][0]]
            pieces.append(text[start:end] + (gap if at + 1 in kept else re.sub(r"(?<=\n)[ \t]*#.*\n", "", gap)))
        ending = text[spans[members[-1]][1] :]
        if remark := re.match(r"[\s,)\]]*?([ \t]*#[^\r\n]*)", ending):
            names = {word for each in dead for word in re.findall(r"\w+", text[slice(*spans[each])])}
            is_left_alone = not kept or members[kept[-1]].lineno < members[-1].lineno
            if is_left_alone or names.intersection(re.findall(r"\w+", remark[1])):
                ending = ending[: remark.start(1)] + ending[remark.end(1) :]
        if not kept:
            ending = ending.lstrip(", ")
        elif len(kept) == 1 and isinstance(self.module.exports.get(node), ast.Tuple):
            ending = "," + ending.removeprefix(",")
        self._delete(first, last)
        self.lines[first] = "".join(pieces) + ending

    def text(self) -> str:
        """Of the runs of blank lines that a cut brings together, the longest stays."""
        kept: list[str] = []
        runs: list[list[str]] = [[]]
        for number in range(1, len(self.module.lines) + 1):
            line = self.lines.get(number)
            if line is None:
                runs.append([])
            elif not line.strip():
                runs[-1].append(line)
            else:
                if len(runs) == 1 or (kept and kept[-1].rstrip().endswith(":")):
                    kept += runs[0]
                elif kept:
                    # Blank lines that were inside what went do not count.
                    outer, longest = max(runs[0], runs[-1], key=len), max(runs, key=len)
                    kept += outer or longest[:1]
                kept.append(line)
                runs = [[]]
        return "".join(kept + (runs[0] if len(runs) == 1 else []))
