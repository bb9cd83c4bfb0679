"""Which bug to try next: spread over files, functions and kinds, and away from what has been fruitless.

The order depends on the seed and on earlier results, but never on how fast they came. Each choice hears only of
the bugs that were chosen some way before it, however many more are known by then.
"""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from harness.injection.bugs import Bug
from harness.injection.kinds import COMBINED, KINDS, REWRITE, UNDONE_FIX
from harness.mutation.edits import Edit
from harness.records import digest

SINGLE_KINDS = frozenset(KINDS) - {COMBINED, UNDONE_FIX, REWRITE}
_TURNS = {3: UNDONE_FIX, 5: COMBINED, 9: COMBINED}
"""Of every ten bugs."""
_TRIES_TO_COMBINE = 200
_Place = tuple[str, str]


@dataclass(frozen=True)
class Feedback:
    made_a_task: bool
    failing: frozenset[str]
    """Empty unless it is fit to be a part of another bug."""


class Schedule:
    def __init__(
        self,
        edits: Iterable[Edit],
        undone: Iterator[Bug],
        kinds: Collection[str],
        seed: int,
        project_of: Mapping[str, int],
        allowed: Callable[[Bug], bool],
    ) -> None:
        self._random = random.Random(seed)
        self._undone, self._kinds, self._project_of, self._allowed = undone, kinds, project_of, allowed
        # Asked for combinations alone, it still has to find their parts.
        self._scouts = COMBINED in kinds and SINGLE_KINDS.isdisjoint(kinds)
        usable = [edit for edit in edits if edit.kind in kinds or (self._scouts and edit.kind in SINGLE_KINDS)]
        # Not a shuffle, where one edit more or less, as reach can vary, would change the whole order.
        usable.sort(key=lambda edit: digest(f"{seed} {edit.start} {edit.end}", edit.path, edit.replacement))
        self._left: defaultdict[tuple[str, str, str], list[Edit]] = defaultdict(list)
        for edit in usable:
            self._left[edit.path, edit.function, edit.kind].append(edit)
        self._functions = Counter(path for path, _ in {key[:2] for key in self._left})
        self._spent = Counter[str | _Place]()
        """By kind, by file and by function."""
        self._chosen: list[Bug] = []
        self._seen: set[str] = set()
        self._feedback: list[Feedback] = []
        self._heard = 0
        self._fruitless = deque[bool](maxlen=10)
        """Of the latest single edits."""
        self._parts: defaultdict[int, list[tuple[Edit, frozenset[str]]]] = defaultdict(list)
        self._uses = Counter[Edit]()
        self._failing_sets: set[frozenset[str]] = set()

    def tell(self, feedback: Feedback) -> None:
        """What came of the oldest bug that has had no answer."""
        self._feedback.append(feedback)

    def __iter__(self) -> Iterator[Bug | None]:
        """None asks for the next `tell`."""
        while True:
            number = len(self._chosen)
            # The lag is how many can be under way. It starts short, so that a small run has combinations too.
            yield from self._hear(number - 5 - number // 5)
            while not (bug := self._next(number)) and self._heard < number:
                yield from self._hear(self._heard + 1)
            if not bug:
                return
            self._chosen.append(bug)
            self._charge(bug, 1)
            yield bug

    def _hear(self, until: int) -> Iterator[None]:
        while self._heard < until:
            while len(self._feedback) <= self._heard:
                yield None
            bug, feedback = self._chosen[self._heard], self._feedback[self._heard]
            self._heard += 1
            if bug.kind in SINGLE_KINDS:
                self._fruitless.append(not feedback.made_a_task)
            if feedback.made_a_task:
                self._failing_sets.add(feedback.failing)
            elif not (self._scouts and feedback.failing):
                self._charge(bug, 2)
            if feedback.failing and bug.kind in SINGLE_KINDS:
                self._parts[self._project_of[bug.paths[0]]].append((bug.edits[0], feedback.failing))
                self._uses[bug.edits[0]] += feedback.made_a_task

    def _charge(self, bug: Bug, amount: int) -> None:
        if bug.kind not in (COMBINED, UNDONE_FIX):
            [edit] = bug.edits
            self._spent.update(dict.fromkeys([edit.kind, edit.path, (edit.path, edit.function)], amount))

    def _next(self, number: int) -> Bug | None:
        makers = {"": self._single, UNDONE_FIX: lambda: next(self._undone, None), COMBINED: self._combined}
        # A suite has only so many failing sets for single edits. Combinations make new ones.
        saturated = self._scouts or sum(self._fruitless) >= 8
        turn = COMBINED if saturated and number % 2 == 0 else _TURNS.get(number % 10, "")
        for kind in dict.fromkeys([turn, *makers]):
            while (not kind or kind in self._kinds) and (bug := makers[kind]()):
                if bug.key("") not in self._seen and self._allowed(bug):
                    self._seen.add(bug.key(""))
                    return bug
        return None

    def _single(self) -> Bug | None:
        def load(key: tuple[str, str, str]) -> float:
            path, function, kind = key
            crowding = self._spent[path] / self._functions[path]
            return self._spent[path, function] + crowding + self._spent[kind] / 4

        if not self._left:
            return None
        key = min(self._left, key=load)
        edit = self._left[key].pop()
        if not self._left[key]:
            del self._left[key]
        return Bug(edit.kind, (edit,))

    def _combined(self) -> Bug | None:
        """Each part is in a function of its own and fails a test that no other does, so each shows a symptom."""
        groups = [parts for parts in self._parts.values() if len(parts) > 1]
        options = []
        for _ in range(_TRIES_TO_COMBINE if groups else 0):
            parts = self._random.choice(groups)
            chosen = self._random.sample(parts, min(len(parts), self._random.choice((2, 2, 3, 4))))
            edits, tests = [edit for edit, _ in chosen], Counter(test for _, failing in chosen for test in failing)
            apart = len({(edit.path, edit.function) for edit in edits}) == len(edits) and not _overlap(edits)
            distinct = all(any(tests[test] == 1 for test in failing) for _, failing in chosen)
            worn = max(self._uses[edit] for edit in edits)
            if apart and distinct and worn < 3 and frozenset(tests) not in self._failing_sets:
                witnesses = tuple(min(test for test in failing if tests[test] == 1) for _, failing in chosen)
                options.append(((worn, len({edit.path for edit in edits}) == 1), edits, frozenset(tests), witnesses))
        if not options:
            return None
        _, edits, failing, witnesses = min(options, key=lambda option: option[0])
        self._uses.update(edits)
        self._failing_sets.add(failing)
        return Bug(COMBINED, tuple(sorted(edits, key=lambda edit: (edit.path, edit.start))), witnesses)


def _overlap(edits: list[Edit]) -> bool:
    """One function may lie within another."""
    spans = sorted((edit.path, edit.start, edit.end) for edit in edits)
    return any(one[0] == other[0] and other[1] <= one[2] for one, other in pairwise(spans))
