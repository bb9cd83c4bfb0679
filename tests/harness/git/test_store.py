import psutil
import pytest

from harness.errors import PatchError
from tests.lab import store_of


def test_files_are_still_read_after_the_reading_process_is_killed(repo, tmp_path):
    head = repo.commit("Start", {"a": "one", "b": "two"})
    with store_of(repo, tmp_path) as store:
        files = store.files(head)
        assert files["a"] == b"one"
        (reader,) = (child for child in psutil.Process().children() if "cat-file" in child.cmdline())
        reader.kill()
        assert (files["b"], files["a"]) == (b"two", b"one")


def test_changes_to_one_tree_do_not_show_in_others_made_from_it(repo, tmp_path):
    head = repo.commit("Start", {"a": "one\n"})
    with store_of(repo, tmp_path) as store:
        entry = store.write(b"two\n", "100644")
        middle = store.edit(head, {"b": entry})
        adds_c = store.diff(middle, store.edit(middle, {"c": entry}))
        with pytest.raises(PatchError):
            store.apply(middle, adds_c + store.diff(head, middle))
        emptied = store.edit(middle, {"a": None, "b": None})
        trees = (store.apply(middle, adds_c), store.apply(head, adds_c), store.apply(emptied, adds_c))
        assert [list(store.files(tree)) for tree in trees] == [["a", "b", "c"], ["a", "c"], ["c"]]
