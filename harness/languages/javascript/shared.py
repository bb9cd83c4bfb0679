"""package.json, where the tests' dependencies and settings lie beside the product's."""

import re

from harness.languages.config import table
from harness.languages.javascript.packages import MANIFEST, parse
from harness.languages.manifests import Manifests, Reading

_RUNNERS = ("jest", "mocha", "ava", "tap", "vitest")
_ABOUT_TESTS = (*_RUNNERS, "devDependencies", "nyc", "c8", "tsd", "jest-junit")
_TEST_SCRIPT = re.compile(r"(pre|post)?(tests?|specs?|unit|cover(age)?|jest|mocha|vitest)\b.*")


def _read(content: bytes) -> Reading | None:
    fields = parse(content)
    if fields is None:
        return None
    scripts = {name: line for name, line in table(fields.get("scripts")).items() if not _TEST_SCRIPT.fullmatch(name)}
    product = {key: value for key, value in fields.items() if key not in _ABOUT_TESTS} | {"scripts": scripts}
    # Scripts steer nothing: the recipe holds the commands.
    return Reading(product, fields, {key: fields.get(key) for key in (*_RUNNERS, "babel")})


SHARED = Manifests({MANIFEST: _read})
