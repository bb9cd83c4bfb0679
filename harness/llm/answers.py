"""Asking for an answer of a given shape, and finding it in what a model wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Answer = TypeVar("Answer", bound=BaseModel)

FORMATS = ("json_schema", "json_object", "text")
"""Strictest first."""
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply)


def response_format(kind: str, schema: dict[str, Any]) -> dict[str, Any]:
    if kind == "json_schema":
        strict = {"name": "answer", "strict": True, "schema": _strict(schema)}
        return {"response_format": {"type": kind, "json_schema": strict}}
    return {"response_format": {"type": kind}} if kind == "json_object" else {}


def _strict(schema: Any) -> Any:
    """Strict mode wants every field required, no others allowed, and no defaults."""
    if isinstance(schema, list):
        return [_strict(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {key: _strict(value) for key, value in schema.items() if key not in ("default", "properties")}
    if "properties" in schema:
        fields = {name: _strict(each) for name, each in schema["properties"].items()}
        strict |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return strict


def parse(reply: str, shape: type[Answer]) -> Answer:
    """Raises ValueError, with the fault in words."""
    fault = ""
    for value in _objects(without_thinking(reply)):
        try:
            return shape.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            fault = fault or f"{'.'.join(map(str, first['loc']))} is wrong ({first['msg']})"
    raise ValueError(fault or "it holds no JSON object")


def _objects(text: str) -> Iterator[object]:
    """The JSON objects in the text, whatever fences or prose are around them."""
    decoder = json.JSONDecoder(strict=False)
    end = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            with suppress(json.JSONDecodeError, RecursionError):
                value, end = decoder.raw_decode(text, opening.start())
                yield value
