"""Tables to and from a backup: for each, a gzipped line of JSON a row."""

import gzip
import json
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import IO, Any

from django.db import DatabaseError, IntegrityError, connection, transaction

from curation.services import sites
from curation.services.backup import schema, values
from curation.services.backup.archive import FORMAT, DamagedError, Header, Reader, Writer
from curation.services.backup.schema import Migrations, Tables
from harness.errors import PatchmillError

_ROWS_READ_AT_ONCE = 50
_BATCH_BYTES = 1 << 20

_Row = dict[str, Any]


def header_for(migrations: Migrations, tables: Tables) -> Header:
    return Header(
        format=FORMAT,
        release=version("patchmill"),
        made_at=datetime.now(UTC),
        migrations=list(migrations),
        columns={table: list(schema.fields_of(model)) for table, model in tables.items()},
        last_ids=schema.last_ids(tables),
    )


def dump(tables: Tables, writer: Writer) -> int:
    """Returns how many rows there were."""
    count = 0
    for table, model in tables.items():
        rows = model._base_manager.order_by("pk").values_list(*map(values.selector, schema.fields_of(model).values()))
        with tempfile.TemporaryFile(dir=sites.scratch()) as file:
            with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                for row in rows.iterator(_ROWS_READ_AT_ONCE):
                    packed.write(json.dumps(row, default=values.encode).encode() + b"\n")
                    count += 1
            writer.add(f"tables/{table}.jsonl.gz", file)
    return count


class Loader:
    """Puts a backup's rows in place of those that the tables have. Use it in a transaction."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.count = 0
        self.mended: list[str] = []
        """Each value that PostgreSQL would not have taken as it was."""

    def load(self, reader: Reader) -> None:
        columns = reader.header.columns
        expected = {table: set(schema.fields_of(model)) for table, model in self._tables.items()}
        if {table: set(names) for table, names in columns.items()} != expected:
            raise DamagedError("its tables are not those of its migrations")
        with connection.cursor() as cursor:
            for table in self._tables:
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
        left = {f"tables/{table}.jsonl.gz": table for table in self._tables}
        for name, content in reader.members("tables"):
            if name not in left:
                raise DamagedError(f"it has a stray {name}")
            table = left.pop(name)
            for batch in _batches(content, columns[table]):
                self._insert(table, batch)
        if left:
            raise DamagedError(f"it lacks {min(left)}")
        try:
            connection.check_constraints(list(self._tables))
        except IntegrityError as error:
            raise DamagedError(f"a row refers to one that it lacks ({_cause(error)})") from error
        schema.count_on_from(self._tables, reader.header.last_ids)

    def _insert(self, table: str, rows: Sequence[_Row]) -> None:
        fields, quote = schema.fields_of(self._tables[table]), connection.ops.quote_name
        if connection.vendor == "postgresql":
            for row in rows:
                for column, field in fields.items():
                    row[column], fault = values.for_postgresql(field, row[column])
                    if fault:
                        self.mended.append(f"{self._place(table, row)}: {column} {fault}")
        names, marks = ", ".join(map(quote, fields)), ", ".join(["%s"] * len(fields))
        parameters = [[values.parameter(field, row[column]) for column, field in fields.items()] for row in rows]
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.executemany(f"INSERT INTO {quote(table)} ({names}) VALUES ({marks})", parameters)
        except DatabaseError as error:
            if len(rows) == 1:
                raise PatchmillError(
                    f"The database refuses {self._place(table, rows[0])} ({_cause(error)}). Nothing was restored. "
                    "If the row is at fault, change it where the backup was made, and back up again."
                ) from error
            # One at a time, to find which it is.
            for row in rows:
                self._insert(table, [row])
        else:
            self.count += len(rows)

    def _place(self, table: str, row: _Row) -> str:
        return f"row {row[str(self._tables[table]._meta.pk.column)]} of {table}"


def _batches(content: IO[bytes], columns: Sequence[str]) -> Iterator[list[_Row]]:
    with gzip.GzipFile(fileobj=content, mode="rb") as file:
        while lines := file.readlines(_BATCH_BYTES):
            yield [dict(zip(columns, json.loads(line), strict=True)) for line in lines]


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
