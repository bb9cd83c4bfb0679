from harness.errors import PatchmillError
from harness.languages.base import Language
from harness.languages.python import language as python

LANGUAGES: dict[str, Language] = {"python": python}


def language_named(name: str) -> Language:
    if name not in LANGUAGES:
        raise PatchmillError(f"Tasks in {name!r} cannot be run. This release supports: {', '.join(LANGUAGES)}.")
    return LANGUAGES[name]
