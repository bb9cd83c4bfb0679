def test_gc_shows_and_then_removes_what_is_over_the_quota(program):
    folder = program.home / "environments/repository/old"
    folder.mkdir(parents=True)
    (folder / "ready").write_bytes(b"x" * (2 << 20))
    assert "Nothing to remove: environments and downloads take 2 MiB of the 20 GiB quota" in program.run("gc").stdout
    assert "This would free 2 MiB" in program.run("gc", "--dry-run", PATCHMILL_DISK_QUOTA="1M").stdout
    (report,) = program.json("gc", "--quota", "1M")
    assert ([each["kind"] for each in report["removed"]], report["used"]) == (["environment"], 0)
    assert not folder.exists()


def test_bad_sizes_and_folders_are_explained(program):
    assert "such as 20G" in program.run("gc", "--quota", "20", status=2).stderr
    assert "PATCHMILL_DISK_QUOTA" in program.run("gc", status=1, PATCHMILL_DISK_QUOTA="lots").stderr
    assert "'--path': '../web' leaves" in program.run("mine", ".", "--path", "../web", status=2).stderr
