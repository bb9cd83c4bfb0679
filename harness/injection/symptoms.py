"""The statement of an injected bug: what a user would see, and never what was edited."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from harness.git.store import Entry
from harness.records import Finding, Verification, printable
from harness.runners.base import file_of
from harness.statements.drafts import MOST_CASES, Material, draft_from_tests
from harness.statements.messages import observe, places, plain
from harness.states import States

_MOST_FILES = 20
_ERROR = re.compile(r"(?:\w+\.)*(\w+(?:Error|Exception))\b")
_RAISES_NOTHING = re.compile(r"(?i)did not (?:raise|throw|panic)|missing expected exception|nothing was thrown")


def describe(
    states: States, verification: Verification, screen: Callable[[str], Sequence[Finding]], first: Sequence[str] = ()
) -> str:
    """A bug report for a verified candidate, or "" if its failures show nothing that a solver could go by.

    The failures of the tests `first` are shown before any other.
    """
    candidate = states.candidate
    before = next(run for run in verification.runs if run.side == "before" and not run.early)
    failures = {test: before.result(test).message for test in varied(verification.evidence.fail_to_pass, first)}
    tests = as_if_new(states, failures)
    material = Material("", candidate.language, candidate.gold_patch, tests, failures, screen)
    draft = draft_from_tests(material, max(MOST_CASES, len(first)))
    if not draft:
        return ""
    body = draft.partition("\n")[2]
    titled = (printable(f"{title}\n{body}") for title in titles(*next(iter(failures.items()))))
    return next((each for each in titled if not any(found.severity == "leak" for found in screen(each))), draft)


def varied(tests: Sequence[str], first: Sequence[str]) -> list[str]:
    """One case of each test comes before a second case of any."""
    seen = Counter[str]()

    def turn(test: str) -> tuple[bool, int]:
        path, _, name = test.partition("::")
        seen[family := path + re.split(r"[/\[]| > ", name)[0]] += 1
        return test not in first, seen[family]

    return sorted(tests, key=turn)


def as_if_new(states: States, failures: Mapping[str, str]) -> bytes:
    """A patch that adds the failing tests, and those that they inherit, since a draft cuts its examples from a patch.

    Of a source file it has the tests alone, or a failure inside the faulty function would put that on show.
    """
    store, files = states.store, states.store.files(states.before)
    named = {path for message in islice(failures.values(), _MOST_FILES) for path, _ in places(plain(message))}
    roles = states.roles(sorted(path for path in named if path in files))
    paths = [*map(file_of, failures), *(path for path, role in roles.items() if role.belongs_to_tests)]
    without: dict[str, Entry | None] = {}
    for path in [path for path in dict.fromkeys(paths) if path in files][:_MOST_FILES]:
        inline = states.layout.inline_tests(path)
        without[path] = store.write(inline.restore(files[path], b""), files.entries[path].mode) if inline else None
    return store.diff(store.edit(states.before, without), states.before, context=0)


def titles(test: str, message: str) -> Iterator[str]:
    """The most telling first. A test's name says what it is about, which can be the very function to mend."""
    seen = observe(plain(message))
    error = _ERROR.match(seen.said) if seen.thrown else None
    if _RAISES_NOTHING.search(seen.said):
        symptom = "An expected error is not raised"
    elif error:
        symptom = f"Unexpected {error[1]}"
    else:
        symptom = "Unexpected panic" if seen.thrown else "Wrong result"
    name = re.split("::| > ", test)[-1]
    if " " not in name.partition("[")[0].partition("(")[0]:
        name = re.sub(r"^(?:test|should)_?", "", re.split(r"[/\[(]", name)[0].rpartition(".")[2], flags=re.I)
        name = re.sub(r"(?<=[a-z\d])(?=[A-Z])|_+", " ", name).lower().strip()
    if "::" in test and 1 < len(name.split()) <= 16:
        yield f"{symptom}: {' '.join(name.split())}"
    yield symptom
