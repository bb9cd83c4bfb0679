"""The product's settings, on a throwaway home."""

import atexit
import os
import shutil
import tempfile

import dj_database_url

_home = tempfile.mkdtemp(prefix="patchmill-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["PATCHMILL_HOME"] = _home
for _name in ("DATABASE_URL", "REDIS_URL", "PATCHMILL_URL"):
    os.environ.pop(_name, None)

from curation.settings import *  # noqa: E402, F403
from curation.settings import DATABASES  # noqa: E402

# Threads cannot share the default in-memory test database.
DATABASES["default"]["TEST"] = {"NAME": os.path.join(_home, "test.sqlite3")}
if _server := os.environ.get("PATCHMILL_TEST_POSTGRES"):
    DATABASES["default"] = dj_database_url.parse(_server)
