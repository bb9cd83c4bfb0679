"""Reads the rows of any dataset or predictions file. The format is told from the content."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from harness.errors import PatchmillError
from harness.formats.csv_rows import csv_rows
from harness.formats.json_rows import json_rows
from harness.formats.row import Row, check_skipped, too_large

_FORMATS = "Give a JSON Lines, JSON, CSV or Parquet file, gzipped or not."
_UNREADABLE = {
    b"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it first",
    b"\xfd7zXZ": "compressed with xz. Unpack it first",
    b"BZh": "compressed with bzip2. Unpack it first",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
}
# UTF-32's marks begin with UTF-16's, so they come first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_PARQUET_BATCH_ROWS = 16
LARGEST_ROW = 16 << 20
"""Of a dataset, in characters."""
_NO_LIMIT = 2**31 - 2


def read_rows(path: Path, limit: int = _NO_LIMIT) -> Iterator[Row]:
    """A row that cannot be read, or is larger than `limit`, comes with its `error`, and the rest follow.

    Raises PatchmillError when the file as a whole cannot be read, or holds no rows.
    """
    try:
        with path.open("rb") as file:
            rows = _rows(file, path, limit)
            first = next(rows, None)
            if first is None:
                raise PatchmillError(f"It holds no rows. {_FORMATS}")
            yield first
            yield from rows
    except PatchmillError as error:
        raise PatchmillError(f"Cannot read {path}. {error}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeError) as error:
        raise PatchmillError(f"Cannot read {path}. It is damaged or cut short ({error}). Copy it again.") from error
    except OSError as error:
        raise PatchmillError(f"Cannot read {path}: {error.strerror or error}. {_FORMATS}") from error


def _rows(file: io.BufferedReader, path: Path, limit: int) -> Iterator[Row]:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    head = stream.peek(64)[:64]
    if head.startswith(b"PAR1"):
        yield from _parquet_rows(stream, limit)
        return
    for magic, what in _UNREADABLE.items():
        if head.startswith(magic):
            raise PatchmillError(f"It is {what}.")
    encoding = _encoding(head)
    errors = "surrogateescape" if encoding == "utf-8-sig" else "surrogatepass"
    with io.TextIOWrapper(stream, encoding, errors, newline="") as text:
        is_json = not {".json", ".jsonl", ".ndjson"}.isdisjoint(map(str.lower, path.suffixes[-2:]))
        opens_json = head.decode(encoding, "ignore").lstrip().startswith(("{", "["))
        yield from json_rows(text, limit) if is_json or opens_json else csv_rows(text, limit)


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" not in head[:8]:
        return "utf-8-sig"
    for encoding, high_bytes, low_bytes in (
        ("utf-16-le", head[1::2], head[::2]),
        ("utf-16-be", head[::2], head[1::2]),
    ):
        if not any(high_bytes[:4]) and all(low_bytes):
            return encoding
    raise PatchmillError(f"It is not text. {_FORMATS}")


def _parquet_rows(stream: io.BufferedIOBase, limit: int) -> Iterator[Row]:
    import pyarrow
    from pyarrow import parquet

    numbers = count(1)
    try:
        # With a buffer it holds a page of each column, not a whole group of rows.
        file = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            mean = group.total_byte_size // max(1, group.num_rows)
            check_skipped(mean, limit, f"A row of group {index + 1}")
            at_once = max(1, min(_PARQUET_BATCH_ROWS, LARGEST_ROW // (mean + 1)))
            for batch in file.iter_batches(at_once, row_groups=[index], use_threads=False):
                yield from _batch_rows(batch, numbers, limit)
    except (pyarrow.ArrowException, OSError, OverflowError) as error:
        raise PatchmillError(f"It is a damaged Parquet file ({error}). Copy it again.") from error


def _batch_rows(batch: Any, numbers: Iterator[int], limit: int) -> Iterator[Row]:
    """A batch that cannot be read whole is read a row at a time."""
    try:
        rows, fault = (batch.to_pylist(), "") if batch.nbytes <= limit else ([], too_large(limit))
    except (ValueError, OverflowError) as error:
        rows, fault = [], f"one of its values cannot be read ({error})"
    if not fault:
        yield from (Row(next(numbers), fields, unit="row") for fields in rows)
    elif len(batch) == 1:
        yield Row(next(numbers), error=fault, unit="row")
    else:
        for at in range(len(batch)):
            yield from _batch_rows(batch.slice(at, 1), numbers, limit)
