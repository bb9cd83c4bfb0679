"""Reading configuration files that may be broken, or of any shape."""

import configparser
import tomllib
from typing import Any


def parse_toml(content: bytes) -> dict[str, Any] | None:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


def parse_ini(content: bytes) -> dict[str, dict[str, str]] | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(content.decode("utf-8-sig", errors="replace"))
    except configparser.Error:
        return None
    return {name: dict(parser[name]) for name in parser.sections()}


def table(values: object, dotted: str = "") -> dict[str, Any]:
    """The table at `a.b.c`, or an empty one."""
    for key in filter(None, dotted.split(".")):
        values = values.get(key) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}


def items(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else []


def strings(value: object) -> list[str]:
    """A list's strings, or a text's lines."""
    found = value.splitlines() if isinstance(value, str) else items(value)
    return [item.strip() for item in found if isinstance(item, str) and item.strip()]
