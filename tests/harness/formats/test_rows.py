import csv
import gzip
import io
import json

import pyarrow
import pytest
from pyarrow import parquet

from harness.errors import PatchmillError
from harness.formats.rows import read_rows

ROWS = [
    {"instance_id": "a-1", "patch": '--- a\r\n+"x", y; z\u2028\n'},
    {"instance_id": "é-2", "patch": "🐛" + "long " * 250_000},
    {"instance_id": "c-3", "patch": ""},
]


def lines(end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in ROWS)


def table(separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([ROWS[0], *(row.values() for row in ROWS)])
    return text.getvalue()


def parquet_file():
    file = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(ROWS), file)
    return file.getvalue()


FORMS = {
    "lines": lambda: lines().encode(),
    "lines with a mark, CRLF and blanks": lambda: ("\r\n" + lines("\r\n \r\n")).encode("utf-8-sig"),
    "lines ended by CR": lambda: lines("\r").encode(),
    "UTF-16": lambda: lines().encode("utf-16"),
    "UTF-16 with no mark": lambda: lines().encode("utf-16-be"),
    "gzip": lambda: gzip.compress(lines().encode()),
    "list": lambda: json.dumps(ROWS).encode(),
    "indented list": lambda: json.dumps(ROWS, indent=2).encode(),
    "indented objects": lambda: "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "keyed": lambda: json.dumps({row["instance_id"]: {"patch": row["patch"]} for row in ROWS}).encode(),
    "indented keyed": lambda: json.dumps({row["instance_id"]: row for row in ROWS}, indent=1).encode(),
    "table": lambda: table().encode(),
    "table with titles": lambda: ("Run 3, final;\r\n\r\n" + table(";") + ";\r\n").encode("utf-8-sig"),
    "tabs in UTF-16": lambda: table("\t").encode("utf-16"),
    "parquet": parquet_file,
    "gzipped parquet": lambda: gzip.compress(parquet_file()),
}


@pytest.fixture
def read(tmp_path):
    def rows(content):
        (tmp_path / "data").write_bytes(content)
        return list(read_rows(tmp_path / "data"))

    return rows


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(read, form):
    assert [row.fields for row in read(FORMS[form]())] == ROWS


def test_a_bad_line_is_reported_and_the_rest_are_read(read):
    rows = read(b'{"id": "cut\n{"id": 1}\n\n[2]\n{"id": 3}')
    assert [(row.place, row.id, row.error.partition(" (")[0]) for row in rows] == [
        ("line 1", "", "it is not valid JSON"),
        ("line 2", "1", ""),
        ("line 4", "", "it is not a JSON object"),
        ("line 5", "3", ""),
    ]


def test_a_table_typed_with_spaces_after_its_commas_is_read(read):
    assert read(b'id, patch\na, "1, 2"\n')[0].fields == {"id": "a", "patch": "1, 2"}


def test_table_rows_know_their_first_line(read):
    rows = read(b'Title\nInstance ID,Patch\na,"1\n2"\nb,1,2\n')
    assert [(row.place, row.id, row.error) for row in rows] == [
        ("line 3", "a", ""),
        ("line 5", "", "it has 3 cells, but the header has 2"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no rows"),
        (b"[]", "holds no rows"),
        (b"Dear all,\nhello\n", "not JSON, Parquet, or a table"),
        (b"\x89PNG\0\0\0\0", "not text"),
        (b"PK\x03\x04", "zip archive"),
        (b"PAR1 and no more", "damaged Parquet"),
        (gzip.compress(b'{"id": 1}\n' * 99, mtime=0)[:-9], "cut short"),
        (b'[{"id": 1},\n{"id": }]', "Line 2 is not valid JSON"),
        (b'[{"id": 1},', "never closed"),
        (b'id,patch\n1,"open\n', "line 2 is not valid CSV"),
        (b"id,patch,patch\n1,2,3\n", "two columns named patch"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, cause):
    with pytest.raises(PatchmillError, match=f"Cannot read .*data.*{cause}"):
        read(content)


def test_a_missing_file_names_the_cause(tmp_path):
    with pytest.raises(PatchmillError, match="No such file"):
        list(read_rows(tmp_path / "missing.jsonl"))
