"""Manifests as people save them."""

from datetime import UTC, datetime

import pytest

from harness.errors import SetupError
from harness.languages.base import Situation
from harness.languages.registry import LANGUAGES

MANIFESTS = [
    ("go", "go.mod", "module a.b/c\n\ngo 1.21\n"),
    ("rust", "Cargo.toml", '[package]\nname = "a"\n[dependencies]\nb = "1"\n'),
    ("javascript", "package.json", '{\n"scripts": {"test": "mocha"}\n}\n'),
    ("java", "pom.xml", '<?xml version="1.0"?>\n<project>\n<artifactId>a</artifactId>\n</project>\n'),
]


@pytest.mark.parametrize(("language", "name", "content"), MANIFESTS, ids=[each[1] for each in MANIFESTS])
def test_a_mark_and_crlf_change_nothing_and_damage_is_named(language, name, content):
    def recipes(saved):
        tree = {name: saved}
        return LANGUAGES[language].recipes(Situation(tree, tree, ".", [], datetime(2025, 6, 1, tzinfo=UTC), "", "21"))

    assert recipes(content.replace("\n", "\r\n").encode("utf-8-sig")) == recipes(content.encode())
    with pytest.raises(SetupError, match=f"{name} is not valid"):
        recipes(content.encode()[3:])
