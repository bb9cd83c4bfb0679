import psutil

from tests.lab import store_of


def test_files_are_still_read_after_the_reading_process_is_killed(repo, tmp_path):
    head = repo.commit("Start", {"a": "one", "b": "two"})
    with store_of(repo, tmp_path) as store:
        files = store.files(head)
        assert files["a"] == b"one"
        (reader,) = (child for child in psutil.Process().children() if "cat-file" in child.cmdline())
        reader.kill()
        assert (files["b"], files["a"]) == (b"two", b"one")
