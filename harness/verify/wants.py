"""Whether tests failed for want of something in their environment, which says nothing about the fix."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from harness.errors import SetupError
from harness.languages.registry import language_named
from harness.records import Recipe, Run, Status
from harness.runners.base import file_of, last_words
from harness.states import States
from harness.verify.unchanged import unchanged_tests


@dataclass(frozen=True)
class Wants:
    """Each check raises SetupError."""

    states: States
    recipe: Recipe

    def check_both_sides(self, before: Run, after: Run) -> None:
        self._check(filter(None, map(after.load_error, self.states.changed_tests)), "cannot load")
        if not any(result.status is Status.PASSED for result in after.results.values()):
            messages = [*after.load_errors.values(), *(result.message for result in after.results.values())]
            example = next((last_words(m.encode()) for m in messages if m.strip()), "none was found")
            self._check(messages[:20], "fail")
            raise SetupError(f"No test passes even with the fix ({example}).")
        # Tests that load only because the fix drops a dependency which we lack would prove nothing.
        revived = (before.load_error(test) for test in after.results if test not in before.results)
        self._check(set(filter(None, revived)), "cannot load before the fix")

    def check_skips(self, run: Run) -> None:
        self._check((result.message for result in run.results.values()), "are skipped")

    def check_new_failures(self, run: Run) -> None:
        """Those of the added and edited tests. Old tests that never worked here say nothing about them."""
        states = self.states
        failing = {
            test for test, r in run.results.items() if r.status.failing and file_of(test) in states.changed_tests
        }
        old = unchanged_tests(failing, states.store.files(states.start), states.store.files(states.before))
        self._check((run.results[test].message for test in sorted(failing - old)), "fail")

    def _check(self, messages: Iterable[str], what_happens: str) -> None:
        languages = dict.fromkeys(language_named(component.language) for component in self.recipe.components)
        for message, language in product(messages, languages):
            if wanted := language.wanted_dependency(message, self.states.layout.tree):
                raise SetupError(
                    f"Tests {what_happens} for want of {wanted}. A recipe override may be able to provide it."
                )
