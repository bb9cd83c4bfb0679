"""Large values are stored compressed: a run's results as one value, logs as files."""

import gzip
import json
from typing import Any

from django.db.models.fields.files import FieldFile


def pack(value: object) -> bytes:
    return gzip.compress(json.dumps(value).encode(), compresslevel=3, mtime=0)


def unpack(data: bytes | memoryview) -> Any:
    return json.loads(gzip.decompress(data))


def read_log(file: FieldFile) -> bytes:
    """The log's bytes; empty if there is none."""
    if not file.name or not file.storage.exists(file.name):
        return b""
    with file.storage.open(file.name) as stored:
        return gzip.decompress(stored.read())
