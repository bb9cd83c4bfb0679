"""What a solver is given: the statement, and the starting state or the part of it that the patches show."""

import re
from collections.abc import Iterable, Sequence

from harness.audit.fairness.reading import Line, code_of, dialect
from harness.audit.fairness.records import Need, Phrase, Unstated
from harness.audit.fairness.texts import Shared, words_of
from harness.git.tree import Tree, text
from harness.screening.english import is_everyday_word

_LARGEST_FILE = 2_000_000
_PIECE = 3


def new_names(names: Iterable[Unstated], shown: Sequence[Line], start: Tree) -> list[Need]:
    old = {word for line in shown for word in re.findall(r"[\w$]+", " ".join([line.code, *line.strings]))}
    left = [each for each in names if each.name not in old]
    for path in start:
        if not left:
            break
        source = _source(start, path)
        left = [each for each in left if not _has_name(path, source, each)]
    return [Need(each) for each in left]


def new_texts(texts: Sequence[Shared], shown: Sequence[Line], start: Tree) -> list[Need]:
    old = _spaced(word for line in shown for word in words_of(" ".join([line.code, *line.strings])))
    covered = {run: _covered(run, old) for each in texts for run in each.phrases}
    left = {run: Phrase(run, tuple(sorted(known))) for run, known in covered.items() if len(known) < len(run)}
    for path in start:
        if not left:
            break
        source = _source(start, path)
        if near := {run for run in left if all(word in source for word in run)}:
            words = _spaced(words_of(re.sub(r"\\[nt]", " ", code_of(path, source))))
            left = {run: phrase for run, phrase in left.items() if run not in near or _spaced(run) not in words}
    needs = (Need(each.found, tuple(left[run] for run in each.phrases if run in left)) for each in texts)
    return [need for need in needs if need.phrases]


def unstated(needs: Iterable[Need], statement: str) -> tuple[Unstated, ...]:
    """One for each name or text that the statement does not give."""
    said = _spaced(words_of(statement)).lower()

    def is_told(phrase: Phrase) -> bool:
        return len({*phrase.old, *_covered([word.lower() for word in phrase.words], said)}) == len(phrase.words)

    first: dict[str, Unstated] = {}
    for need in needs:
        if not (all(map(is_told, need.phrases)) if need.phrases else _is_named(need.found.name, statement)):
            first.setdefault(need.found.name, need.found)
    return tuple(first.values())


def _is_named(name: str, statement: str) -> bool:
    """`--dry-run` gives dry_run, and a single word may start a sentence."""
    pattern = "[-_]".join(map(re.escape, re.split("[-_]", name)))
    any_case = re.I if name.islower() or name.istitle() else 0
    return bool(re.search(rf"(?<!\w){pattern}(?!\w)", statement, any_case))


def _covered(run: Sequence[str], known: str) -> set[int]:
    """In pieces, since a statement may give only the part of an old message that changes."""
    size = min(len(run), _PIECE)
    firsts = (first for first in range(len(run) - size + 1) if _spaced(run[first : first + size]) in known)
    return {index for first in firsts for index in range(first, first + size)}


def _source(start: Tree, path: str) -> str:
    source = text(start, path)
    return "" if len(source) > _LARGEST_FILE or "\0" in source else source


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "


def _has_name(path: str, source: str, found: Unstated) -> bool:
    """An everyday word is in the prose of any repository, so only code makes it a name that exists."""
    if found.kind == "module":
        return found.name in re.split(r"[/.]", path)
    if found.name not in source:
        return False
    if is_everyday_word(found.name):
        is_related = path == found.added.path if found.kind == "keyword" else dialect(path) == dialect(found.added.path)
        source = code_of(path, source) if is_related else ""
    return bool(re.search(rf"(?<![\w$]){re.escape(found.name)}(?![\w$])", source))
