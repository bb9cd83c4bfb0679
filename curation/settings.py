from pathlib import Path

from curation.home import open_home, secret_key

PATCHMILL_HOME = open_home()
SECRET_KEY = secret_key(PATCHMILL_HOME)

# The wheel carries templates and static files inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "curation",
]
AUTH_USER_MODEL = "curation.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_TZ = True
TIME_ZONE = "UTC"

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": PATCHMILL_HOME / "patchmill.sqlite3",
        "OPTIONS": {
            # A reader that turns writer fails at once whatever the time-out, so take the write lock first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }
}
MEDIA_ROOT = PATCHMILL_HOME / "files"
