import json
from dataclasses import replace
from datetime import datetime

import pytest

from harness.context import ContextFile
from harness.errors import PatchmillError
from harness.formats.patchbench import ExportedTask, GoldRow, read_gold, write
from harness.records import Candidate, Component, Evidence, Gold, Recipe, Setup

DATE = datetime.fromisoformat("2024-05-06T07:08:09+02:00")
RECIPE = Recipe((Component("python", "3.12", "pytest", variables={"A": "1"}, resolved_at=DATE),))
FULL = ExportedTask(
    id="patchbench-python-real-0002",
    source="real",
    origin="history",
    repo="owner/name",
    gold=Gold(
        Candidate("b" * 40, b"test\r\n", "é\u2028\0".encode(), "python", "Odd \udce9 🐛", b"bug", "f" * 40, DATE),
        Setup(RECIPE, {"python:.": "six==1.0\n"}),
        Evidence(("t.py::a[x y]", "\udcff.py::b"), ("t.py::c",), ("t.py::a[x y]",), labels=("nearest_tests",)),
    ),
    context_files=(ContextFile("a.py", "x = 1\r\n"),),
    buggy_files=("a.py",),
    test_files=(ContextFile("\udcff.py", ""),),
    test_cmds=("pytest",),
    env_setup_cmds=("pip install .",),
    reviewed=True,
)
BARE_GOLD = Gold(Candidate("1" * 40, b"", b"", "python"), Setup(Recipe(())), Evidence())
BARE = ExportedTask("patchbench-python-real-0001", "real", "", "r", BARE_GOLD, (), (), (), (), (), False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rows(path):
    return [json.loads(line) for line in path.read_text("ascii").splitlines()]


def test_gold_comes_back_exactly(tmp_path):
    assert write(tmp_path / "a" / "b", iter([BARE, FULL])) == 2
    assert list(read_gold(tmp_path / "a" / "b")) == [GoldRow(t.id, t.repo, t.gold) for t in (BARE, FULL)]


def test_the_public_rows_have_only_the_public_fields(tmp_path):
    write(tmp_path, [FULL])
    assert rows(tmp_path / "tasks.jsonl") == [
        {
            "id": FULL.id,
            "language": "python",
            "source": "real",
            "origin": "history",
            "repo": "owner/name",
            "base_commit": "b" * 40,
            "issue_text": "Odd \ufffd 🐛",
            "context_files": [{"path": "a.py", "content": "x = 1\r\n"}],
            "buggy_files": ["a.py"],
            "test_files": [{"path": "\ufffd.py", "content": ""}],
            "test_cmds": ["pytest"],
        }
    ]


@pytest.mark.parametrize("tasks", [[BARE], [FULL], [BARE, FULL]], ids=["bare", "full", "mixed"])
def test_datasets_loads_both_configs_unchanged(tmp_path, monkeypatch, tasks):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    from datasets import load_dataset

    write(tmp_path / "out", tasks)
    for config in ("tasks", "gold"):
        loaded = load_dataset(str(tmp_path / "out"), config, cache_dir=str(tmp_path / "cache"))
        assert loaded["test"].to_list() == rows(tmp_path / "out" / f"{config}.jsonl")


def test_an_earlier_export_is_replaced_with_the_same_bytes_as_a_new_one(tmp_path):
    write(tmp_path / "old", [BARE])
    write(tmp_path / "old", [FULL])
    write(tmp_path / "new", [FULL])
    assert contents(tmp_path / "old") == contents(tmp_path / "new")
    assert sorted(contents(tmp_path / "new")) == ["README.md", "gold.jsonl", "tasks.jsonl"]


def test_files_that_are_not_an_export_are_not_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(PatchmillError, match="not an earlier export"):
        write(tmp_path, [FULL])
    with pytest.raises(PatchmillError, match="Cannot write"):
        write(tmp_path / "README.md", [FULL])
    assert contents(tmp_path) == {"README.md": b"mine"}


def test_a_patch_that_is_not_utf8_fails_the_export_and_changes_nothing(tmp_path):
    bad = replace(FULL, gold=replace(FULL.gold, candidate=replace(FULL.gold.candidate, gold_patch=b"\xe9")))
    write(tmp_path, [FULL])
    before = contents(tmp_path)
    for folder in (tmp_path, tmp_path / "new"):
        with pytest.raises(PatchmillError, match=f"gold_patch of {FULL.id} is not UTF-8"):
            write(folder, [BARE, bad])
    assert contents(tmp_path) == before


def test_an_export_of_nothing_reads_as_nothing(tmp_path):
    assert write(tmp_path, []) == 0
    assert list(read_gold(tmp_path)) == []


@pytest.mark.parametrize(
    ("damage", "cause"),
    [({"format_version": 2}, "later patchmill"), ({"recipe": "{}"}, "line 1"), ({"flaky": 3}, "line 1")],
)
def test_gold_that_cannot_be_used_names_the_cause(tmp_path, damage, cause):
    write(tmp_path, [FULL])
    (tmp_path / "gold.jsonl").write_text(json.dumps(rows(tmp_path / "gold.jsonl")[0] | damage))
    with pytest.raises(PatchmillError, match=cause):
        list(read_gold(tmp_path))


def test_a_folder_that_is_no_export_is_refused(tmp_path):
    with pytest.raises(PatchmillError, match=r"has no gold\.jsonl"):
        list(read_gold(tmp_path))
