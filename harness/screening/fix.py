"""What a gold patch changes, in the terms that a statement could give away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from harness import diffs
from harness.git.tree import Tree, text
from harness.languages.conventions import is_named_as_test
from harness.languages.syntax import Definition, Kind, Syntax, innermost, syntax_for
from harness.records import Finding
from harness.screening.interfaces import Interface, interface_of
from harness.screening.statement import tokens

_DOCUMENTATION = re.compile(
    r"\.(md|markdown|rst|adoc|txt)$|^(docs?|changelog\.d|changes|newsfragments)/"
    r"|(^|/)(readme|changelog|changes|history|news|authors|contributors|licen[cs]e)$",
    re.IGNORECASE,
)
_LONGEST_CODE = 400
_MOST_LINES = 100_000
_PRIVATE = re.compile(r"_(?!_\w+__$)")
_METHOD = re.compile(r"\((self|cls)\b")
# For the hunk headings of languages that have no syntax module: the word before the parameters.
_CALLABLE = re.compile(r"^(?:func \([^)]*\))?[^(=]*?\b(?!(?:if|for|while|switch|func|function)\b)(\w+)\(")


@dataclass(frozen=True)
class ChangedName:
    definition: Definition
    """Without the starting state, only its first line is known: 0 if that is above the hunk."""
    first_change: diffs.Line
    line: int
    """Where that is in the old file."""
    is_new: bool = False


@dataclass(frozen=True)
class ChangedFile:
    path: str
    edits: tuple[diffs.Edit, ...]
    names: tuple[ChangedName, ...]
    old_text: str
    """The file before the fix, or as much of it as the patch shows."""
    is_new: bool
    diff: diffs.FileDiff
    defined: frozenset[str] = frozenset()
    """The names that the fix defines or changes, in any of its files."""
    interface: Interface = field(default_factory=Interface)
    """Of its new public definitions."""
    declared: str = ""
    """The tokens of such declarations in any of the fix's files, between spaces. A statement may have to give them."""

    @cached_property
    def old_tokens(self) -> list[str]:
        return tokens(self.old_text)

    @cached_property
    def lines(self) -> list[diffs.Line]:
        return [line for edit in self.edits for line in edit.lines]

    @cached_property
    def changed_tokens(self) -> frozenset[str]:
        return frozenset(token for line in self.lines for token in tokens(line.text))

    def giving_away(self, line: diffs.Line, finding: Finding) -> Finding:
        """The finding, tied to one changed line of this file."""
        return replace(
            finding,
            path=self.diff.path,
            side="new" if line.kind == "added" else "old",
            line=line.new_number or line.old_number or 0,
            code=line.text.strip()[:_LONGEST_CODE],
        )


def changed_files(changes: Sequence[diffs.FileDiff], start: Tree | None) -> list[ChangedFile]:
    """All but documentation, which says what a fix does and is not the fix, and tests that come with the code."""
    code = [diff for diff in changes if not _DOCUMENTATION.search(diff.path)]
    product = [diff for diff in code if not is_named_as_test(diff.path)]
    files = [_changed_file(diff, start) for diff in product or code]
    defined = frozenset(name.definition.name for file in files for name in file.names)
    declared = f" {' '.join(token for file in files for token in tokens(file.interface.declarations))} "
    return [replace(file, defined=defined, declared=declared) for file in files]


def _changed_file(diff: diffs.FileDiff, start: Tree | None) -> ChangedFile:
    path = diff.old_path or diff.path
    syntax = syntax_for(diff.path)
    names = [name for hunk in diff.hunks for name in _names_in_hunk(hunk, syntax)]
    old_text = "\n".join(line.text for hunk in diff.hunks for line in hunk.lines if line.kind != "added")
    new_text = _as_shown(diff)
    if start is not None and diff.hunks and diff.old_path in start:
        old_text = text(start, path)
        new_text = _patched(old_text, list(diffs.edits(diff)))
        if syntax:
            # Syntax trees leave local functions out, but the patch may show the one around a change.
            shown = [name for name in names if name.definition.start_line and not name.is_new]
            names = list(_names_in_file(diff, old_text, syntax))
            functions = [name.definition for name in names if name.definition.kind == "function"]
            known = {definition.name for definition in functions}
            local = (name for name in shown if name.definition.name not in known)
            names += [name for name in local if innermost(functions, name.definition.start_line)]
    order = {line: index for index, line in enumerate(line for hunk in diff.hunks for line in hunk.lines)}
    names.sort(key=lambda name: order[name.first_change])
    by_name = {name.definition.qualified_name: name for name in reversed(names) if name.definition.kind != "block"}
    public = (name for name in names if name.is_new and not _PRIVATE.match(name.definition.name))
    new = {(name.definition.name, name.first_change.new_number or 0) for name in public}
    interface = interface_of(diff.path, new_text, new)
    edits, changed = tuple(diffs.edits(diff)), tuple(by_name.values())
    return ChangedFile(path, edits, changed, old_text, not diff.old_path, diff, interface=interface)


