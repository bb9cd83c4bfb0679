"""The three states of a candidate: as a solver gets it, with the tests, and with the fix too."""

import posixpath
from functools import cached_property

from harness.git.store import Change, Store
from harness.languages.base import Role
from harness.languages.layout import Layout
from harness.languages.registry import language_named
from harness.records import Candidate, Component


class States:
    """Raises PatchError if one of the candidate's patches does not apply."""

    def __init__(self, store: Store, candidate: Candidate) -> None:
        self.store = store
        self.candidate = candidate
        self.start = store.apply(candidate.base_commit, candidate.bug_patch)
        self.before = store.apply(self.start, candidate.test_patch)
        self.after = store.apply(self.before, candidate.gold_patch)
        self.layout = Layout(store.files(self.after), language_named(candidate.language))

    @cached_property
    def test_changes(self) -> list[Change]:
        return self.store.changes(self.start, self.before)

    @cached_property
    def fix_changes(self) -> list[Change]:
        return self.store.changes(self.before, self.after)

    @cached_property
    def test_roles(self) -> dict[str, Role]:
        return self.roles([change.path for change in self.test_changes])

    @cached_property
    def changed_tests(self) -> tuple[str, ...]:
        """The files whose tests the test patch adds or edits."""
        present = self.store.files(self.before)
        return tuple(
            path
            for path, role in self.test_roles.items()
            if path in present and (role is Role.TEST or self.layout.inline_tests(path))
        )

    @cached_property
    def buggy_files(self) -> list[str]:
        roles = self.roles([change.path for change in self.fix_changes if change.old and change.old.is_file])
        return [path for path, role in roles.items() if role is not Role.OTHER]

    def to_install(self, component: Component) -> str:
        """A model's install steps get the fix's manifests without its code, which they could keep a copy of."""
        if not component.anonymous:
            return self.after
        language = language_named(component.language)
        code = (change for change in self.fix_changes if change.path.endswith(tuple(language.SUFFIXES)))
        unfixed = {each.path: each.old for each in code if posixpath.basename(each.path) not in language.MANIFESTS}
        return self.store.edit(self.after, unfixed)

    def roles(self, paths: list[str]) -> dict[str, Role]:
        return self.layout.roles(paths)
