"""Dates as datasets and spreadsheets spell them. One without a time zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from dateutil import parser

from harness.formats.row import RowError

DateOrder = Literal["day-first", "month-first"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NUMBER = re.compile(r"\d{5,19}([.,]\d*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d\d|\d{4})\b")


def moment(value: object, order: DateOrder | None = None) -> datetime | None:
    """Raises RowError, whose message follows the field's name, for what is no date or could be two."""
    text = "" if value is None else str(value).strip()
    if text.lower() in ("", "none", "null", "nat", "nan"):
        return None
    try:
        found = datetime.combine(value, time()) if type(value) is date else _parsed(text[:100], order)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError, ArithmeticError) as error:
        raise RowError(f"{text[:40]!r} is not a date. Write it like 2025-01-31T14:00:00Z") from error


def _parsed(text: str, order: DateOrder | None) -> datetime:
    # Eight digits are a year, a month and a day, and fourteen have the time too.
    if _NUMBER.fullmatch(text) and not (text.isdigit() and len(text) in (8, 14)):
        return _counted(float(text.replace(",", ".")))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    day_first = False
    if numeric := _YEAR_LAST.match(text):
        first, second = int(numeric[1]), int(numeric[3])
        if order is None and numeric[2] != "." and first != second and max(first, second) <= 12:
            raise RowError(f"{text!r} could be either of two days. Say which with --dates day-first or month-first")
        day_first = order != "month-first"
    # dateutil fills in what is missing, so two defaults show whether anything was.
    readings: set[datetime] = {
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    }
    if len(readings) > 1:
        raise ValueError(text)
    return readings.pop()


def _offset(name: str | None, seconds: int | None) -> int | None:
    """A name such as CST means several zones."""
    if name and seconds is None:
        raise ValueError(name)
    return seconds


def _counted(number: float) -> datetime:
    """A spreadsheet's days, or Unix time in seconds or any thousandth of them."""
    if number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    while number >= 1e11:
        number /= 1000
    return _EPOCH + timedelta(seconds=number)
