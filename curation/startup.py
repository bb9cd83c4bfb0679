"""Makes Django and the database ready. Every entry point calls `start` before it imports a model."""

import fcntl
import os
import pkgutil

import django
from django.db import DatabaseError, connection
from django.db.migrations.recorder import MigrationRecorder

from curation import migrations
from curation.home import open_home
from harness.errors import PatchmillError


def start() -> None:
    """Creates or upgrades the database if need be. Raises PatchmillError if the home cannot be used."""
    home = open_home()
    # The caller's shell may name the settings and the broker of the very project that is being mined.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    os.environ["DJANGO_SETTINGS_MODULE"] = "curation.settings"
    django.setup()
    with open(home / "migrate.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            _migrate()
        except DatabaseError as error:
            raise PatchmillError(
                f"Cannot use the database in {home}: {error}. "
                "Restore it from a backup, or set PATCHMILL_HOME to another folder."
            ) from error


def _migrate() -> None:
    # Comparing names is far quicker than loading the migration graph, and nearly always enough.
    known = {module.name for module in pkgutil.iter_modules(migrations.__path__)}
    applied = {name for app, name in MigrationRecorder(connection).applied_migrations() if app == "curation"}
    if applied - known:
        raise PatchmillError(
            f"The database in {open_home()} was written by a newer release of patchmill. "
            "Upgrade patchmill, or set PATCHMILL_HOME to another folder."
        )
    if applied != known or not _tables_exist():
        from django.core.management import call_command

        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _tables_exist() -> bool:
    """False when a first start was killed before it reached the other apps' migrations."""
    introspection = connection.introspection
    return set(introspection.django_table_names()) <= set(introspection.table_names())
