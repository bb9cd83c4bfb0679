"""`patchmill backup`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.db import connection, transaction

from curation.services.backup import archive, files, rows, schema
from harness.errors import PatchmillError


@dataclass(frozen=True)
class Saved:
    rows: int
    files: int
    size: int


def back_up(path: Path) -> Saved:
    """The database is read as it is, so that a backup can be made before an upgrade migrates it."""
    if path.exists() and not (path.is_file() and archive.is_backup(path)):
        raise PatchmillError(f"{path} exists, and is not an earlier backup. Give the name of a new file.")
    with _snapshot():
        migrations = schema.applied()
        if not any(app == "curation" for app, _ in migrations):
            raise PatchmillError("There is nothing to back up. Check PATCHMILL_HOME, or in team mode DATABASE_URL.")
        if set(migrations) - set(schema.known()):
            raise PatchmillError("The database was written by a newer release of patchmill. Back it up with that.")
        tables, file_count = schema.tables_at(migrations), 0
        try:
            with archive.writing(path, rows.header_for(migrations, tables)) as writer:
                for name, content in files.kept():
                    writer.add(name, content)
                    file_count += 1
                row_count = rows.dump(tables, writer)
        except OSError as error:
            raise PatchmillError(
                f"Cannot back up to {path}: {error}. Check the folder, its permissions and its free space."
            ) from error
    return Saved(row_count, file_count, path.stat().st_size)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the database as the first did, and no writer waits."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    # Not `atomic`, which here takes the write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
