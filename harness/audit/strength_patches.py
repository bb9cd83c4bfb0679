"""The wrong patches to try for one fix, in the order in which to try them."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Literal, TypeVar

from harness.audit.strength_hunks import FixedFile, Hunk
from harness.audit.strength_mutants import changes_nothing, mutants_of
from harness.languages.base import Role
from harness.languages.conventions import looks_generated
from harness.mutation.edits import Edit, applied
from harness.mutation.grammars import grammar_of
from harness.records import digest, printable
from harness.states import States
from harness.wording import count

T = TypeVar("T")

_TYPES_ONLY = (".d.ts", ".d.mts", ".d.cts", ".pyi", ".flow", "py.typed")
_NOT_THE_PRODUCT = {"example", "examples", "bench", "benches", "benchmark", "benchmarks", "scripts", "fuzz"}
_TOOLING = {"setup.py", "noxfile.py", "magefile.go"}
_QUOTED = 60


@dataclass(frozen=True)
class WrongPatch:
    kind: Literal["partial_fix", "mutant"]
    path: str
    line: int
    description: str
    content: Callable[[], bytes | None]
    """The file in place of the fix's; None if it would behave the same."""


def fixed_files(states: States, fixed: str) -> list[FixedFile]:
    """Those that the fix adds or edits, and whose edits can change what the product does."""
    store, layout = states.store, states.layout
    changes = store.changes(states.start, fixed)
    roles = states.roles([change.path for change in changes])
    before, moved = store.files(states.start), _renames(states, fixed)
    found = []
    for change in changes:
        path = change.path
        if not (change.new and change.new.is_file and roles[path] is Role.SOURCE and _is_product(states, path)):
            continue
        old, new = before.get(moved.get(path, path), b""), store.read(change.new)
        if (inline := layout.inline_tests(path)) and inline.differ(old, new):
            old = inline.restore(old, new)
        if b"\0" not in new and not looks_generated(new) and (file := FixedFile(path, old, new)).parts:
            found.append(file)
    return found


def _renames(states: States, fixed: str) -> dict[str, str]:
    listed = states.store.git("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", states.start, fixed)
    fields = listed.decode(errors="surrogateescape").split("\0")
    return dict(zip(fields[2::3], fields[1::3], strict=False))


def _is_product(states: States, path: str) -> bool:
    language, tree = states.layout.language(path), states.layout.tree
    project = language.project_of(path, tree)
    top, slash, _ = path.removeprefix(f"{project}/").partition("/")
    name = posixpath.basename(path)
    if path.endswith(_TYPES_ONLY) or name in language.MANIFESTS or top in (_NOT_THE_PRODUCT if slash else _TOOLING):
        return False
    # What is not code is data where it lies among the code, and some tool's settings at the project's top.
    return bool(grammar_of(path) or slash)


def wrong_patches(files: Sequence[FixedFile]) -> list[WrongPatch]:
    """Two partial fixes, then a mutant. Files, lines and kinds of edit take turns, so any cap leaves a spread."""
    # Leaving out the only part gives the starting state, which the contract has tried.
    several = sum(len(file.parts) for file in files) > 1
    partial_fixes = _in_turns([_partial_fix(file, part) for part in _spread(file.parts)] for file in files if several)
    mutants = _in_turns([_mutant(file, edit) for edit in _varied(mutants_of(file))] for file in files)
    return _in_turns([partial_fixes[0::2], partial_fixes[1::2], mutants])


def _partial_fix(file: FixedFile, part: tuple[Hunk, ...]) -> WrongPatch:
    first, last = part[0].new.start + 1, part[-1].new.stop
    if last < first:
        what = f"Keeps {count(sum(len(hunk.old) for hunk in part), 'line')} that the fix removes."
    else:
        what = f"Leaves out the fix's change to {f'lines {first} to {last}' if last > first else f'line {first}'}."
    line = min(first, max(1, len(file.new.splitlines())))
    return WrongPatch("partial_fix", file.path, line, what, partial(file.without, part))


def _mutant(file: FixedFile, edit: Edit) -> WrongPatch:
    old, new = _quoted(file.new[edit.start : edit.end]), _quoted(edit.replacement)
    change = f"{new} in place of {old}" if edit.replacement.strip() else f"without {old}"
    return WrongPatch(
        "mutant",
        file.path,
        edit.line,
        f"{edit.kind.replace('_', ' ').capitalize()}: {change}.",
        lambda: None if changes_nothing(file, edit) else applied(file.new, [edit]),
    )


def _quoted(code: bytes) -> str:
    text = printable(" ".join(code.decode(errors="replace").split()))
    return f"`{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}`"


def _varied(edits: Sequence[Edit]) -> list[Edit]:
    shuffled = sorted(edits, key=lambda edit: digest(f"{edit.start} {edit.end}", edit.replacement))
    by_line = sorted(_grouped(shuffled, lambda edit: edit.line), key=lambda own: own[0].line)
    return _in_turns(_in_turns(_grouped(own, lambda edit: edit.kind)) for own in _spread(by_line))


def _spread(items: Sequence[T]) -> list[T]:
    """The first, the middle, the quarters, and so on."""
    return [items[at] for at in sorted(range(len(items)), key=lambda at: f"{at:032b}"[::-1])]


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterator[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return iter(groups.values())


def _in_turns(lists: Iterable[list[T]]) -> list[T]:
    return [item for row in zip_longest(*lists) for item in row if item is not None]
