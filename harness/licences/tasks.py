"""The licence of a task's code, read from git."""

import posixpath
from collections.abc import Iterator, Mapping

from harness import diffs
from harness.git.store import Store
from harness.licences.folders import folder_of, judge
from harness.licences.records import Verdict
from harness.records import Candidate


def read_licence(store: Store, candidate: Candidate) -> tuple[Verdict, Verdict]:
    """Of what the task touches, and of the whole tree. Raises PatchError if a patch that matters does not apply."""
    patches = (candidate.bug_patch, candidate.test_patch, candidate.gold_patch)
    changed = (diff for patch in patches for diff in diffs.parse(patch))
    touched = sorted({path for diff in changed for path in (diff.old_path, diff.new_path) if path})
    base = _Followed(store, candidate.base_commit)
    own, whole = judge([base], touched), judge([base], touched, whole=True)
    # A fix can itself change the terms, also in a file that only a link or a manifest points to.
    consulted = base.linked | {each.path for each in whole.statements}
    has_tag = any(b"SPDX-License-Identifier" in patch for patch in patches)
    if not (has_tag or any(folder_of(path) or path in consulted for path in touched)):
        return own, whole
    start = store.apply(candidate.base_commit, candidate.bug_patch)
    states = (store.apply(start, candidate.test_patch), store.apply(start, candidate.gold_patch))
    trees = [base, *(_Followed(store, state) for state in dict.fromkeys(states))]
    return judge(trees, touched), judge(trees, touched, whole=True)


class _Followed(Mapping[str, bytes]):
    """A tree in which a symbolic link reads as its target, or as its own text if that is no file of the tree."""

    def __init__(self, store: Store, tree: str) -> None:
        self._store = store
        self.linked: set[str] = set()
        entries = store.files(tree).entries
        self._entries = {path: each for path, each in entries.items() if each.is_file or each.mode == "120000"}

    def __getitem__(self, path: str) -> bytes:
        for _ in range(8):
            content = self._store.read(entry := self._entries[path])
            if entry.is_file:
                return content
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), content.decode(errors="surrogateescape")))
            self.linked.add(path)
            if path not in self._entries:
                break
        return b"A link to " + content

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
