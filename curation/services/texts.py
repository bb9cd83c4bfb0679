"""What people type, as it is stored."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.errors import PatchmillError
from harness.records import printable

Model = TypeVar("Model", bound=BaseModel)

LONGEST_REASON = 4000


def typed(text: str, name: str = "reason", longest: int = LONGEST_REASON) -> str:
    """Browsers send a line's end as CRLF."""
    text = printable(text).replace("\r\n", "\n").strip()
    if len(text) > longest:
        raise PatchmillError(f"The {name} is too long. Keep it to {longest:,} characters.")
    return text


def validated(model: type[Model], values: object, whose: str = "The") -> Model:
    """Raises PatchmillError, naming the first value that is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise PatchmillError(f"{whose} {' '.join(map(str, problem['loc']))} is wrong. {problem['msg']}.") from error
