"""A dataset's candidate, made fit for the contract and for scoring. The change as a whole stays what it was."""

import posixpath
import re
from dataclasses import dataclass, replace
from datetime import datetime

from harness.environments import services
from harness.environments.dockerfile import system_packages
from harness.environments.toolchains import check_versions
from harness.errors import PatchError, PatchmillError, SetupError
from harness.git.split import split
from harness.git.store import Store
from harness.grade.patches import apply_leniently
from harness.languages.base import Role
from harness.languages.layout import Layout
from harness.languages.registry import language_named, task_languages
from harness.records import Candidate, Component, Reason, Setup
from harness.runners.registry import RUNNERS
from harness.sources.history import Unsuitable, check_carriable

_FILE = re.compile(rb"(?m)^(?=diff --git )")
_HUNK = re.compile(rb"(?m)^@@ -(\d{1,10})(?:,(\d{1,10}))? ")


@dataclass(frozen=True)
class Mended:
    candidate: Candidate
    repairs: tuple[str, ...]
    """In words. Empty if the code is as the row gave it."""


def check_parts(candidate: Candidate) -> None:
    """What shows without the repository. Raises Unsuitable."""
    parts = {
        "base commit": candidate.base_commit,
        "gold patch": candidate.gold_patch,
        "test patch": candidate.test_patch or candidate.bug_patch,
    }
    if missing := [name for name, part in parts.items() if not part]:
        raise Unsuitable(Reason.PATCH, f"Its row has no {' and no '.join(missing)}. Import a row that is whole.")
    if candidate.language not in task_languages():
        supported = ", ".join(task_languages())
        raise Unsuitable(Reason.UNSUPPORTED, f"Its language is {candidate.language!r}. These can run: {supported}.")
    # A branch would name other code tomorrow.
    if not re.fullmatch(r"[0-9a-fA-F]{7,64}", candidate.base_commit):
        raise Unsuitable(Reason.PATCH, f"Its base commit {candidate.base_commit!r} is not a hash. Correct the row.")


def mend(store: Store, given: Candidate) -> Mended:
    """With a whole hash, patches that git takes as they are, and tests parted from the fix as mining parts them.

    Raises Unsuitable.
    """
    base = store.mirror.commit(given.base_commit).sha
    repairs = ["completed the base commit's hash"] * (base != given.base_commit)

    def applied(tree: str, patch: bytes, name: str) -> str:
        joined = _headers_once(patch)
        try:
            patched, needed = apply_leniently(store, tree, joined) if joined.strip() else (tree, ())
        except PatchError as error:
            raise Unsuitable(Reason.PATCH, f"Its {name} does not apply at {base[:10]}: {error}.") from None
        repairs.extend(f"{each} in the {name}" for each in ("joined repeated headers",) * (joined != patch) + needed)
        return patched

    start = applied(base, given.bug_patch, "bug patch")
    bug_patch = store.diff(base, start) if repairs[base != given.base_commit :] else given.bug_patch
    untouched = len(repairs)
    before = applied(start, given.test_patch, "test patch")
    try:
        after = applied(before, given.gold_patch, "fix")
    except Unsuitable:
        # Some datasets repeat the tests inside the fix.
        fixed = applied(start, given.gold_patch, "fix")
        entries = store.files(fixed).entries
        if any(entries.get(change.path) != change.new for change in store.changes(start, before)):
            raise
        after = fixed
        repairs.append("took the test patch's copy out of the fix")

    test_patch, gold_patch = _parted(store, given, start, before, after)
    if moved := [change.path for change in store.changes(before, store.apply(start, test_patch))]:
        listed = ", ".join(moved[:5]) + f" and {len(moved) - 5} more" * (len(moved) > 5)
        repairs.append(f"parted tests from source anew in {listed}")
    if len(repairs) == untouched and not _in_either_order(store, start, given, after):
        repairs.append("made the fix apply without the test patch")
    if len(repairs) == untouched:
        test_patch, gold_patch = given.test_patch, given.gold_patch
    candidate = replace(given, base_commit=base, bug_patch=bug_patch, test_patch=test_patch, gold_patch=gold_patch)
    return Mended(candidate, tuple(repairs))


