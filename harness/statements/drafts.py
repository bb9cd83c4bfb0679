"""Drafts of a statement, for a task whose own leaks or says too little."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from pydantic import BaseModel, Field

from harness import diffs
from harness.llm.client import Model, quoted
from harness.records import Finding, printable
from harness.statements.cases import Case, failure_cases, name_line, wanted_names
from harness.statements.examples import Examples
from harness.statements.messages import observe, plain
from harness.statements.thin import is_chore, substance

MOST_CASES = 3
_MOST_NAMES = 12
_MOST_FAILURES = 200
_MOST_TRIED = 20
_MASK = "___"

_INSTRUCTIONS = """\
Write the issue that a user of this project would have filed before the FIX existed. A solver will be shown only your \
issue and the repository, and must make hidden tests pass.

Say what the user does, what happens, and what should happen. Give a short example through the public interface. Cover \
each behaviour that the TESTS check, and give exactly every new name, message and value that they depend on. State \
nothing that the material does not show.

Do not say where the fault is or how to mend it. Name no file, line or existing function that the FIX changes, unless \
the example has to call it. Include none of the FIX's code, no stack trace, no commit, pull request or issue number, \
and no mention of the tests. The body is Markdown, of at most 300 words."""


@dataclass(frozen=True)
class Material:
    statement: str
    language: str
    gold_patch: bytes
    test_patch: bytes
    failures: Mapping[str, str]
    """By fail_to_pass test, without those dragged down: its message or load error before the fix."""
    screen: Callable[[str], Sequence[Finding]]
    """Screens a text against the fix."""


class Issue(BaseModel):
    title: str = Field(pattern=r"\S")
    body: str = Field(pattern=r"\S")


def draft_from_tests(material: Material, most_cases: int = MOST_CASES) -> str:
    """A bug report in which `material.screen` finds no leak, or "" if the failures show nothing of use."""
    failures = {test: plain(message) for test, message in islice(material.failures.items(), _MOST_FAILURES)}
    examples = Examples(material.test_patch)
    fix = diffs.parse(material.gold_patch)
    added = "\n".join(line.text for diff in fix for hunk in diff.hunks for line in hunk.lines if line.kind == "added")
    guard = _Guard(material, [diff.path for diff in fix])

    names = [each for each in wanted_names(failures, examples, added) if guard.allows(name_line(each))][:_MOST_NAMES]
    # One use of each name comes before a second use of any.
    uses = [list(islice(examples.using(each.name), 4)) for each in names]
    in_turn = (Case(each[turn].code, "") for turn in range(4) for each in uses if turn < len(each))
    shown = _choose(in_turn, guard)[:most_cases]
    rest = {test: said for test, said in failures.items() if not any(each.name in said for each in names)}
    cases = _choose(failure_cases(rest, examples), guard)[: max(1, most_cases - len(shown))]

    parts = []
    if names:
        parts += [
            f"{'This is' if len(names) == 1 else 'These are'} wanted, but missing:",
            "\n".join(map(name_line, names)),
        ]
    if shown:
        parts += ["Code like this should work:", *(case.text(material.language) for case in shown)]
    for number, case in enumerate(cases, 1):
        heading = "To reproduce" if len(cases) == 1 else f"Case {number}"
        parts += [f"### {heading}", case.text(material.language)]
    title = _title(material.statement)
    # A name alone does not say what it is to do.
    if not (shown or cases or (names and title)):
        return ""
    if any(case.masked for case in shown + cases):
        parts.append(f"`{_MASK}` stands for an existing function, which is left for you to find.")
    # Parts that are clean by themselves can leak together.
    plain_title = ["Something that should be supported is missing" if names else "This does not behave as it should"]
    tops = filter(None, [title, plain_title] if shown or cases else [title])
    drafts = (printable("\n\n".join([*top, *parts])) for top in tops)
    return next(filter(guard.allows, drafts), "")


