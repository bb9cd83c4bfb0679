"""Which language has the say over each file, in a repository that may hold several."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from harness.git.tree import Tree
from harness.languages.base import InlineTests, Language, Role
from harness.languages.common import inside
from harness.languages.registry import LANGUAGES


def language_by_name_of(path: str) -> Language | None:
    name, suffix = posixpath.basename(path), posixpath.splitext(path)[1]
    return next((each for each in LANGUAGES.values() if suffix in each.SUFFIXES or name in each.MANIFESTS), None)


class Layout:
    """`main` takes the files that nothing else claims, and wins where two projects share a folder."""

    def __init__(self, tree: Tree, main: Language) -> None:
        self.tree, self.main = tree, main
        self._projects: dict[str, list[Language]] = {}

    def language(self, path: str) -> Language:
        around = self._projects_around(posixpath.dirname(path) or ".")
        own = language_by_name_of(path)
        if not around:
            return own or self.main
        if own and (own in around or (not own.NEEDS_MANIFEST and self._role(around[0], path) is Role.SOURCE)):
            return own
        return around[0]

    def by_language(self, paths: Iterable[str]) -> dict[Language, list[str]]:
        groups = defaultdict(list)
        for path in paths:
            groups[self.language(path)].append(path)
        return dict(groups)

    def roles(self, paths: Iterable[str]) -> dict[str, Role]:
        found = dict.fromkeys(paths, Role.OTHER)
        for language, own in self.by_language(found).items():
            found |= language.roles(own, self.tree)
        return found

    def inline_tests(self, path: str) -> InlineTests | None:
        language = self.language(path)
        inline = language.inline_tests(path)
        return inline if inline and self._role(language, path) is Role.SOURCE else None

    def _projects_around(self, folder: str) -> list[Language]:
        """Innermost first. A manifest among another project's test data makes no project."""
        if folder not in self._projects:
            outer = [] if folder == "." else self._projects_around(posixpath.dirname(folder) or ".")
            here = [
                language
                for language in dict.fromkeys([self.main, *LANGUAGES.values()])
                for path in (inside(folder, name) for name in language.MANIFESTS)
                if path in self.tree and not (outer and self._is_test_data(outer[0], language, path))
            ]
            self._projects[folder] = here + outer
        return self._projects[folder]

    def _is_test_data(self, outer: Language, own: Language, manifest: str) -> bool:
        return outer is not own and self._role(outer, manifest).belongs_to_tests

    def _role(self, language: Language, path: str) -> Role:
        return language.roles([path], self.tree)[path]
