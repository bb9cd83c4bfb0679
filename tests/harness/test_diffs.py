import os
import subprocess
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.diffs import FileDiff, Hunk, Line, parse
from tests.repos import Repo

LONG = b"".join(b"line %d\n" % number for number in range(30))
NAMES = ["plain.py", "with space.py", "a b/c b/d", 'quo"te', "tab\there", "é.py", "back\\slash", "\udcff.txt"]
LINES = [b"x", b"", b"-- a/x", b"++ b/x", b"@@ -1 +1 @@", b"\\ No", b"caf\xe9", b"crlf\r", b"a\x0cb", b"a\rb"]

contents = st.builds(
    lambda lines, end: b"\n".join(lines) + end,
    st.lists(st.sampled_from(LINES), max_size=14),
    st.sampled_from([b"", b"\n"]),
)
trees = st.dictionaries(st.sampled_from(NAMES), contents, max_size=5)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


def text_lines(content):
    lines = content.removesuffix(b"\n").split(b"\n") if content else []
    return [line.removesuffix(b"\r").decode(errors="replace") for line in lines]


def replay(diff, old):
    lines = [line for hunk in diff.hunks for line in hunk.lines]
    assert all(old[line.old_number - 1] == line.text for line in lines if line.old_number)
    removed = {line.old_number for line in lines if line.kind == "removed"}
    new = [text for number, text in enumerate(old, 1) if number not in removed]
    for line in lines:
        if line.kind == "added":
            new.insert(line.new_number - 1, line.text)
    return new


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(trees, trees, st.sampled_from(["-U0", "-U3", "--no-renames"]))
def test_replaying_a_parsed_git_diff_gives_the_new_tree(before, after, option):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(folder)
        repo.commit("before", before)
        repo.commit("after", dict.fromkeys(before) | after)
        diffs = parse(repo.git("diff", option, "HEAD~", "HEAD"))

    touched = {diff.old_path for diff in diffs}
    result = {path: text_lines(content) for path, content in before.items() if path not in touched}
    for diff in diffs:
        new = replay(diff, text_lines(before[diff.old_path]) if diff.old_path else [])
        if diff.new_path:
            result[diff.new_path] = new
    assert result == {path: text_lines(content) for path, content in after.items()}


PIECES = [b"diff --git ", b"--- ", b"+++ ", b"@@ -1,2 +1 @@", b"rename to ", b'"', b"\\", b"\n", b"a/x", b" "]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=30).map(b"".join))
def test_garbage_never_raises_or_yields_a_nameless_file(garbage):
    assert all(diff.path for diff in parse(garbage))


def test_lines_carry_their_numbers_and_hunks_their_heading(repo):
    base = repo.commit("base", {"m.py": b"def f():\n a\n b\n c\n d\n"})
    [diff] = parse(repo.patch(base, {"m.py": b"def f():\n a\n b\n c\n e"}))
    context = [Line("context", f" {text}", number, number) for number, text in enumerate("abc", 2)]
    change = [Line("removed", " d", 5, None), Line("added", " e", None, 5)]
    assert diff.hunks == (Hunk(2, 2, "def f():", (*context, *change)),)
    assert (diff.added, diff.removed, diff.old_mode, diff.new_mode) == (1, 1, "100644", "100644")


def test_renames_modes_and_binary_files_need_no_hunks(repo):
    repo.commit("base", {"old b/name": LONG, "run me": b"x\n", "a.bin": b"\0\1"})
    os.chmod(repo.path / "run me", 0o755)
    repo.commit("next", {"old b/name": None, "new é": LONG, "a.bin": b"\0\2"})
    expected = [
        FileDiff("a.bin", "a.bin", True, "100644", "100644"),
        FileDiff("old b/name", "new é"),
        FileDiff("run me", "run me", False, "100644", "100755"),
    ]
    for option in ("--binary", "--patch", "--no-prefix"):
        assert parse(repo.git("diff", option, "HEAD~", "HEAD")) == expected


def test_a_mailed_patch_loses_its_message_and_signature(repo):
    repo.commit("base", {"m.py": b"a\n"})
    repo.commit("Fix\n\n- a list", {"m.py": b"b\n"})
    [diff] = parse(repo.git("format-patch", "-1", "--stdout"))
    assert (diff.path, diff.added, diff.removed) == ("m.py", 1, 1)


def test_a_patch_turned_into_crlf_reads_the_same(repo):
    patch = repo.patch(repo.commit("base", {"m.py": LONG}), {"m.py": LONG + b"more\n"})
    assert parse(patch.replace(b"\n", b"\r\n")) == parse(patch) != []


def test_plain_diff_output_is_read(repo):
    repo.write({"a/my file": b"1\n", "b/my file": b"2\n", "b/new": b"3\n", "a/x": b"\0", "b/x": b"\0\0"})
    patch = subprocess.run(["diff", "-ruN", "a", "b"], cwd=repo.path, capture_output=True).stdout
    assert [(diff.old_path, diff.new_path, diff.added, diff.binary) for diff in parse(patch)] == [
        ("my file", "my file", 1, False),
        (None, "new", 1, False),
        ("x", "x", 0, True),
    ]