def draft_with_model(model: Model, material: Material) -> str:
    """An issue report. It can still leak after the second try, so screen it. Raises ModelError."""
    said = dict.fromkeys(observe(plain(each)).said[:800] for each in islice(material.failures.values(), _MOST_FAILURES))
    prompt = (
        f"The project is written in {material.language}.\n\n"
        + quoted("ORIGINAL STATEMENT", material.statement, 6000)
        + quoted("FAILURES BEFORE THE FIX", "\n\n".join(filter(None, said)), 5000)
        + quoted("TESTS", material.test_patch.decode(errors="replace"), 16_000)
        + quoted("FIX", material.gold_patch.decode(errors="replace"), 16_000)
    )
    first = _ask(model, prompt)
    if not (leaks := _leaks(material, first)):
        return first
    named = "\n".join(dict.fromkeys(f"- {each.text[:200]!r}: {each.evidence}" for each in leaks))
    prompt += quoted("YOUR DRAFT", first, 6000) + quoted("LEAKS", named, 3000)
    second = _ask(model, prompt + "YOUR DRAFT gives the fix away in the passages under LEAKS. Write it without them.")
    return second if len(_leaks(material, second)) <= len(leaks) else first


def _ask(model: Model, prompt: str) -> str:
    issue = model.ask(_INSTRUCTIONS, prompt, Issue)
    return printable(f"{' '.join(issue.title.split())}\n\n{issue.body.strip()}")


def _leaks(material: Material, text: str) -> list[Finding]:
    return [finding for finding in material.screen(text) if finding.severity == "leak"]


class _Guard:
    """Keeps out leaks, and what the screen lets by as a hint or does not know: the fix's paths and tests' names."""

    def __init__(self, material: Material, paths: Sequence[str]) -> None:
        self._material = material
        own = (re.split(r"[/\[(]", test.rpartition("::")[2])[0] for test in material.failures)
        # A test called `parse` shares its name with what it tests.
        tests = {name for name in own if re.fullmatch(r"(?:[Tt]est|should)\w+", name)}
        self._banned = tests | {path.rpartition("/")[2] for path in paths if "." in path}

    def allows(self, text: str) -> bool:
        return not (self._is_banned(text) or _leaks(self._material, text))

    def mend(self, case: Case) -> Case | None:
        """The case as it is, else without its code or its message, else with the fix's functions masked."""
        language = self._material.language
        return next((each for each in self._versions(case) if self.allows(each.text(language))), None)

    def _versions(self, case: Case) -> Iterator[Case]:
        yield case
        if case.label and not case.calls_nothing:
            yield (case := replace(case, label=""))
        if case.code and case.outcome and re.search(r"assert|expect", case.code):
            yield replace(case, outcome="This should work as written, but it does not.")
        if case.stands_alone:
            yield replace(case, code="", lead="")
        leaks = _leaks(self._material, case.text(self._material.language))
        names = {each.text for each in leaks if each.kind == "function" and each.text.isidentifier()}
        # With two names masked, a reader could not tell which is which.
        if len(names) == 1:
            name = re.compile(rf"\b{names.pop()}\b")
            code, outcome, label = (name.sub(_MASK, each) for each in (case.code, case.outcome, case.label))
            yield replace(case, code=code, outcome=outcome, label=label, masked=True)

    def _is_banned(self, text: str) -> bool:
        return not self._banned.isdisjoint(re.findall(r"\w+", text) + re.findall(r"\w[\w.-]*\w", text))


def _choose(cases: Iterable[Case], guard: _Guard) -> list[Case]:
    """A few that differ in more than their values, then others. Those that needed no mending come first."""
    distinct: dict[str, Case] = {}
    for case in islice(cases, _MOST_FAILURES):
        distinct.setdefault(case.code or case.outcome, case)
    ranked = []
    shapes = set()
    for case in islice(distinct.values(), _MOST_TRIED):
        if mended := guard.mend(case):
            shape = re.sub(r""""[^"\n]*"|'[^'\n]*'|\d+""", "", case.code or case.outcome)
            ranked.append(
                ((mended.masked, replace(mended, label=case.label) != case, not mended.code, shape in shapes), mended)
            )
            shapes.add(shape)
    best = list(dict.fromkeys(case for _, case in sorted(ranked, key=lambda each: each[0])))
    whole = [case for case in best if not any(_is_part(case, other) for other in best)]
    return [case for case in whole if not case.masked] or whole[:1]


def _is_part(case: Case, other: Case) -> bool:
    return bool(case.code) and case.code != other.code and case.code in other.code


def _title(statement: str) -> list[str]:
    """The statement's first line often has the one thing that tests lack: the purpose."""
    line = next(iter(substance(statement)), "")
    # Taking a reference out can leave the word that led to it.
    words = re.sub(r"(?: (?:as|per|for|in|of|from|see))+$", "", line).split()
    if not 2 < len(words) < 40 or is_chore(line):
        return []
    first = words[0].capitalize() if re.fullmatch("[a-z']+", words[0]) else words[0]
    return [" ".join([first, *words[1:]])]
