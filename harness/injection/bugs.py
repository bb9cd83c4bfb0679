"""A bug to inject, and the candidate that it makes."""

import posixpath
from dataclasses import dataclass
from itertools import groupby

from harness.git.mirror import Commit
from harness.git.store import Store
from harness.mutation.edits import Edit, applied
from harness.records import Candidate, digest
from harness.sources.history import main_language

_MOST_NAMED = 3
_LONGEST_PATH = 40


@dataclass(frozen=True)
class Bug:
    kind: str
    edits: tuple[Edit, ...]
    """Of one project. Those of a rewrite span the function, and get their text when the model is asked."""
    witnesses: tuple[str, ...] = ()
    """Of a combination: for each edit, a test that it alone fails."""

    @property
    def paths(self) -> list[str]:
        return sorted({edit.path for edit in self.edits})

    @property
    def language(self) -> str:
        return main_language(self.paths) or ""

    @property
    def subject(self) -> str:
        """For curators alone: it gives the answer away."""
        places = list(map(_place, self.edits))
        return f"{self.kind} in {', '.join(places[:_MOST_NAMED])}" + " and more" * (len(places) > _MOST_NAMED)

    def key(self, commit: str) -> str:
        spans = sorted((edit.path, f"{edit.start} {edit.end}", edit.replacement) for edit in self.edits)
        return digest(commit, *(part for span in spans for part in span))


def _place(edit: Edit) -> str:
    file = edit.path if len(edit.path) <= _LONGEST_PATH else posixpath.basename(edit.path)
    return f"{file}:{edit.line}" + (f" ({edit.function})" if edit.function else "")


def candidate_of(bug: Bug, store: Store, head: Commit) -> Candidate:
    """It has no test patch: the repository's own tests catch the bug, and the fix is the way back."""
    files = store.files(head.sha)
    by_path = groupby(sorted(bug.edits, key=lambda edit: edit.path), lambda edit: edit.path)
    entries = {path: store.write(applied(files[path], edits), files.entries[path].mode) for path, edits in by_path}
    start = store.edit(head.sha, entries)
    return Candidate(
        base_commit=head.sha,
        test_patch=b"",
        gold_patch=store.diff(start, head.sha),
        language=bug.language,
        bug_patch=store.diff(head.sha, start),
        date=head.date,
    )
