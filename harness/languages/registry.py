from harness.errors import PatchmillError
from harness.languages.base import Language
from harness.languages.go import language as go
from harness.languages.java import language as java
from harness.languages.javascript import language as javascript
from harness.languages.python import language as python
from harness.languages.rust import language as rust

LANGUAGES: dict[str, Language] = {
    "python": python,
    "go": go,
    "rust": rust,
    "java": java,
    "javascript": javascript,
}


def task_languages() -> dict[str, Language]:
    """One `Language` may serve several, as JavaScript's does TypeScript."""
    return {name: language for language in LANGUAGES.values() for name in language.SUFFIXES.values()}


def language_named(name: str) -> Language:
    known = task_languages()
    if name not in known:
        raise PatchmillError(f"Tasks in {name!r} cannot be run. This release supports: {', '.join(known)}.")
    return known[name]
