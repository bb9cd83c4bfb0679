"""Makes Django and the database ready. Every entry point calls `start` before it imports a model."""

import os
import pkgutil

import django
from django.db import DatabaseError, connection
from django.db.migrations.recorder import MigrationRecorder

from curation import migrations
from curation.deployment import is_team
from curation.exclusion import exclusively
from curation.home import open_home
from harness.errors import PatchmillError


def start(*, migrate: bool = True) -> None:
    """Creates or upgrades the database if need be. Raises PatchmillError if the home cannot be used."""
    open_home()
    # The caller's shell may name the settings and the broker of the very project that is being mined.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    os.environ["DJANGO_SETTINGS_MODULE"] = "curation.settings"
    django.setup()
    try:
        with exclusively("migrate"):
            _require_our_own()
            if migrate:
                _migrate()
    except DatabaseError as error:
        step = (
            "Check DATABASE_URL, and that the server is running"
            if is_team()
            else f"Restore it from a backup, or {_elsewhere()}"
        )
        said = " ".join(str(error).split()).rstrip(".?")
        raise PatchmillError(f"Cannot use {database_in_words()}: {said}. {step}.") from error


def database_in_words() -> str:
    return "the database of DATABASE_URL" if is_team() else f"the database in {open_home()}"


def _elsewhere() -> str:
    return "set DATABASE_URL to another database" if is_team() else "set PATCHMILL_HOME to another folder"


def _require_our_own() -> None:
    """Many projects use the name DATABASE_URL, and we must not add our tables to theirs."""
    tables = connection.introspection.table_names() if is_team() else []
    foreign = [name for name in tables if not name.startswith(("django_", "auth_"))]
    if foreign and "curation_user" not in tables:
        raise PatchmillError(
            f"The database of DATABASE_URL is another program's: it has the table {foreign[0]}. "
            "Give patchmill an empty database, or unset DATABASE_URL to keep all state in the home."
        )


def _migrate() -> None:
    # Comparing names is far quicker than loading the migration graph, and nearly always enough.
    known = {module.name for module in pkgutil.iter_modules(migrations.__path__)}
    applied = {name for app, name in MigrationRecorder(connection).applied_migrations() if app == "curation"}
    if applied - known:
        raise PatchmillError(
            f"Cannot use {database_in_words()}: it was written by a newer release of patchmill. "
            f"Upgrade patchmill, or {_elsewhere()}."
        )
    if applied != known or not _tables_exist():
        from django.core.management import call_command

        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _tables_exist() -> bool:
    """False when a first start was killed before it reached the other apps' migrations."""
    introspection = connection.introspection
    return set(introspection.django_table_names()) <= set(introspection.table_names())
