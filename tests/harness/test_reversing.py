import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import diffs
from harness.reversing import reversed_patch
from tests.patches import patch_of

LINES = st.lists(st.sampled_from(["a\n", "b\n", "-- a/x\n", "++ b/x\n", "\n", "@@ -1 +1 @@\n", "c\r\n"]), max_size=12)


def test_git_undoes_every_kind_of_change_with_the_reverse(repo):
    long = "".join(f"line {number}\n" for number in range(30))
    files = {"gone.txt": "old\n", "from here.txt": long, "é.txt": "no end", "logo.bin": b"\0\1", "run.sh": "true\n"}
    base = repo.commit("Start", files | {"dos.txt": b"one\r\n-- two\r\n"})
    (repo.path / "run.sh").chmod(0o755)
    changes = {"gone.txt": None, "from here.txt": None, "a/to.txt": long + "more\n", "é.txt": "an end\n", "new": "x"}
    head = repo.commit("Change", changes | {"logo.bin": b"\0\2\3", "dos.txt": b"one\r\n++ 2\r\n", "empty": ""})
    repo.git("diff", "--binary", "--find-renames", f"--output={repo.path.parent}/patch", base, head)
    patch = (repo.path.parent / "patch").read_bytes()
    assert all(sign in patch for sign in (b"rename from", b"old mode", b"GIT binary patch", b"\\ No newline"))

    repo.git("apply", "--cached", stdin=reversed_patch(patch))

    assert repo.git("write-tree") == repo.git("rev-parse", f"{base}^{{tree}}")
    assert reversed_patch(reversed_patch(patch)) == patch


@given(LINES, LINES)
def test_the_reverse_removes_what_the_patch_adds(old, new):
    patch = patch_of("x.py", "".join(old), "".join(new))

    def lines(files, kind):
        return [line for file in files for hunk in file.hunks for line in hunk.lines if line.kind == kind]

    expected = [diffs.reverse(file) for file in diffs.parse(patch)]
    for kind in ("added", "removed", "context"):
        assert lines(diffs.parse(reversed_patch(patch)), kind) == lines(expected, kind)


def test_a_file_that_comes_twice_is_undone_last_part_first():
    first, second = patch_of("x", "a\n", "b\n"), patch_of("x", "b\n", "c\n")
    assert reversed_patch(first + second) == patch_of("x", "c\n", "b\n") + patch_of("x", "b\n", "a\n")


def test_a_copy_cannot_be_undone():
    with pytest.raises(ValueError, match="copies"):
        reversed_patch(b"diff --git a/x b/y\nsimilarity index 100%\ncopy from x\ncopy to y\n")
