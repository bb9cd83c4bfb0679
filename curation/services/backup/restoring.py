"""`patchmill restore`."""

from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

from curation.services.backup import files, rows, schema
from curation.services.backup.archive import NewerError, Reader
from curation.services.backup.upgrading import up_to_date
from curation.startup import start
from harness.errors import PatchmillError
from harness.wording import count

# What starting the services and signing in leave behind. A row in any other table is someone's work.
_NOT_WORK = {f"curation_{name}" for name in ("signinlink", "failedsignin", "event", "worker", "chunk")}
_MOST_NAMED = 20


@dataclass(frozen=True)
class Restored:
    rows: int
    files: int
    made_at: datetime
    mended: list[str]


def restore(path: Path, *, mend: bool = False) -> Restored:
    """All or nothing. With `mend`, text that PostgreSQL would refuse is escaped or cut. Raises PatchmillError."""
    _require_no_work()
    try:
        with path.open("rb") as file:
            reader = Reader(file)
            if set(reader.header.migrations) - set(schema.known()):
                raise NewerError
            with up_to_date(reader) as current:
                start()
                return _fill(current, reader, mend)
    except OSError as error:
        raise PatchmillError(
            f"Cannot restore {path}: {error}. Nothing was restored. Check the path, and the home's free space."
        ) from error


def _fill(with_rows: Reader, with_files: Reader, mend: bool) -> Restored:
    tables = schema.tables_at(schema.known())
    loader, file_count = rows.Loader(tables), 0
    with ExitStack() as undo:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute(f"LOCK {', '.join(map(connection.ops.quote_name, tables))} IN EXCLUSIVE MODE")
            # Again, now that nobody else can write.
            _require_no_work()
            loader.load(with_rows)
            if loader.mended and not mend:
                raise _unfit(loader.mended)
            for name, content in with_files.members(*files.FOLDERS):
                files.put(name, content, undo)
                file_count += 1
        undo.pop_all()
    return Restored(loader.count, file_count, with_files.header.made_at, loader.mended)


def _require_no_work() -> None:
    """By the tables' names, so that a database which is refused has not even been migrated."""
    with connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.table_names()) - _NOT_WORK):
            if not table.startswith("curation_"):
                continue
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 2")
            if len(cursor.fetchall()) > (1 if table == "curation_user" else 0):
                step = "DATABASE_URL to an empty database" if settings.TEAM_MODE else "PATCHMILL_HOME to a new folder"
                raise PatchmillError(f"The database holds work (in {table}), which is never overwritten. Set {step}.")


def _unfit(faults: list[str]) -> PatchmillError:
    more = [f"and {len(faults) - _MOST_NAMED:,} more"] if len(faults) > _MOST_NAMED else []
    listed = "".join(f"  {each}\n" for each in faults[:_MOST_NAMED] + more)
    return PatchmillError(
        f"PostgreSQL cannot hold {count(len(faults), 'value')} of the backup:\n{listed}"
        "Nothing was restored. Add --mend to write such characters as escapes, and to cut what is too long."
    )
