"""Which tables a backup holds, as they were at any migration, and the counters of their ids."""

from collections.abc import Mapping, Sequence

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from curation.services.backup.values import Field

Migrations = Sequence[tuple[str, str]]
Tables = Mapping[str, type[models.Model]]

# Django fills these from the code, and no row of ours refers to them.
_DERIVED_APPS = ("auth", "contenttypes")
# Its rows go into a backup as the files that they are.
_STORAGE = "curation.chunk"


def applied() -> list[tuple[str, str]]:
    return sorted(each for each in MigrationRecorder(connection).applied_migrations() if each[0] not in _DERIVED_APPS)


def known() -> list[tuple[str, str]]:
    return sorted(each for each in MigrationLoader(None).graph.nodes if each[0] not in _DERIVED_APPS)


def tables_at(migrations: Migrations) -> Tables:
    registry = MigrationLoader(None).project_state(list(migrations)).apps
    return {
        model._meta.db_table: model
        for model in registry.get_models(include_auto_created=True)
        if model._meta.app_label not in _DERIVED_APPS and model._meta.label_lower != _STORAGE and not model._meta.proxy
    }


def fields_of(model: type[models.Model]) -> dict[str, Field]:
    return {str(field.column): field for field in model._meta.local_fields if field.concrete}


def last_ids(tables: Tables) -> dict[str, int]:
    found = {}
    with connection.cursor() as cursor:
        for table, column in _counted(tables).items():
            if connection.vendor == "postgresql":
                cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, column])
            else:
                cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
            found[table] = cursor.fetchone()[0] or 0
    return found


def count_on_from(tables: Tables, ids: Mapping[str, int]) -> None:
    """Counters only go up, as PostgreSQL's are not put back when a transaction fails."""
    present = last_ids(tables)
    with connection.cursor() as cursor:
        for table, column in _counted(tables).items():
            highest = tables[table]._base_manager.aggregate(highest=models.Max("pk"))["highest"] or 0
            if (last := max(ids.get(table, 0), highest)) <= present[table]:
                continue
            if connection.vendor == "postgresql":
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, column, last])
            else:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])


def _counted(tables: Tables) -> dict[str, str]:
    return {table: str(field.column) for table, model in tables.items() if (field := model._meta.auto_field)}
