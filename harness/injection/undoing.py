"""Fixes from a repository's history, undone on today's code."""

import posixpath
import random
import re
from collections import Counter
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

from harness.git.mirror import Commit
from harness.git.store import Store
from harness.injection.bugs import Bug
from harness.injection.kinds import UNDONE_FIX
from harness.languages.layout import language_by_name_of
from harness.languages.syntax import innermost, syntax_for
from harness.mutation.edits import Edit, applied
from harness.mutation.parses import still_parses

_MOST_COMMITS = 3000
_MOST_FILES = 5
_MOST_LINES = 120
_CONTEXT = 2
_FIXES = re.compile(
    r"\b((bug|hot)?fix(e[sd]|ing)?|bugs?|regression|crash\w*|panics?|overflows?|incorrect\w*|wrong\w*|correct\w*"
    r"|handle[sd]?|prevents?|avoids?|(close|resolve)[sd]? #\d+)\b",
    re.I,
)
_CHORES = re.compile(r"\b(typos?|spelling|lint\w*|clippy|docs?|docstrings?|comments?|style|warnings?|mypy|ci)\b", re.I)
_NOT_CODE = re.compile(rb"\s*($|#|//|/\*|\*[\s/]|\*$)")


def undone_fixes(store: Store, head: Commit, sources: Collection[str], seed: int) -> Iterator[Bug]:
    """In the seed's order, and lazily: most old fixes no longer apply. None carries a trace of its commit."""
    log = store.mirror.git("log", "--no-merges", "-z", "--format=%H %P%n%s", f"-{_MOST_COMMITS}", head.sha, "--")
    records = (record.decode(errors="replace").partition("\n") for record in log.split(b"\0"))
    fixes = [ids.split() for ids, _, subject in records if _FIXES.search(subject) and not _CHORES.search(subject)]
    random.Random(seed).shuffle(fixes)
    names = Counter(map(posixpath.basename, sources))
    moved = {name: path for path in sources if names[name := posixpath.basename(path)] == 1}
    today = store.files(head.sha)
    for commit, parent in (ids for ids in fixes if len(ids) == 2):
        changed = {}
        for change in store.changes(parent, commit):
            path = change.path if change.path in today else moved.get(posixpath.basename(change.path), "")
            if path in sources and change.old and change.new and change.old.is_file and change.new.is_file:
                changed[path] = change
        if len(changed) > _MOST_FILES:
            continue
        edits = [
            edit
            for path, change in changed.items()
            for edit in reversed_hunks(path, store.read(change.old), store.read(change.new), today[path])
        ]
        size = sum(
            today[each.path].count(b"\n", each.start, each.end) + each.replacement.count(b"\n") for each in edits
        )
        if edits and size <= _MOST_LINES:
            yield Bug(UNDONE_FIX, tuple(edits))


def reversed_hunks(path: str, old: bytes, new: bytes, today: bytes) -> list[Edit]:
    """The hunks from `new` back to `old` whose lines are in `today`, in one place. None unless one changes code."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    language, syntax = language_by_name_of(path), syntax_for(path)
    inline = language.inline_tests(path) if language else None
    edits: list[Edit] = []
    changes_code = False
    for group in SequenceMatcher(None, after, before).get_grouped_opcodes(_CONTEXT):
        first = group[0][1]
        hunk = b"".join(after[first : group[-1][2]])
        if not hunk.strip() or today.count(hunk) != 1:
            continue
        differing = [opcode for opcode in group if opcode[0] != "equal"]
        (_, low, _, old_low, _), (_, _, high, _, old_high) = differing[0], differing[-1]
        start = today.index(hunk) + sum(map(len, after[first:low]))
        line = today.count(b"\n", 0, start) + 1
        around = innermost(syntax.definitions(today), line) if syntax else None
        end, text = start + sum(map(len, after[low:high])), b"".join(before[old_low:old_high])
        edit = Edit(path, start, end, text, UNDONE_FIX, line, around.name if around else "")
        overlaps = any(start <= other.end and other.start <= end for other in edits)
        if not overlaps and not (inline and inline.differ(today, applied(today, [edit]))):
            edits.append(edit)
            lines = (each for _, a, b, c, d in differing for each in (*after[a:b], *before[c:d]))
            changes_code |= not all(map(_NOT_CODE.match, lines))
    return edits if changes_code and still_parses(path, today, applied(today, edits)) else []
