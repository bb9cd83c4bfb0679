import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from harness import wording
from harness.environments import inventory, pool, sizes
from harness.environments.disk import Disk, parse_size
from harness.errors import PatchmillError
from harness.locking import locked, scratch_folder
from harness.records import Component
from harness.space import LEAST_FREE

MIB = 1 << 20
HOLDER = """
import sys, pathlib
from harness.locking import locked
with locked(pathlib.Path(sys.argv[1]), shared=True):
    print(flush=True)
    input()
"""


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "scratch").mkdir()
    return Disk(tmp_path / "environments", tmp_path / "downloads", tmp_path / "scratch", quota=100 * MIB)


def fill(folder, *names):
    """One MiB a name, the same wherever it is."""
    folder.mkdir(parents=True)
    for name in names:
        (folder / name).write_bytes(name.encode() * MIB)
        os.utime(folder / name, (1, 1))
    return folder


def build(disk, name, used, *files):
    folder = disk.environments / "repository" / name
    pooled = pool.share(fill(folder / "files", *files), folder.parent / pool.FOLDER)
    sizes.note(folder.parent / pool.FOLDER)
    inventory.record(folder, Component("python", "3.12", "pytest"), "", sizes.measure(folder), pooled)
    (folder / "ready").touch()
    os.utime(folder / "ready", (used, used))
    return folder


def removed(sweep):
    return [(each.kind, each.folder.name, each.freed // MIB) for each in sweep.removed]


def test_the_least_recently_used_go_first_and_a_dry_run_foretells_it(disk):
    folders = [build(disk, "new", 30, "a"), build(disk, "old", 10, "a", "b", "c"), build(disk, "middle", 20, "c")]
    downloads = fill(disk.downloads / "repository", "d")
    assert disk.usage().used // MIB == 4
    foretold, left = disk.collect(5 * MIB // 2, dry_run=True)
    assert (left // MIB, all(each.exists() for each in folders)) == (2, True)
    sweep, left = disk.collect(5 * MIB // 2)
    assert removed(sweep) == removed(foretold) == [("environment", "old", 1), ("environment", "middle", 1)]
    assert (left // MIB, sizes.measure(disk.environments) // MIB, downloads.exists()) == (2, 1, True)
    assert removed(disk.collect(MIB // 2)[0]) == [("environment", "new", 1), ("downloads", "repository", 1)]


def test_what_a_process_uses_is_kept_until_it_is_killed(disk):
    folder = build(disk, "busy", 10, "a")
    command = [sys.executable, "-c", HOLDER, inventory.use_lock(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        sweep, _ = disk.collect(0)
        assert (sweep.removed, sweep.in_use) == ([], 1)
        holder.kill()
    assert removed(disk.collect(0)[0]) == [("environment", "busy", 1)]


def test_leftovers_go_even_within_the_quota_but_work_in_progress_stays(disk):
    (build(disk, "kept", 10, "a", "b") / "files/b").unlink()
    fill(disk.environments / "repository/killed", "c")
    building = fill(disk.environments / "repository/building", "c")
    with scratch_folder(disk.scratch) as live, locked(inventory.use_lock(building), shared=True):
        fill(disk.scratch / "scratch-dead", "d")
        sweep, _ = disk.collect(disk.quota)
        assert removed(sweep) == [("pool", "pool", 1), ("half_built", "killed", 1), ("scratch", "scratch-dead", 1)]
        assert (list(disk.scratch.glob("scratch-*")), building.exists()) == ([live], True)


def test_downloads_stay_during_an_install(disk):
    downloads = fill(disk.downloads / "repository", "d")
    with locked(inventory.use_lock(downloads), shared=True):
        assert disk.collect(0)[0].removed == []


@pytest.mark.parametrize(("lacking", "left"), [(0, ["new", "old"]), (MIB // 2, ["new"]), (9 * MIB, ["new", "old"])])
def test_a_nearly_full_disk_costs_environments_only_if_that_is_enough(disk, monkeypatch, lacking, left):
    build(disk, "old", 10, "a")
    build(disk, "new", 20, "b")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=LEAST_FREE - lacking))
    disk.make_room(threading.Event())
    assert sorted(each.folder.name for each in inventory.built(disk.environments / "repository")) == left


def test_sizes_are_read_and_written_with_a_unit():
    texts = ("0", "7B", "500m", "1.5 GiB", "20G", "2TB")
    assert [wording.size(parse_size(t)) for t in texts] == ["0 B", "7 B", "500 MiB", "1.5 GiB", "20 GiB", "2 TiB"]
    for text in ("20", "-1G", "lots", "", "1e9G"):
        with pytest.raises(PatchmillError, match="such as 20G"):
            parse_size(text)
