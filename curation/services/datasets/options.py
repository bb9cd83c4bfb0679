"""What an import is asked to do, checked the same way for the command, the page and the API."""

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic_core import PydanticCustomError

from harness.errors import PatchmillError
from harness.formats.dates import DateOrder
from harness.formats.readers.registry import READERS, format_named
from harness.licences import expressions


class ImportRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str | None = Field(default=None, max_length=200, description="Of the dataset. Default: from its file.")
    format: str | None = Field(default=None, description="Default: told from the fields of each row.")
    licence: str | None = Field(default=None, max_length=200, description="The dataset's own terms, in SPDX.")
    dates: DateOrder | None = Field(default=None, description="How to read a date such as 01/02/2024.")
    config: str | None = Field(default=None, max_length=200, description="Of a dataset on the hub.")
    split: str | None = Field(default=None, max_length=200, description="Of a dataset on the hub.")

    @field_validator("name")
    @classmethod
    def _is_no_path(cls, name: str | None) -> str | None:
        if name is not None and not (name.isprintable() and name.strip()[:1].isalnum()):
            raise PydanticCustomError("name", "Start it with a letter or a digit, and keep it on one line")
        return name and name.strip()

    @field_validator("format")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        if name is not None and not format_named(name):
            names = {"name": repr(name[:80]), "known": ", ".join(sorted(READERS))}
            raise PydanticCustomError("format", "{name} is not a format. Choose from: {known}", names)
        return name and format_named(name)

    @field_validator("licence")
    @classmethod
    def _is_spdx(cls, text: str | None) -> str | None:
        try:
            return None if text is None else expressions.checked(text)
        except PatchmillError as error:
            raise PydanticCustomError("licence", "{fault}", {"fault": str(error).removesuffix(".")}) from error


class ImportOptions(ImportRequest):
    """One of `path`, `upload` and `hub` says where the rows are."""

    path: str | None = None
    upload: str | None = Field(default=None, pattern=r"^[0-9a-f]{32}$")
    hub: str | None = None
    title: str = ""
    """What the jobs page calls it."""
