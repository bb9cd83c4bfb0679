"""How far reviewers agree. Only blind first answers count, and none that is hidden from the viewer."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

from django.db.models import Count, F, Q

from curation.models import Decision, Finding, User, Verdict
from curation.services.review import rubric
from curation.services.review.policy import Rules
from curation.services.review.queue import known_answers
from harness.statistics import krippendorff_alpha, raw_agreement


@dataclass(frozen=True)
class Figure:
    question: str
    tasks: int
    """With at least two answers."""
    raw: float | None
    alpha: float | None


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    tasks: int
    raw: float


@dataclass(frozen=True)
class Calibration:
    reviewer: str
    answered: int
    right: int


@dataclass(frozen=True)
class Agreement:
    figures: list[Figure]
    pairs: list[Pair]
    span_overlap: float | None
    """The mean, over pairs of reviewers of one task, of the characters that both marked to those that either did."""
    span_pairs: int
    calibration: list[Calibration]


def agreement(viewer: User) -> Agreement:
    rules = Rules.now()
    blind = Decision.objects.filter(blind=True, revision__task__known_answer="").order_by("pk")
    blind = blind.exclude(rules.sealed(viewer, "revision__task__"))
    answers: defaultdict[tuple[int, int], dict[str, dict[str, int]]] = defaultdict(dict)
    fields = ("revision__task", "revision", "reviewer__name", "verdict", "ratings", "rubric")
    for task, revision, name, verdict, ratings, version in blind.values_list(*fields):
        rated = ratings if version == rubric.VERSION else {}
        # An extra reviewer is asked only on a split, so that answer would count the split three times.
        if len(answers[task, revision]) < rules.policy.reviewers:
            answers[task, revision][name] = {"verdict": int(verdict == Verdict.REJECT), **rated}
    figures = []
    for key, title in {"verdict": "Verdict", **{scale.key: scale.title for scale in rubric.SCALES}}.items():
        units = [[each[key] for each in given.values() if key in each] for given in answers.values()]
        rated_twice = sum(len(unit) > 1 for unit in units)
        figures.append(Figure(title, rated_twice, raw_agreement(units), krippendorff_alpha(units)))
    same: defaultdict[tuple[str, str], list[bool]] = defaultdict(list)
    for given in answers.values():
        for first, second in combinations(sorted(given), 2):
            same[first, second].append(given[first]["verdict"] == given[second]["verdict"])
    pairs = [Pair(*names, len(each), sum(each) / len(each)) for names, each in sorted(same.items())]
    overlaps = _overlaps(
        {(task, *pair) for (task, _), given in answers.items() for pair in combinations(sorted(given), 2)}
    )
    overlap = sum(overlaps) / len(overlaps) if overlaps else None
    return Agreement(figures, pairs, overlap, len(overlaps), _calibration(viewer))


def _overlaps(pairs: set[tuple[int, str, str]]) -> list[float]:
    """A pair of whom neither marked anything is left out."""
    marked: defaultdict[tuple[int, str], set[tuple[object, ...]]] = defaultdict(set)
    fields = ("revision__task", "author__name", "start", "end", "revision", "target", "path", "side", "line")
    for task, name, start, end, *place in Finding.objects.filter(blind=True).values_list(*fields):
        marked[task, name].update((*place, offset) for offset in range(start, end))
    spans = ((marked[task, first], marked[task, second]) for task, first, second in pairs)
    return [len(one & other) / len(one | other) for one, other in spans if one or other]


def _calibration(viewer: User) -> list[Calibration]:
    """Reviewers see their own score alone."""
    answers = Decision.objects.filter(blind=True, revision__in=known_answers().values("revision"))
    right = Count("pk", filter=Q(verdict=F("revision__task__known_answer")))
    rows = (answers if viewer.may_curate else answers.filter(reviewer=viewer)).values_list("reviewer__name")
    return [Calibration(*row) for row in rows.annotate(answered=Count("pk"), right=right).order_by("reviewer__name")]