def _as_shown(diff: diffs.FileDiff) -> str:
    """The new file with blank lines for what the patch does not show."""
    shown = {line.new_number: line.text for hunk in diff.hunks for line in hunk.lines if line.new_number}
    return "\n".join(shown.get(number, "") for number in range(1, min(max(shown, default=0), _MOST_LINES) + 1))


def _names_in_file(diff: diffs.FileDiff, old_text: str, syntax: Syntax) -> Iterator[ChangedName]:
    edits = list(diffs.edits(diff))
    old_source, new_source = old_text.encode(), _patched(old_text, edits).encode()
    old = syntax.definitions(old_source) + syntax.variables(old_source)
    new = syntax.definitions(new_source) + syntax.variables(new_source)
    existing = {definition.qualified_name: definition for definition in old}
    for edit in edits:
        for line in (line for line in edit.lines if line.text.strip()):
            around = innermost(old if line.old_number else new, line.old_number or line.new_number or 0)
            if around:
                before = around if line.old_number else existing.get(around.qualified_name)
                yield ChangedName(before or around, line, line.old_number or edit.after + 1, is_new=not before)


def _patched(old_text: str, edits: Sequence[diffs.Edit]) -> str:
    lines = old_text.split("\n")
    for edit in reversed(edits):
        added = [line.text for line in edit.lines if line.kind == "added"]
        lines[edit.after : edit.after + len(edit.lines) - len(added)] = added
    return "\n".join(lines)


def _names_in_hunk(hunk: diffs.Hunk, syntax: Syntax | None) -> Iterator[ChangedName]:
    """Goes by indentation, since git's heading is only the last unindented line above the hunk."""
    # Where a repository asks git for methods as headings, they come without their indentation.
    depth = "    " if _METHOD.search(hunk.heading) else ""
    heading = diffs.Line("context", depth + hunk.heading, 0, 0)
    old_lines = [line for line in (heading, *hunk.lines) if line.kind != "added"]
    existing = {found[0] for line in old_lines if (found := _declared(line.text, syntax))}
    for other_side in ("added", "removed"):
        around: list[diffs.Line] = []
        number = hunk.old_start
        for line in (heading, *hunk.lines):
            number = line.old_number or number
            code = line.text.strip()
            if line.kind == other_side or not code:
                continue
            # The end of a parameter list, a comment or a brace can be as far left as the function that holds it.
            if not code.startswith((")", "]", "#", "//")) and code not in ("{", "where"):
                around = [*(outer for outer in around if _indent(outer) < _indent(line)), line]
            if line.kind != "context" and not code.startswith("@"):
                for definition in _enclosing(around, syntax):
                    yield ChangedName(definition, line, number, is_new=definition.name not in existing)


def _enclosing(around: Sequence[diffs.Line], syntax: Syntax | None) -> list[Definition]:
    """The functions that these nested lines declare or, if there are none, the innermost class."""
    found: list[Definition] = []
    for line in around:
        if declared := _declared(line.text, syntax):
            name = f"{found[-1].qualified_name}.{declared[0]}" if found else declared[0]
            found.append(Definition(name, declared[1], line.old_number or 0, line.old_number or 0))
    return [definition for definition in found if definition.kind == "function"] or found[-1:]


def _declared(line: str, syntax: Syntax | None) -> tuple[str, Kind] | None:
    if syntax:
        return syntax.declared_name(line)
    match = None if line[:1].isspace() or line.rstrip().endswith(";") else _CALLABLE.match(line)
    return (match[1], "function") if match else None


def _indent(line: diffs.Line) -> int:
    return len(line.text) - len(line.text.lstrip())
