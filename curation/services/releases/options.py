"""What a cut is asked to do."""

import re
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator
from pydantic_core import PydanticCustomError

from curation.services.selecting import Choice
from harness.records import printable

AuditResult = Literal["strong", "weak", "fair", "unfair", "unaudited"]
Names = Annotated[tuple[Annotated[str, Field(max_length=500), AfterValidator(printable)], ...], Field(max_length=500)]

NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9]([A-Za-z0-9._-]{0,78}[A-Za-z0-9])?")
NAME_RULE = "Use up to 80 letters, digits, single dots, - and _, with a letter or digit at each end"
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


class Wanted(Choice):
    """Which tasks a release takes."""

    after: date | None = Field(default=None, description="Only tasks dated later than this day, in UTC.")
    repositories: Names = Field(default=(), description="Only those of these repositories, by name.")
    languages: Names = ()
    sources: tuple[Literal["real", "synthetic"], ...] = ()
    audit: tuple[AuditResult, ...] = Field(default=(), description="Only those of which all this is true.")
    plan: bool = Field(default=False, description="Fill it to the sourcing plan, and no further.")
    public: bool = Field(default=False, description="Only tasks that pass the licence gate.")
    bundle: bool = Field(default=False, description="Its exports hold each starting state.")

    @field_validator("after", mode="before")
    @classmethod
    def _a_day(cls, value: object) -> object:
        """pydantic alone would take a bare number for seconds since 1970."""
        try:
            return value if value is None or isinstance(value, date) else date.fromisoformat(str(value).strip())
        except ValueError:
            raise PydanticCustomError("day", "Write a day like 2025-01-31") from None

    @field_validator("repositories", "sources", "audit")
    @classmethod
    def _once_each(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(set(values)))

    @field_validator("languages")
    @classmethod
    def _in_lower_case(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({name.lower() for name in names}))


class ReleaseOptions(Wanted):
    name: str = Field(description="Letters, digits, dots, hyphens and underscores.")

    @field_validator("name")
    @classmethod
    def _safe_in_paths_and_addresses(cls, name: str) -> str:
        if _DEVICE.fullmatch(name):
            raise PydanticCustomError("name", "Windows cannot have a folder of that name. Choose another")
        if not NAME.fullmatch(name):
            raise PydanticCustomError("name", NAME_RULE)
        return name
