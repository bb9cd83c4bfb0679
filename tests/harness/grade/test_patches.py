"""Patches that were damaged on the way give the tree that was meant, and say what was mended."""

import re
from codecs import BOM_UTF8

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from harness.errors import PatchError
from harness.grade.patches import apply_leniently
from tests.lab import store_of
from tests.repos import Repo

FENCE, NEWLINE = "removed a Markdown fence", "restored the last newline"
CRLF, BOM = "turned CRLF into LF", "removed a byte-order mark"
COUNTING = "".join(f"line {number}\n" for number in range(20)).encode()
EDITED = COUNTING.replace(b"line 2\n", b"two\n").replace(b"line 15\n", b"fifteen\n")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patches")
    repo = Repo(folder / "shop")
    repo.commit("Start")
    with store_of(repo, folder) as store:
        yield store


def change(store, old, new):
    """Two trees with these files, and the patch between them."""
    empty = store.git("mktree").decode().strip()
    start, end = (store.edit(empty, {p: store.write(c, "100644") for p, c in files.items()}) for files in (old, new))
    return start, end, store.diff(start, end)


def in_fences(patch, cut=rb"diff --git "):
    parts = filter(None, re.split(rb"(?m)^(?=%b)" % cut, patch))
    return b"".join(b"- Then this:\n\n```diff\n%b```\n\n" % part for part in parts) + b"- That is all."


@pytest.mark.parametrize(
    ("damage", "repairs"),
    [
        (lambda patch: patch, ()),
        (lambda patch: b"Subject: Fix\n\n```\ntotal([1])\n```\n---\n" + patch, ()),
        (lambda patch: patch.rstrip(b"\n"), (NEWLINE,)),
        (lambda patch: patch.replace(b"\n", b"\r\n"), (CRLF,)),
        (lambda patch: patch.replace(b"\n", b"\r\n").strip(), (NEWLINE, CRLF)),
        (lambda patch: BOM_UTF8 + patch, (BOM,)),
        (lambda patch: b"Here it is:\n```diff\n" + patch + b"```\nDone.", (FENCE,)),
        (lambda patch: b"```python\nx = 1\n```\nSo:\n```` diff \n" + patch + b"````", (FENCE,)),
        (lambda patch: b"~~~\n" + patch + b"~~~\n", (FENCE,)),
        (lambda patch: b"```patch\n" + patch, (FENCE,)),
        (in_fences, (FENCE,)),
        (lambda patch: in_fences(patch, rb"diff --git |@@ -13"), (FENCE,)),
        (lambda patch: patch.replace(b"@@ -1,6 +1,6", b"@@ -1,8 +1,7"), ("corrected the hunks' line counts",)),
        (lambda patch: patch.replace(b" a/", b" ").replace(b" b/", b" "), ("read paths that have no a/ and b/",)),
        (
            lambda patch: patch.replace(b" line 3\n line 4\n line 5\n", b"").replace(b"-1,6 +1,6", b"-1,3 +1,3"),
            ("placed hunks that lack context",),
        ),
    ],
)
def test_damage_is_mended_and_named(store, damage, repairs):
    start, end, patch = change(store, {"a": COUNTING, "b": COUNTING}, {"a": EDITED, "b": EDITED})
    assert apply_leniently(store, start, damage(patch)) == (end, repairs)


def test_only_the_hunks_of_a_crlf_file_get_back_their_line_ends(store):
    old, new = ({"dos": text.replace(b"\n", b"\r\n") + b"end", "unix": text} for text in (COUNTING, EDITED))
    start, end, patch = change(store, old, new | {"dos": new["dos"] + b"s"})
    assert apply_leniently(store, start, patch) == (end, ())
    mended = apply_leniently(store, start, patch.replace(b"\r\n", b"\n"))
    assert mended == (end, ("turned LF into CRLF, as the file has",))


