import errno
import os

import pytest

from harness.environments import pool, sizes


def write(path, content=b"same", mode=0o644, age=1000):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(mode)
    os.utime(path, (age, age))
    return path


@pytest.fixture
def share(tmp_path):
    return lambda *names: [pool.share(tmp_path / name, tmp_path / "pool") for name in names]


def test_only_files_of_one_content_mode_and_time_are_stored_once(tmp_path, share):
    first, twin = write(tmp_path / "a/x"), write(tmp_path / "b/deep/y")
    others = [write(tmp_path / "b/c", b"else"), write(tmp_path / "b/m", mode=0o755), write(tmp_path / "b/t", age=5)]
    os.link(twin, tmp_path / "b/second-name")
    share("a", "b")
    assert [first.samefile(each) for each in (twin, tmp_path / "b/second-name")] == [True, True]
    assert not any(first.samefile(each) for each in others)
    assert len(list((tmp_path / "pool").iterdir())) == 4


def test_links_and_pipes_that_an_install_left_are_not_followed(tmp_path, share):
    outside, download = write(tmp_path / "host/x"), write(tmp_path / "downloads/x")
    write(tmp_path / "a/x")
    (tmp_path / "b").mkdir()
    (tmp_path / "b/folder").symlink_to(outside.parent)
    (tmp_path / "b/file").symlink_to(outside)
    os.mkfifo(tmp_path / "b/pipe")
    os.link(download, tmp_path / "b/from-downloads")
    assert share("b", "a")[0] == 0
    assert (outside.stat().st_nlink, download.stat().st_nlink, (tmp_path / "b/file").is_symlink()) == (1, 2, True)


def test_read_only_folders_keep_their_mode_and_time(tmp_path, share):
    first, twin = write(tmp_path / "a/module/x"), write(tmp_path / "b/module/x")
    os.utime(twin.parent, (7, 7))
    twin.parent.chmod(0o555)
    share("a", "b")
    assert (first.samefile(twin), twin.parent.stat().st_mode & 0o777, twin.parent.stat().st_mtime) == (True, 0o555, 7)


def test_where_links_are_impossible_the_files_stay(tmp_path, share, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links here")

    files = [write(tmp_path / "a/x"), write(tmp_path / "b/x")]
    monkeypatch.setattr(os, "link", refuse)
    assert (share("a", "b"), [each.read_bytes() for each in files]) == ([0, 0], [b"same", b"same"])


def test_a_damaged_pool_file_is_not_handed_on(tmp_path, share):
    first, second = write(tmp_path / "a/x"), write(tmp_path / "b/x")
    share("a")
    first.write_bytes(b"")
    share("b")
    assert second.read_bytes() == b"same"


def test_pruning_frees_only_what_no_environment_has(tmp_path, share):
    gone, _ = write(tmp_path / "a/x"), write(tmp_path / "a/y", b"kept")
    share("a")
    size = sizes.measure(gone)
    gone.unlink()
    assert [pool.prune(tmp_path / "pool", dry_run=dry) for dry in (True, False, False)] == [size, size, 0]
    assert [each.read_bytes() for each in (tmp_path / "pool").iterdir()] == [b"kept"]
