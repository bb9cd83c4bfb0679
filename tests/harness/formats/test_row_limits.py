import gzip
import json

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from harness.errors import PatchmillError
from harness.formats import json_rows
from harness.formats.rows import read_rows
from tests.published import jsonl, table

LIMIT = 1 << 20


def parquet_of(rows):
    sink = pyarrow.BufferOutputStream()
    parquet.write_table(pyarrow.Table.from_pylist(rows), sink)
    return sink.getvalue().to_pybytes()


FORMS = {
    "lines": lambda rows: jsonl(rows).encode(),
    "gzip": lambda rows: gzip.compress(jsonl(rows).encode(), 1),
    "list": lambda rows: json.dumps(rows).encode(),
    "indented": lambda rows: json.dumps(rows, indent=2).encode(),
    "keyed": lambda rows: json.dumps({each["id"]: each for each in rows}).encode(),
    "keyed, indented": lambda rows: json.dumps({each["id"]: each for each in rows}, indent=1).encode(),
    "csv": lambda rows: table(rows).encode(),
    "parquet": parquet_of,
}


def read(folder, content, limit=LIMIT):
    (folder / "rows").write_bytes(content)
    return list(read_rows(folder / "rows", limit))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("position", [0, 1])
def test_a_row_past_the_limit_is_refused_and_the_rest_are_read(tmp_path, form, position):
    rows = [{"id": "a", "patch": "x"}, {"id": "b", "patch": "y"}]
    rows.insert(position, {"id": "huge", "patch": ('"]},\\\n' + "z" * 3000) * 1100})

    found = read(tmp_path, FORMS[form](rows))

    assert found.pop(position).error == "it is larger than the limit of 1 MiB for a row"
    assert [dict(each.fields) for each in found] == [{"id": "a", "patch": "x"}, {"id": "b", "patch": "y"}]


DAMAGE = {
    "stray quote": (b"second", b'sec"ond'),
    "lost quote": (b'end"', b"end"),
    "lost brace": (b'"tail"}', b'"tail"'),
}


@pytest.mark.parametrize(
    ("form", "damage"),
    [
        *((form, how) for form in ("list", "indented", "keyed, indented", "csv") for how in list(DAMAGE)[:2]),
        ("list", "lost brace"),
    ],
)
@pytest.mark.parametrize("position", [0, 1])
def test_a_damaged_row_is_refused_and_the_rest_are_read(tmp_path, form, damage, position):
    good = [{"id": name, "patch": 'x, "y"\n{"id": 1}', "note": "z"} for name in "abc"]
    rows = [
        *good[:position],
        {"id": "bad", "patch": "first\nfirst\n" + "long " * 999 + "second\nend", "note": "tail"},
        *good[position:],
    ]

    found = read(tmp_path, FORMS[form](rows).replace(*DAMAGE[damage]))

    assert found.pop(position).error.startswith("it is not valid")
    assert [dict(each.fields) for each in found] == good
    if form == "csv":
        assert found[-1].place == "line 10"


@pytest.mark.parametrize(
    "content",
    [
        b'[INFO] Saved.\n{"id": "a"}\n',
        b'{"x": null, "a": {"patch": ""}}',
        b'[{"id": ' + b"9" * 5000 + b'}, {"id": "a"}]',
        parquet_of([{"id": "zqzq"}, {"id": "a"}]).replace(b"zqzq", b"z\xffzq"),
    ],
    ids=["log line", "null member", "endless number", "not UTF-8 in Parquet"],
)
def test_a_bad_first_row_costs_only_itself(tmp_path, content):
    assert [(each.id, bool(each.error)) for each in read(tmp_path, content)] == [("", True), ("a", False)]


def test_quotes_that_never_close_stop_the_file_soon(tmp_path):
    with pytest.raises(PatchmillError, match="line 2 is not valid CSV"):
        read(tmp_path, b"id,patch\n" + b'a","b\n' * 5000)


def test_lines_keep_their_numbers_after_a_row_that_is_refused(tmp_path):
    rows = [{"id": "a"}, {"id": "b", "patch": "z" * 3 * LIMIT}, "", {"id": "c"}]
    assert [each.place for each in read(tmp_path, jsonl(rows).encode())] == ["line 1", "line 2", "line 4"]


@pytest.mark.parametrize("opening", [b'{"id": "', b'[{"id": "', b'id,patch\na,"'])
def test_a_row_that_never_ends_stops_the_file_soon(tmp_path, opening):
    endless = gzip.compress(opening) + gzip.compress(b"z" * LIMIT) * 5000
    with pytest.raises(PatchmillError, match="over 16 times the limit"):
        read(tmp_path, endless)


VALUES = st.recursive(st.text('"\\[]{}, \n', max_size=30), lambda inner: st.lists(inner, max_size=4), max_leaves=6)


@given(st.lists(VALUES, min_size=1, max_size=5), st.integers(1, 40))
def test_a_list_is_split_into_the_same_rows_wherever_its_pieces_end(tmp_path_factory, values, chunk):
    rows = [{"id": str(number), "patch": value} for number, value in enumerate(values)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "_CHUNK", chunk)
        found = read(tmp_path_factory.getbasetemp(), json.dumps(rows).encode(), 50)
    assert [dict(each.fields) for each in found] == [each if len(json.dumps(each)) <= 50 else {} for each in rows]
