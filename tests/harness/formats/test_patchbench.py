import json
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from harness.context import ContextFile
from harness.errors import PatchmillError
from harness.formats import patchbench_card
from harness.formats.exported import WriterOptions
from harness.formats.patchbench import Extras, GoldRow, gold_row, lines, read_gold
from harness.formats.patchbench_writer import PatchbenchWriter
from harness.formats.published import Claim
from harness.formats.row import Row
from harness.formats.rows import read_rows
from harness.records import Candidate, Component, Evidence, Gold, Recipe, Setup

DATE = datetime.fromisoformat("2024-05-06T07:08:09+02:00")
RECIPE = Recipe((Component("python", "3.12", "pytest", variables={"A": "1"}, resolved_at=DATE),))
EVIDENCE = Evidence(("t.py::a[x y]", "\udcff.py::b"), ("t.py::c",), ("t.py::a[x y]",), labels=("nearest_tests",))
FULL = GoldRow(
    id="patchbench-python-real-0002",
    repo="owner/name",
    gold=Gold(
        Candidate("b" * 40, b"test\r\n", "é\u2028\0".encode(), "python", "Odd \udce9 🐛", b"bug", "f" * 40, DATE),
        Setup(RECIPE, {"python:.": "six==1.0\n"}),
        replace(EVIDENCE, set_aside={"t.py::d": "It is skipped."}, still_failing=("u.py",)),
    ),
    origin="theirs",
    start_tree="c" * 40,
    statement_origin="dataset",
    source_id="owner__name-1",
    claim=Claim(("a",), ("c",)),
    fields={"hints_text": "\udcff", "meta": {"score": [1.5, None]}},
)
EXTRAS = Extras((ContextFile("a.py", "x = 1\r\n"),), ("a.py",), (ContextFile("\udcff.py", ""),), ("pytest",), ("pip",))
BARE = GoldRow(
    "patchbench-python-real-0001", "r", Gold(Candidate("1" * 40, b"", b"", "python"), Setup(Recipe(())), Evidence())
)


def write(folder, tasks):
    folder.mkdir(exist_ok=True)
    made = [lines(task, EXTRAS if task is FULL else Extras()) for task in tasks]
    for at, name in enumerate(("tasks.jsonl", "gold.jsonl")):
        (folder / name).write_bytes(b"".join(pair[at] for pair in made))
    PatchbenchWriter(folder, WriterOptions()).finish()


def rows(path):
    return [json.loads(line) for line in path.read_text("ascii").splitlines()]


def test_gold_comes_back_exactly_from_either_file(tmp_path):
    write(tmp_path, [BARE, FULL])
    assert list(read_gold(tmp_path)) == list(map(gold_row, read_rows(tmp_path / "gold.parquet"))) == [BARE, FULL]


@given(
    st.text(st.characters(exclude_categories=()), max_size=8).filter(lambda text: json.loads(json.dumps(text)) == text)
)
def test_any_text_comes_back(text):
    gold = replace(FULL.gold, candidate=replace(FULL.gold.candidate, statement=text), evidence=Evidence((text,)))
    task = replace(FULL, gold=gold, source_id=text, fields={text: text}, claim=Claim((text,)))
    assert gold_row(Row(1, json.loads(lines(task, Extras())[1]))) == task


@pytest.mark.parametrize("task", [BARE, replace(BARE, id="patchbench-go-synthetic-0003", source="synthetic")])
def test_a_row_of_the_first_exports_is_still_read(task):
    fields, names = json.loads(lines(task, Extras())[1]), list(patchbench_card.GOLD_FIELDS)
    assert gold_row(Row(1, {name: fields[name] for name in names[: names.index("verbatim") + 1]})) == task


def test_the_public_rows_have_only_the_public_fields(tmp_path):
    write(tmp_path, [FULL])
    assert rows(tmp_path / "tasks.jsonl") == [
        {
            "id": FULL.id,
            "language": "python",
            "source": "real",
            "origin": "theirs",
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
        table = parquet.read_table(tmp_path / "out" / f"{config}.parquet")
        assert (table.to_pylist(), table.schema) == (loaded["test"].to_list(), loaded["test"].features.arrow_schema)


def test_a_patch_that_is_not_utf8_is_refused():
    bad = replace(FULL, gold=replace(FULL.gold, candidate=replace(FULL.gold.candidate, gold_patch=b"\xe9")))
    with pytest.raises(PatchmillError, match=f"gold_patch of {FULL.id} is not UTF-8"):
        lines(bad, EXTRAS)


def test_an_export_of_nothing_reads_as_nothing(tmp_path):
    write(tmp_path, [])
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
