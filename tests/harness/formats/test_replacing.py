import hashlib
import itertools
import json
import os
from pathlib import Path

import pytest

from harness.errors import PatchmillError
from harness.formats import patchbench_card
from harness.formats.replacing import LIST_FILE, replacing

OLD = {"README.md": "old", "tasks/a/run.sh": "a", "tasks/b/run.sh": "b", "rows": "a file"}
NEW = {"README.md": "new", "tasks/b/run.sh": "b2", "tasks/c/run.sh": "c", "rows/1": "now a folder"}
MINE = {"notes.txt": "mine", "tasks/a/mine.txt": "mine too"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def export(folder, files):
    with replacing(folder) as staging:
        fill(staging, files)


def contents(folder):
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}
    return {name: text for name, text in files.items() if name != LIST_FILE}


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def at_rename(monkeypatch, number, fault):
    rename, calls = Path.rename, itertools.count()
    monkeypatch.setattr(Path, "rename", lambda *paths: fault() if next(calls) == number else rename(*paths))


def test_nothing_of_an_earlier_export_remains_and_the_folder_is_the_same_one(tmp_path, monkeypatch):
    export(tmp_path / "a/out", OLD)
    monkeypatch.chdir(tmp_path / "a/out")
    export(Path(), NEW)
    export(tmp_path / "b/out", NEW)
    assert (names(tmp_path / "a"), contents(Path())) == (names(tmp_path / "b"), NEW)


def test_the_users_own_files_stay(tmp_path):
    export(tmp_path, OLD)
    fill(tmp_path, MINE)
    export(tmp_path, NEW)
    assert contents(tmp_path) == NEW | MINE


@pytest.mark.parametrize(
    "mine", [{"README.md": "mine"}, {"tasks": "mine"}, {"README.md/x": "mine"}, {LIST_FILE + "/x": ""}]
)
def test_a_file_that_is_not_an_exports_is_never_overwritten(tmp_path, mine):
    fill(tmp_path, mine)
    with pytest.raises(PatchmillError, match=r"would be overwritten|Cannot write"):
        export(tmp_path, NEW)
    assert contents(tmp_path) == mine


def test_a_file_given_as_the_folder_is_refused(tmp_path):
    fill(tmp_path, MINE)
    with pytest.raises(PatchmillError, match="Cannot write"):
        export(tmp_path / "notes.txt", NEW)


def test_no_list_or_link_reaches_outside_the_folder(tmp_path):
    fill(tmp_path / "mine", MINE)
    listed = ["../mine/notes.txt", str(tmp_path / "mine/notes.txt"), "tasks/a/mine.txt", "", "\0"]
    texts = {name: MINE.get(name, MINE["notes.txt"]) for name in listed}
    hashes = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
    fill(tmp_path / "out", {LIST_FILE: json.dumps({"files": hashes})})
    (tmp_path / "out/tasks").symlink_to(tmp_path / "mine/tasks")
    with pytest.raises(PatchmillError, match="its tasks would be overwritten"):
        export(tmp_path / "out", NEW)
    export(tmp_path / "out", {"README.md": "new"})
    assert contents(tmp_path / "mine") == MINE


def test_an_export_from_before_there_were_lists_is_replaced(tmp_path):
    fill(tmp_path, {"README.md": patchbench_card.card(1, 0), "gold.jsonl": "", "tasks.jsonl": ""})
    export(tmp_path, NEW)
    assert contents(tmp_path) == NEW


def test_the_users_parquet_beside_an_export_that_had_none_stays(tmp_path):
    card = f"{patchbench_card.MARK}\n`tasks.jsonl` and `gold.jsonl`"
    fill(tmp_path, {"README.md": card, "gold.jsonl": "", "tasks.jsonl": "", "tasks.parquet": "mine"})
    with pytest.raises(PatchmillError, match=r"tasks\.parquet would be overwritten"):
        export(tmp_path, {"tasks.parquet": "new"})
    export(tmp_path, NEW)
    assert contents(tmp_path) == NEW | {"tasks.parquet": "mine"}


@pytest.mark.parametrize("name", ["README.md", "tasks/a/run.sh"])
def test_a_file_that_has_only_the_name_of_an_exports_is_the_users(tmp_path, name):
    export(tmp_path, OLD)
    fill(tmp_path, {name: "mine"})
    with pytest.raises(PatchmillError, match=f"{name} changed since"):
        export(tmp_path, NEW)
    assert contents(tmp_path) == OLD | {name: "mine"}
    (tmp_path / name).unlink()
    export(tmp_path, NEW)
    assert contents(tmp_path) == NEW


def test_a_second_export_is_refused_while_the_folder_is_away(tmp_path, monkeypatch):
    def intrude(source, destination):
        monkeypatch.undo()
        source.rename(destination)
        with pytest.raises(PatchmillError, match="Another export"):
            export(tmp_path / "out", OLD)
        return destination

    export(tmp_path / "out", OLD)
    with replacing(tmp_path / "out") as staging:
        fill(staging, NEW)
        monkeypatch.setattr(Path, "rename", intrude)
    assert (os.listdir(tmp_path), contents(tmp_path / "out")) == (["out"], NEW)


def test_a_failed_first_export_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a/b") as staging:
        fill(staging, NEW | {"half": 1 / 0})
    assert names(tmp_path) == []


def test_two_exports_do_not_write_to_one_folder(tmp_path):
    with replacing(tmp_path) as staging:
        fill(staging, OLD)
        with pytest.raises(PatchmillError, match="Another export"):
            export(tmp_path, NEW)
    assert contents(tmp_path) == OLD


@pytest.mark.parametrize("mine", [{}, MINE])
def test_an_interruption_at_any_step_puts_the_old_export_back(tmp_path, monkeypatch, mine):
    def interrupt():
        raise KeyboardInterrupt

    export(tmp_path / "out", OLD)
    fill(tmp_path / "out", mine)
    before = names(tmp_path), contents(tmp_path)
    for step in range(1 + len(OLD) + len(NEW) + (2 if mine else 4)):
        with monkeypatch.context() as patched:
            at_rename(patched, step, interrupt)
            with pytest.raises(KeyboardInterrupt):
                export(tmp_path / "out", NEW)
        assert (names(tmp_path), contents(tmp_path)) == before, step


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("mine", [{}, MINE])
def test_a_kill_at_any_step_leaves_no_mixture_and_the_next_export_tidies_up(tmp_path, monkeypatch, mine):
    out = tmp_path / "out"
    for step in range(1 + len(OLD) + len(NEW) + (2 if mine else 4)):
        export(out, OLD)
        fill(out, mine)
        if not (child := os.fork()):
            try:
                at_rename(monkeypatch, step, lambda: os._exit(9))
                export(out, NEW)
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        found = contents(out)
        if mine:
            assert mine.items() <= found.items()
            assert any(found.items() <= (whole | mine).items() for whole in (OLD, NEW))
        else:
            assert found in (OLD, {})
        export(out, NEW)
        assert (os.listdir(tmp_path), contents(out)) == (["out"], NEW | mine)
