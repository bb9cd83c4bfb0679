import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.grade.patches import apply_leniently
from harness.solve.edits import Edit, patch_of
from tests.lab import store_of

PATH = 'src/caf\xe9 "shop".py'
LINES = [f"line {number}.\n" for number in range(1, 13)]
WHOLE = "".join(LINES).removesuffix("\n")
CUT = "".join([*LINES[:3], "[... lines 4-6 omitted ...]\n", *LINES[6:8], "[... lines 9-10 omitted ...]\n", *LINES[10:]])
SHOWN = {PATH: CUT.removesuffix("\n"), "dos.py": "a\r\nb\r\n"}


@pytest.fixture
def applied(repo, tmp_path):
    commit = repo.commit("Start", {PATH: WHOLE, "dos.py": b"a\r\nb\r\n"})
    with store_of(repo, tmp_path) as store:
        yield lambda edits: store.files(apply_leniently(store, commit, patch_of(SHOWN, edits))[0])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(changes=st.dictionaries(st.sampled_from([1, 2, 3, 7, 8, 11, 12]), st.text("x\n\f-\\\xe9", max_size=6)))
def test_edits_to_a_file_with_gaps_make_the_same_change_to_the_whole(applied, changes):
    edits, expected = [Edit(path=PATH, old=f"line {number}.", new=new) for number, new in changes.items()], WHOLE
    for edit in edits:
        expected = expected.replace(edit.old, edit.new)
    edits.append(Edit(path="./new.py", old="", new="made"))
    files = applied(edits)
    assert (files[PATH].decode(), files["new.py"]) == (expected, b"made")


def test_a_files_line_endings_are_kept(applied):
    assert applied([Edit(path="dos.py", old="a\nb", new="b\na")])["dos.py"] == b"b\r\na\r\n"


@pytest.mark.parametrize(
    ("path", "old", "words"),
    [(PATH, "line", "7 times"), (PATH, "omitted", "0 times"), ("other.py", "a", "not among"), ("../a", "", "within")],
)
def test_an_edit_that_does_not_fit_is_explained(path, old, words):
    with pytest.raises(ValueError, match=words):
        patch_of(SHOWN, [Edit(path=path, old=old, new="x")])
