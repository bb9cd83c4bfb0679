"""Whether two tasks are near-duplicates, told from a few hashes of each."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence

from harness import diffs
from harness.difficulty import code_changes
from harness.records import Candidate, digest

_KEPT = 32
# A key's lowest bit says which of the two it is about.
_FIX, _TESTS = 0, 1
_LEAST_SHARE = {_FIX: 0.5, _TESTS: 0.8}


def sketch(candidate: Candidate, fail_to_pass: Sequence[str]) -> set[int]:
    """Hashes of what the fix writes, and of the tests that it mends. Each fits a database's big integer."""
    files = code_changes(candidate.gold_patch)
    # Across history, unrelated fixes add cases to the same test. Only on one commit does a test mean one behaviour.
    place = (candidate.base_commit, *sorted(file.path for file in files))
    return {
        *_smallest(_FIX, (piece for file in files for piece in _pieces(file))),
        *_smallest(_TESTS, ((*place, test) for test in fail_to_pass)),
    }


def alike(one: Collection[int], other: Collection[int]) -> bool:
    """The smallest hashes of a union are a fair sample of it, so the share of them in both estimates the overlap."""
    for facet, least in _LEAST_SHARE.items():
        sample = sorted({key for key in (*one, *other) if key % 2 == facet})[:_KEPT]
        if sample and sum(key in one and key in other for key in sample) >= least * len(sample):
            return True
    return False


def _pieces(file: diffs.FileDiff) -> Iterator[tuple[str, ...]]:
    """Each new line with the two before it, as `return nil` alone is in many fixes. For a deletion, the next line."""
    name = posixpath.basename(file.path)
    for hunk in file.hunks:
        before, follows_removal = ("", ""), False
        for line in hunk.lines:
            if not (text := "".join(line.text.split())):
                continue
            if line.kind != "removed":
                if line.kind == "added" or follows_removal:
                    yield (name, *before, text)
                before = (before[1], text)
            follows_removal = line.kind == "removed"
        if follows_removal:
            yield (name, *before, "")


def _smallest(facet: int, pieces: Iterable[tuple[str, ...]]) -> list[int]:
    return sorted({int(digest(*piece)[:15], 16) * 2 + facet for piece in pieces})[:_KEPT]
