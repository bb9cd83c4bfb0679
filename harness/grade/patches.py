"""Applying a model's patch, which may have been damaged on the way."""

import re
from collections.abc import Iterator

from harness.errors import PatchError
from harness.git.store import Store
from harness.git.tree import Tree

LARGEST_PATCH = 10 << 20
_FENCE = re.compile(rb"(?ms)^```\w*\r?\n((?:diff --git |--- ).*?\n)```\s*?$")
_OLD_PATH = re.compile(rb"(?m)^--- ([^\t\r\n]+)")
_FIRST_FILE = re.compile(rb"(?m)^(diff --git |--- \S)")


def apply_leniently(store: Store, tree: str, patch: bytes) -> tuple[str, tuple[str, ...]]:
    """The new tree, and the repairs that the patch needed. Raises PatchError."""
    if len(patch) > LARGEST_PATCH:
        raise PatchError(
            f"it is {len(patch) / 2**20:.1f} MiB, and the limit is {LARGEST_PATCH >> 20} MiB; "
            "leave lock files and build output out of it"
        )
    errors = []
    for form, repairs in _forms(patch):
        options = []
        if _lacks_prefixes(form, store.files(tree)):
            options, repairs = ["-p0"], (*repairs, "read paths that have no a/ and b/")
        for recount in (False, True):
            try:
                patched = store.apply(tree, form, *options, *["--recount"] * recount)
            except PatchError as error:
                errors.append(error)
            else:
                return patched, repairs + ("corrected the hunks' line counts",) * recount
    raise errors[0]


def _lacks_prefixes(patch: bytes, tree: Tree) -> bool:
    """True for `git diff --no-prefix`, whose paths name files of the tree as they stand."""
    paths = [path.decode(errors="surrogateescape") for path in _OLD_PATH.findall(patch)]
    return any(path in tree for path in paths) and not any(path.partition("/")[2] in tree for path in paths)


def _forms(patch: bytes) -> Iterator[tuple[bytes, tuple[str, ...]]]:
    repairs: tuple[str, ...] = ()
    fenced, first_file = _FENCE.search(patch), _FIRST_FILE.search(patch)
    if fenced and first_file and fenced.start(1) == first_file.start():
        patch, repairs = fenced[1], ("removed a Markdown fence",)
    elif not patch.endswith(b"\n"):
        patch, repairs = patch + b"\n", ("restored the last newline",)
    with_lf = (patch.replace(b"\r\n", b"\n"), (*repairs, "turned CRLF into LF"))
    # git never ends its own header lines in CRLF, so those show that the whole text was converted.
    if re.search(rb"(?m)^(diff --git |\+\+\+ ).*\r$", patch):
        yield with_lf
    yield patch, repairs
    if re.search(rb"(?m)^GIT binary patch$", patch) and not patch.endswith(b"\n\n"):
        yield patch + b"\n", ("restored the last newline",)
