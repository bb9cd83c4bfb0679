"""A column's values as JSON that means the same on either database."""

import base64
import json
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from django.db import connection, models
from django.db.models.functions import Cast

from harness.records import printable

if TYPE_CHECKING:
    Field = models.Field[Any, Any]
else:
    Field = models.Field

_MICROSECOND = timedelta(microseconds=1)


def selector(field: Field) -> Cast | str:
    """JSON is copied as text, which tells its `null` from SQL's."""
    return Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname


def encode(value: object) -> object:
    """For what `json` cannot write by itself."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return value // _MICROSECOND
    return value.isoformat() if isinstance(value, datetime) else str(value)


def parameter(field: Field, value: Any) -> Any:
    """What the database is given for an encoded value."""
    if value is None or isinstance(field, models.JSONField):
        return value
    if isinstance(field, models.BinaryField):
        return base64.b64decode(value)
    decoded = value * _MICROSECOND if isinstance(field, models.DurationField) else field.to_python(value)
    return field.get_db_prep_save(decoded, connection)


def for_postgresql(field: Field, value: Any) -> tuple[Any, str]:
    """The nearest value that PostgreSQL takes, and what is wrong with this one if they differ."""
    if not isinstance(value, str) or isinstance(field, models.BinaryField):
        return value, ""
    if isinstance(field, models.JSONField):
        if "\\u" not in value or (escaped := _escaped(data := json.loads(value))) == data:
            return value, ""
        return json.dumps(escaped), "has a NUL or a lone surrogate"
    text = printable(value)
    limit = None if isinstance(field, models.TextField) else field.max_length
    if limit and len(text) > limit:
        return text[:limit], f"has {len(text):,} characters, and the limit is {limit:,}"
    return text, "" if text == value else "has a NUL"


def _escaped(data: Any) -> Any:
    if isinstance(data, dict):
        return {printable(key): _escaped(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_escaped(each) for each in data]
    return printable(data) if isinstance(data, str) else data
