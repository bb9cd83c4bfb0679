"""What to search GitHub for."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from harness.github import host

LANGUAGES = ("Python", "JavaScript", "TypeScript", "Go", "Java", "Rust")
_Word = Annotated[str, Field(pattern=r"^[\w+#.][\w+#. -]{0,49}$")]
_Words = Annotated[tuple[_Word, ...], Field(max_length=20)]


class Search(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    names: tuple[str, ...] = Field(default=(), max_length=10_000, description="owner/name. No filter applies to these.")
    keywords: str = Field(default="", max_length=200, description="Words in the name, description or topics.")
    languages: _Words = Field(default=LANGUAGES, description="Any of these.")
    licenses: _Words = Field(default=(), description="Any of these, by GitHub's keys, such as mit.")
    topics: _Words = Field(default=(), description="All of these.")
    min_stars: int = Field(default=100, ge=0, le=10**9)
    max_stars: int | None = Field(default=None, ge=0, le=10**9)
    created_after: date | None = Field(default=None, description="Each of the four dates includes its own day.")
    created_before: date | None = None
    pushed_after: date | None = None
    pushed_before: date | None = None
    forks: bool = Field(default=False, description="Include forks.")
    archived: bool = Field(default=False, description="Include archived repositories.")
    private: bool = Field(default=False, description="Include the private repositories that the token can see.")
    sort: Literal["updated", "stars"] = "updated"
    limit: int = Field(default=100, ge=0, le=10**9, description="0 is every match.")

    @field_validator("names")
    @classmethod
    def _owner_and_name(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        found = [name if re.fullmatch(host.NAME, name) else host.name_at(name) for name in names]
        if None in found:
            wrong = re.sub(r"//\S+@", "//", names[found.index(None)])[:100]
            raise PydanticCustomError(
                "name", "{name} is not owner/name, or a URL on {host}", {"name": repr(wrong), "host": host.web_url()}
            )
        return tuple(dict.fromkeys(filter(None, found)))

    @model_validator(mode="after")
    def _ranges_hold_something(self) -> Self:
        for low, high in (
            ("min_stars", "max_stars"),
            ("created_after", "created_before"),
            ("pushed_after", "pushed_before"),
        ):
            first, last = getattr(self, low), getattr(self, high)
            if first is not None and last is not None and first > last:
                message = f"Nothing can match: {low} is {first} and {high} is {last}".replace("_", " ")
                raise PydanticCustomError("range", message)
        return self

    def query(self, created: str = "") -> str:
        """In GitHub's syntax. `created` narrows the dates. Quotes keep a keyword from acting as a qualifier."""
        words = [_quoted(word) for word in self.keywords.replace('"', " ").split()]
        for qualifier, values in (("language", self.languages), ("license", self.licenses), ("topic", self.topics)):
            words += [f"{qualifier}:{_quoted(value)}" for value in values]
        ranges = {
            "stars": _range(self.min_stars, self.max_stars),
            "created": created or _range(self.created_after, self.created_before),
            "pushed": _range(self.pushed_after, self.pushed_before),
        }
        words += [f"{qualifier}:{span}" for qualifier, span in ranges.items() if span]
        switches = {"fork:true": self.forks, "archived:false": not self.archived, "is:public": not self.private}
        return " ".join(words + [word for word, wanted in switches.items() if wanted])

    @property
    def summary(self) -> str:
        if not self.names:
            return self.query()
        return ", ".join(self.names[:3]) + (f" and {len(self.names) - 3:,} more" if self.names[3:] else "")


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"\w[\w.-]*", word) and word not in ("AND", "OR", "NOT") else f'"{word}"'


def _range(low: object, high: object) -> str:
    if low is None:
        return "" if high is None else f"<={high}"
    return f">={low}" if high is None else f"{low}..{high}"
