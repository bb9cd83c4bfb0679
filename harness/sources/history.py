"""Candidates from a repository's own commits."""

from harness import diffs
from harness.git.mirror import Commit
from harness.git.split import split
from harness.git.store import SUBMODULE, Change, Store
from harness.languages.base import Language, Role
from harness.languages.registry import LANGUAGES
from harness.records import Candidate, Reason, digest, printable
from harness.sources.statements import statement
from harness.states import States

MOST_FILES = 100
MOST_LINES = 3000
MOST_BYTES = 10 << 20


class Unsuitable(Exception):
    """The commit cannot make a task, as its diff alone shows."""

    def __init__(self, reason: Reason, detail: str, language: str = "") -> None:
        super().__init__(detail)
        self.reason, self.detail, self.language = reason, detail, language


def candidate_from(store: Store, commit: Commit) -> Candidate:
    """The commit against its first parent. Raises Unsuitable."""
    if not commit.parents:
        shallow = "The clone is shallow and lacks its parent; run `git fetch --unshallow` there and mine again."
        raise Unsuitable(Reason.NO_PARENT, shallow if store.mirror.shallow else "It is the first commit.")
    base = commit.parents[0]
    changes = store.changes(base, commit.sha)
    paths = [change.path for change in changes]
    tree = store.files(commit.sha)
    language = next((each for each in LANGUAGES.values() if each.claims(paths, tree)), None)
    if language is None:
        if not any("test" in path.lower() or "spec" in path.lower() for path in paths):
            raise Unsuitable(Reason.NO_TEST_CHANGE, "It changes no test.")
        raise Unsuitable(Reason.UNSUPPORTED, f"It changes no code in a supported language ({', '.join(LANGUAGES)}).")
    roles = language.roles(paths, tree)
    _check_changes(changes, roles, language)
    patches = split(store, base, changes, roles, language)
    fix = [file for file in diffs.parse(patches.gold_patch) if roles.get(file.path) is Role.SOURCE]
    lines = sum(file.added + file.removed for file in fix)
    size = len(patches.gold_patch) + len(patches.test_patch)
    if not fix:
        detail = "Apart from tests, it changes only test dependencies or runner settings."
        raise Unsuitable(Reason.NO_SOURCE_CHANGE, detail, language.NAME)
    if len(fix) > MOST_FILES or lines > MOST_LINES or size > MOST_BYTES:
        raise Unsuitable(
            Reason.TOO_LARGE,
            f"The fix changes {lines:,} lines in {len(fix):,} source files, and the diff is {size / 2**20:.1f} MiB; "
            f"the limits are {MOST_LINES:,} lines, {MOST_FILES} files and {MOST_BYTES >> 20} MiB.",
            language.NAME,
        )
    merged = [each.message for each in store.mirror.merged_by(commit)] if len(commit.parents) > 1 else []
    return Candidate(
        base_commit=base,
        test_patch=patches.test_patch,
        gold_patch=patches.gold_patch,
        language=language.NAME,
        statement=statement(commit.message, merged),
        commit=commit.sha,
        date=commit.date,
    )


def _check_changes(changes: list[Change], roles: dict[str, Role], language: Language) -> None:
    def refuse(reason: Reason, detail: str) -> Unsuitable:
        return Unsuitable(reason, detail, language.NAME)

    if not any(role in (Role.TEST, Role.TEST_SUPPORT) for role in roles.values()):
        raise refuse(Reason.NO_TEST_CHANGE, "It changes no test.")
    if Role.SOURCE not in roles.values():
        raise refuse(Reason.NO_SOURCE_CHANGE, "It changes tests, but no source.")
    for change in changes:
        if printable(change.path) != change.path:
            raise refuse(Reason.UNSUPPORTED, f"The file name {printable(change.path)} is not UTF-8.")
        if any(entry and entry.mode == SUBMODULE for entry in (change.old, change.new)):
            raise refuse(Reason.UNSUPPORTED, f"It changes the submodule {change.path}, which a patch cannot carry.")


def change_hash(states: States) -> str:
    """Like git's patch id: the same for a cherry-pick, whatever its line numbers and changelog entry."""
    candidate = states.candidate
    roles = states.roles([change.path for change in states.fix_changes])
    parts: list[str | bytes] = []
    for patch in (candidate.test_patch, candidate.gold_patch):
        for file in diffs.parse(patch):
            if roles.get(file.path) is not Role.OTHER:
                lines = (line for hunk in file.hunks for line in hunk.lines if line.kind != "context")
                parts += [
                    file.path,
                    patch if file.binary else "\n".join(line.kind + line.text for line in lines),
                ]
    return digest(*parts)