def _parted(store: Store, given: Candidate, start: str, before: str, after: str) -> tuple[bytes, bytes]:
    changes = store.changes(start, after)
    check_carriable(changes, given.language)
    layout = Layout(store.files(after), language_named(given.language))
    roles = layout.roles(change.path for change in changes)
    in_fix = {change.path for change in store.changes(before, after)}
    for change in changes:
        # The row knows better where our rules have no opinion, or cannot divide the file.
        is_new_module = change.old is None and layout.inline_tests(change.path)
        if change.path not in in_fix and (roles[change.path] is Role.OTHER or is_new_module):
            roles[change.path] = Role.TEST_SUPPORT
    patches = split(store, start, changes, roles, layout)
    if patches.inseparable:
        detail = f"In {patches.inseparable[0]} the changed tests touch the lines of the fix, so they cannot be parted."
        raise Unsuitable(Reason.UNSUPPORTED, detail)
    if not patches.gold_patch:
        raise Unsuitable(Reason.NO_SOURCE_CHANGE, "Its fix changes only tests, test dependencies or runner settings.")
    if not (patches.test_patch or given.bug_patch):
        raise Unsuitable(Reason.NO_TEST_CHANGE, "Its test patch changes source, and no test.")
    return patches.test_patch, patches.gold_patch


def _in_either_order(store: Store, start: str, given: Candidate, after: str) -> bool:
    """Scoring applies a fix to the starting state, which has no test patch."""
    try:
        return store.apply(store.apply(start, given.gold_patch), given.test_patch) == after
    except PatchError:
        return False


def _headers_once(patch: bytes) -> bytes:
    """Some rows have a file's header before each of its hunks. git would number each from the result of the last."""
    sections = []
    header, end = b"", 0
    for section in _FILE.split(patch):
        hunks = list(_HUNK.finditer(section))
        own = section[: hunks[0].start()] if hunks else b""
        goes_on = hunks and own == header and int(hunks[0][1]) >= end
        sections.append(section.removeprefix(own) if goes_on else section)
        header, end = own, (int(hunks[-1][1]) + int(hunks[-1][2] or 1) if hunks else 0)
    return b"".join(sections)


def dependency_date(store: Store, candidate: Candidate) -> datetime:
    """A row is dated when its pull request was opened, which may be before its base, or when its bug was made."""
    based = store.mirror.commit(candidate.base_commit).date
    return based if candidate.date is None or candidate.bug_patch else max(based, candidate.date)


def _check(component: Component) -> None:
    """What goes into paths, or into commands unquoted. The rest is only ever run in the sandbox."""
    language_named(component.language)
    check_versions(component)
    system_packages(component)
    services.known(component.services)
    if component.runner not in RUNNERS:
        raise SetupError(f"{component.runner!r} is not a test runner.")
    folder = component.folder
    if folder != posixpath.normpath(folder) or folder.split("/")[0] in ("", "..") or not folder.isprintable():
        raise SetupError(f"{folder!r} is not a folder of the repository.")
    for name in (*component.variables, *component.tools):
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise SetupError(f"{name!r} is not the name of a variable or a tool.")


def distrusted(setup: Setup) -> Setup:
    """A row's steps get no credentials and no code of the fix, and run only in a sandbox. Raises SetupError."""
    if not setup.recipe.components:
        raise SetupError("The row's recipe is empty. Verify it with `--new-recipe`.")
    for component in setup.recipe.components:
        try:
            _check(component)
        except PatchmillError as error:
            raise SetupError(f"The row's recipe cannot be used: {error} Verify it with `--new-recipe`.") from None
    components = tuple(replace(component, anonymous=True) for component in setup.recipe.components)
    return replace(setup, recipe=replace(setup.recipe, components=components))
