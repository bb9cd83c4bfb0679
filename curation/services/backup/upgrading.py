"""Brings an older release's backup up to date in a scratch database, so that the real one is only ever given rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.utils import ConnectionHandler

from curation.services import sites
from curation.services.backup import archive, rows, schema
from curation.services.backup.archive import Reader
from harness.locking import scratch_folder


@contextmanager
def up_to_date(reader: Reader) -> Iterator[Reader]:
    """A backup with this one's tables as they are after every migration."""
    then, now = reader.header.migrations, schema.known()
    if then == now:
        yield reader
        return
    with scratch_folder(sites.scratch()) as folder:
        with _as_default_database(folder / "upgrade.sqlite3"):
            MigrationExecutor(connection).migrate(then)
            with transaction.atomic():
                rows.Loader(schema.tables_at(then)).load(reader)
            executor = MigrationExecutor(connection)
            executor.migrate(executor.loader.graph.leaf_nodes())
            tables = schema.tables_at(now)
            # SQLite alters a table by making it anew, which forgets the ids of deleted rows.
            schema.count_on_from(tables, reader.header.last_ids)
            with archive.writing(folder / "tables.tar", rows.header_for(now, tables)) as writer:
                rows.dump(tables, writer)
        with (folder / "tables.tar").open("rb") as file:
            yield Reader(file)


@contextmanager
def _as_default_database(path: Path) -> Iterator[None]:
    """Migrations that change rows do so in the default one."""
    options = {"init_command": "PRAGMA synchronous=OFF"}
    scratch = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    real = connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = ConnectionHandler({DEFAULT_DB_ALIAS: scratch}).create_connection(DEFAULT_DB_ALIAS)
    try:
        yield
    finally:
        connection.close()
        connections[DEFAULT_DB_ALIAS] = real
