"""Records to and from JSON values."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def dump(record: object) -> Any:
    kind: Any = type(record)
    return _adapter(kind).dump_python(record, mode="json")


def load(kind: type[T], value: object) -> T:
    """Raises pydantic's ValidationError when the value has another shape."""
    key: Any = kind
    record: T = _adapter(key).validate_python(value)
    return record