def test_a_hunk_that_is_longer_than_it_says_is_not_applied_by_half(store):
    start, end, patch = change(
        store, {"a": COUNTING}, {"a": EDITED.replace(b"fifteen", b"line 15").replace(b"e 6", b"")}
    )
    short = patch.replace(b"@@ -1,10 +1,10", b"@@ -1,5 +1,5")
    assert apply_leniently(store, start, short) == (end, ("corrected the hunks' line counts",))


@pytest.mark.parametrize(
    ("hunks", "lines"),
    [
        pytest.param(b"@@ -2,0 +3 @@\n+x\n", b"1 2 x 3  4 2", id="an added line with no context"),
        pytest.param(b"@@ -2 +2 @@\n-2\n+x\n", b"1 x 3  4 2", id="no context, and the last line is alike"),
        pytest.param(b"@@ -1,3 +1,3 @@\n 1\n-2\n+x\n 3\n\n-4\n+y\n 2\n", b"1 x 3  y 2", id="more after a blank"),
        pytest.param(b"@@ -1,3 +1,3 @@\n 1\n-2\n+x\n 3\n \n-4\n+y\n 2\nDone.\n", b"1 x 3  y 2", id="more, then prose"),
        pytest.param(b"@@ -1,3 +1,3 @@\n 1\n-2\n+x\n 3\n\n- That is all.\n", b"1 x 3  4 2", id="a list after it"),
        pytest.param(
            b"@@ -1,9 +1,9 @@\n 1\n-2\n+x\n 3\n--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+b\n",
            b"1 x 3  4 2",
            id="miscounted, before another file",
        ),
        pytest.param(b"@@ -1,6 +1,6 @@\n 1\n-2\n+x\n 3\n\n4\n-2\n+y\n", None, id="context without its space"),
    ],
)
def test_each_change_lands_where_it_was_meant_or_none_does(store, hunks, lines):
    start, _, _ = change(store, {"a": b"1\n2\n3\n\n4\n2\n"}, {})
    try:
        tree, _ = apply_leniently(store, start, b"--- a/a\n+++ b/a\n" + hunks)
    except PatchError:
        assert lines is None
    else:
        assert b" ".join(store.files(tree)["a"].splitlines()) == lines


def test_prose_and_code_are_said_to_hold_no_diff(store):
    start, _, _ = change(store, {"a": COUNTING}, {})
    with pytest.raises(PatchError, match=r"^it holds no diff$"):
        apply_leniently(store, start, b"Change it to:\n```python\nx = 1\n```\n")


def test_one_fence_that_does_not_apply_fails_them_all(store):
    start, _, patch = change(store, {"a": COUNTING, "b": b"one\n"}, {"a": EDITED, "b": b"two\n"})
    with pytest.raises(PatchError, match="b: patch does not apply"):
        apply_leniently(store, start, in_fences(patch.replace(b"-one", b"-none")))


LINES = st.sampled_from(
    [b"", b" ", b"x", b"```", b"```diff", b"~~~", b"-- a/a", b"++ b/a", b"@@ -1 +1 @@", b"\xc3\xa9"]
)
TEXTS = st.builds(bytes.join, st.sampled_from([b"\n", b"\r\n"]), st.lists(LINES, min_size=1, max_size=6))
DAMAGES = {
    FENCE: in_fences,
    CRLF: lambda patch: patch.replace(b"\n", b"\r\n"),
    BOM: lambda patch: BOM_UTF8 + patch,
}


@settings(max_examples=30)
@given(TEXTS, TEXTS, st.sets(st.sampled_from(list(DAMAGES))), st.booleans())
def test_any_mixture_of_damage_to_any_text_is_undone(store, old, new, kinds, loses_newline):
    assume(old != new)
    start, end, patch = change(store, {"a": old, "b": new}, {"a": new, "b": old})
    for kind, damage in DAMAGES.items():
        patch = damage(patch) if kind in kinds else patch
    if loses_newline and FENCE not in kinds:
        patch, kinds = patch.removesuffix(b"\n"), kinds | {NEWLINE}
    tree, repairs = apply_leniently(store, start, patch)
    assert (tree, sorted(repairs)) == (end, sorted(kinds))
