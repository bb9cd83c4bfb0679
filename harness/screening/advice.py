"""Finds the fix put into words: a sentence that proposes a change, and names what the fix writes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.diffs import Line
from harness.records import Finding
from harness.screening.code import changed_code
from harness.screening.english import GRAMMAR_WORDS, KEYWORDS, is_everyday_word
from harness.screening.fix import ChangedFile
from harness.screening.statement import Statement, tokens, words

_EXCHANGE = re.compile(
    r"\b(?:chang(?:e[ds]?|ing)|replac(?:e[ds]?|ing)|swap(?:ped|ping)?|switch(?:ed|ing)?|instead(?!,)|rather than"
    r"|should (?:be|read|use))\b",
    re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    r"\b(?:add|adding|use|call|calling|check|pass|passing|wrap|wrapping|catch|catching|insert|put)\b", re.IGNORECASE
)
_REMEDY = re.compile(
    r"\b(?:(?:the|a|one|my|easy|simple|possible|potential|proposed|suggested|quick) (?:fix|solution)"
    r" (?:is|would|could|might|seems)"
    r"|(?:fix|solv|resolv|address)(?:ed|ed it|ed this|e this|e it| this| it) by"
    r"|(?:to|would|will|should|could) (?:fix|solve|resolve) (?:it|this|that|the (?:issue|problem|bug))"
    r"|(?<=[\w`)] )(?:fixes|solves|resolves) (?:it|this|the (?:issue|problem|bug))"
    r"|(?:could|should|can|must|to) be (?:changed|replaced|moved|removed)|(?:just|only|simply) needs? to)\b",
    re.IGNORECASE,
)
_CALL = re.compile(r"\b(\w+)\(")
_QUOTED = re.compile(r"`([^`\n]{1,80})`")
_LONGEST_SENTENCE = 400
# Each costs a pass over the patch.
_MAX_SWAPS = 50


@dataclass(frozen=True)
class _Terms:
    """The names and numbers that an edit brings in or takes out, each with its first line."""

    added: dict[str, Line]
    removed: dict[str, Line]
    touched: dict[str, Line]
    """All that the changed lines have."""
    near: set[str]
    """The functions that are called in the fix's hunks."""


def advice_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    code = dict(changed_code(file))
    terms = _terms(file, code)
    swaps_left = _MAX_SWAPS
    for start, end in statement.sentences:
        sentence = statement.text[start:end]
        if len(sentence) > _LONGEST_SENTENCE:
            continue
        found = _advice(statement, start, end, terms)
        if not found and swaps_left and sentence.count("`") > 2 and _EXCHANGE.search(sentence):
            swaps_left -= 1
            swapped = _swapped(sentence, file, code)
            found = (swapped, "the fix makes this exchange") if swapped else None
        if found:
            line, evidence = found
            start, text = end - len(sentence.lstrip()), sentence.strip()
            evidence += f" at {file.path}:{line.new_number or line.old_number}"
            yield file.giving_away(line, Finding("solution", start, start + len(text), text, evidence, "leak"))


def substitute_findings(statement: Statement, file: ChangedFile) -> Iterator[Finding]:
    """Where all that the fix does to a file is to put one name in the place of another, that name is the fix."""
    code = list(changed_code(file))
    if [line.kind for line, _ in code] != ["removed", "added"] or len(code[0][1]) != len(code[1][1]):
        return
    (_, old), (line, new) = code
    swaps = {(was, now) for was, now in zip(old, new, strict=True) if was != now}
    for was, now in swaps if len(swaps) == 1 else ():
        for position in statement.positions.get(now, ()):
            start, end = statement.spans[position]
            if _is_code(statement, position) and not statement.is_in_listing(start):
                evidence = f"the fix writes this in the place of {was} at {file.path}:{line.new_number}"
                yield file.giving_away(line, Finding("solution", start, end, now, evidence, "leak"))


def _advice(statement: Statement, start: int, end: int, terms: _Terms) -> tuple[Line, str] | None:
    """The plainer it is that a sentence proposes a fix, the less of the fix it has to name."""
    said = {statement.tokens[at]: at for at in statement.tokens_between(start, end)}
    touched = [term for term in said if term in terms.touched]
    if not touched:
        return None
    sentence = statement.text[start:end]
    added = [term for term in touched if term in terms.added]
    telling = [term for term in added if _is_code(statement, said[term])]
    if _EXCHANGE.search(sentence):
        removed = [term for term in touched if term in terms.removed]
        if removed and (written := telling or list(filter(str.isdigit, added))):
            return terms.added[written[0]], f"the fix takes out {removed[0]} and writes {written[0]}"
    # Any request for a feature has a new name. With a call, it says where or how to use it.
    calls = (at for term, at in said.items() if term in terms.near or term in telling)
    instructs = _EXCHANGE.search(sentence) or _INSTRUCTION.search(sentence)
    if telling and instructs and any(_is_call_or_member(statement, at) for at in calls):
        return terms.added[telling[0]], f"the fix writes {telling[0]}"
    named = telling or [term for term in touched if len(term) > 2 and term not in GRAMMAR_WORDS]
    if named and _REMEDY.search(sentence):
        return terms.added.get(
            named[0], terms.touched[named[0]]
        ), f"this proposes a fix, and the real one has {named[0]}"
    return None


def _is_call_or_member(statement: Statement, position: int) -> bool:
    before, after = statement.around(*statement.spans[position])
    return after.startswith("(") or before.endswith((".", "::"))


def _terms(file: ChangedFile, code: dict[Line, list[str]]) -> _Terms:
    # What the fix defines is an interface, which the statement may have to give.
    ignored = KEYWORDS | file.defined
    terms = _Terms({}, {}, {}, set())
    for edit in file.edits:
        sides: dict[str, dict[str, Line]] = {"added": {}, "removed": {}}
        for line in edit.lines:
            for token in code.get(line, ()):
                if token.isdigit() or (token.isidentifier() and token not in ignored):
                    sides[line.kind].setdefault(token, line)
                    terms.touched.setdefault(token, line)
        for own, other, found in (("added", "removed", terms.added), ("removed", "added", terms.removed)):
            for token, line in sides[own].items():
                if token not in sides[other]:
                    found.setdefault(token, line)
    for hunk in file.diff.hunks:
        terms.near.update(name for line in hunk.lines for name in _CALL.findall(line.text[:_LONGEST_SENTENCE]))
    return terms


def _is_code(statement: Statement, position: int) -> bool:
    """Rather than a word that the fix happens to use too."""
    token = statement.tokens[position]
    before, after = statement.around(*statement.spans[position])
    if token.isdigit() or len(token) < 3:
        return False
    is_compound = "_" in token or len(words(token)) > 1
    is_marked = before.endswith("`") and after.startswith("`")
    return is_compound or after.startswith("(") or (is_marked and not is_everyday_word(token))


def _swapped(sentence: str, file: ChangedFile, code: dict[Line, list[str]]) -> Line | None:
    """The added line that is a removed one with one quoted piece in the place of another, as `<=` for `<`."""
    pieces = ["".join(tokens(piece)) for piece in _QUOTED.findall(sentence)[:4]]
    for edit in file.edits if len(pieces) > 1 else ():
        added = {"".join(code[line]): line for line in edit.lines if line.kind == "added" and line in code}
        for old in ("".join(code[line]) for line in edit.lines if line.kind == "removed" and line in code):
            for one, other in ((one, other) for one in pieces for other in pieces if one != other and one in old):
                if line := added.get(old.replace(one, other, 1)) or added.get(old.replace(one, other)):
                    return line
    return None
