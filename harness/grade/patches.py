"""Applying a model's patch, which may have been damaged on the way."""

import itertools
import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from harness.errors import PatchError
from harness.git.store import Store
from harness.git.tree import Tree
from harness.grade.hunks import lack_context, outrun_counts, recounted

LARGEST_PATCH = 10 << 20
_FENCE = re.compile(rb"(?m)^(?:`{3,}|~{3,})[^`\n]*(?:\n|\Z)")
_OLD_PATH = re.compile(rb"(?m)^--- ([^\t\r\n]+)")
_DIFF_STARTS = re.compile(rb"(?m)^(diff --git |--- \S.*\n\+\+\+ |@@ -\d)")
_HUNKS = re.compile(rb"(?m)^--- ([^\t\r\n]++).*\n\+\+\+ .*\n((?:(?!--- .*\n\+\+\+ )(?:[-+ @\\].*)?\n)+)")
_ALLOWANCES = {"-p0": "read paths that have no a/ and b/", "--unidiff-zero": "placed hunks that lack context"}


def apply_leniently(store: Store, tree: str, patch: bytes) -> tuple[str, tuple[str, ...]]:
    """The new tree, and the repairs that the patch needed. Raises PatchError."""
    if len(patch) > LARGEST_PATCH:
        raise PatchError(
            f"it is {len(patch) / 2**20:.1f} MiB, and the limit is {LARGEST_PATCH >> 20} MiB; "
            "leave lock files and build output out of it"
        )
    errors, files = [], store.files(tree)
    forms = list(_forms(patch, files))
    forms += [
        (mended, (*repairs, "corrected the hunks' line counts"))
        for form, repairs in forms
        if (mended := recounted(form)) != form
    ]
    whole = [(form, repairs) for form, repairs in forms if not outrun_counts(form)]
    # git takes a hunk with no context after it to be the end of its file, unless it is told otherwise.
    for unanchored, (form, repairs) in itertools.product((False, True), whole):
        options = ["-p0"] * _lacks_prefixes(form, files) + ["--unidiff-zero"] * unanchored
        try:
            patched = store.apply(tree, form, *options)
            # So it would put every line that `diff -U0` adds at the end.
            if not unanchored and lack_context(form):
                options.append("--unidiff-zero")
                if (placed := store.apply(tree, form, *options)) == patched:
                    options.pop()
                patched = placed
        except PatchError as error:
            errors.append(error)
        else:
            return patched, (*repairs, *(_ALLOWANCES[option] for option in options))
    if not errors:
        raise PatchError("a hunk has a line that starts with none of `+`, `-` and a space")
    if "No valid patches" in str(errors[0]) or "unrecognized input" in str(errors[0]):
        raise PatchError("it holds no diff")
    raise errors[0]


def _lacks_prefixes(patch: bytes, tree: Tree) -> bool:
    """True for `git diff --no-prefix`, whose paths name files of the tree as they stand."""
    paths = [path.decode(errors="surrogateescape") for path in _OLD_PATH.findall(patch)]
    return any(path in tree for path in paths) and not any(path.partition("/")[2] in tree for path in paths)


def _forms(patch: bytes, tree: Tree) -> Iterator[tuple[bytes, tuple[str, ...]]]:
    repairs: tuple[str, ...] = ()
    if patch.startswith(BOM_UTF8):
        patch, repairs = patch.removeprefix(BOM_UTF8), ("removed a byte-order mark",)
    if unfenced := without_fences(patch):
        patch, repairs = unfenced, (*repairs, "removed a Markdown fence")
    if not patch.endswith(b"\n"):
        patch, repairs = patch + b"\n", (*repairs, "restored the last newline")
    forms = [(patch, repairs)]
    # git never ends its own header lines in CRLF, so those show that the whole text was converted.
    if re.search(rb"(?m)^(diff --git |\+\+\+ ).*\r$", patch):
        forms.insert(0, (patch.replace(b"\r\n", b"\n"), (*repairs, "turned CRLF into LF")))
    yield from forms
    patch, repairs = forms[0]
    if re.search(rb"(?m)^GIT binary patch$", patch) and not patch.endswith(b"\n\n"):
        yield patch + b"\n", tuple(dict.fromkeys((*repairs, "restored the last newline")))
    if (with_crlf := _HUNKS.sub(lambda found: _with_line_ends_of_file(found, tree), patch)) != patch:
        yield with_crlf, (*repairs, "turned LF into CRLF, as the file has")


def without_fences(patch: bytes) -> bytes:
    """Every part of the diff, whichever fence it is in. Empty if there is none, or only in a message above it."""
    parts = _FENCE.split(patch)
    starts = [_DIFF_STARTS.search(part) for part in parts]
    if len(parts) % 2 and not any(starts[:-1]):
        return b""
    return b"".join(part[start.start() :] for part, start in zip(parts, starts, strict=True) if start and parts[1:])


def _with_line_ends_of_file(section: re.Match[bytes], tree: Tree) -> bytes:
    """The hunks for a file in which every line ends in CRLF get back what they lost in transit."""
    path, hunks = section[1].decode(errors="surrogateescape"), section[2]
    content = tree.get(path.partition("/")[2]) or tree.get(path, b"")
    if b"\r\n" in hunks or not 0 < content.count(b"\r\n") == content.count(b"\n"):
        return section[0]
    return section[0].removesuffix(hunks) + re.sub(rb"(?m)^([-+ ].*)\n(?!\\)", rb"\1\r\n", hunks)
