import json

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness import serialise
from harness.formats import manifest
from harness.formats.manifest import Line, Manifest
from harness.formats.release_card import literal
from harness.records import Candidate, Component, Evidence, Gold, Recipe, Setup

LINES = st.lists(st.tuples(*[st.text(max_size=3)] * len(Line._fields)).map(Line._make), max_size=4)


@given(LINES)
def test_a_manifest_is_read_back_as_written_and_its_hash_ignores_order(lines):
    written = Manifest("v1", manifest.whole_hash(lines), tuple(lines))
    assert serialise.load(Manifest, json.loads("".join(written.text()))) == written
    assert manifest.whole_hash(reversed(lines)) == written.hash


def test_the_hashes_are_those_that_earlier_manifests_hold():
    setup = Setup(Recipe((Component("python", "3.12", "pytest"),)), {"python:.": "pytest==8.3.5\n"})
    assert manifest.environment_hash(setup).startswith("8c4f68319bed6c31")
    assert manifest.tests_hash(["b", "a"], ["c"]).startswith("cb55f491ac6a69a5")
    assert manifest.whole_hash([Line(*Line._fields)]).startswith("ef79aa66eaa64c73")
    assert manifest.tests_hash(["a"], ["b"]) != manifest.tests_hash(["a", "b"], [])


def test_a_recipe_as_the_first_version_stored_it_keeps_its_hashes():
    """Never edit these values. They fail if a field is renamed or gets another default, or pydantic writes it anew."""
    bare = {
        "language": "python",
        "version": "3.12",
        "runner": "pytest",
        "folder": ".",
        "resolved_at": None,
        **dict.fromkeys(["install", "constraints", "build", "arguments", "paths", "services", "system_packages"], ()),
        "variables": {},
        "tools": {},
        "command": "",
        "report": "",
        **dict.fromkeys(["pinned", "by_model", "anonymous"], False),
    }
    full = {
        **dict.fromkeys(["language", "version", "runner", "folder", "command", "report"], "\u00e9"),
        **dict.fromkeys(["install", "constraints", "build", "arguments", "paths", "system_packages"], ("b", "a")),
        **dict.fromkeys(["pinned", "by_model", "anonymous"], True),
        "variables": {"B": "", "A": "1"},
        "tools": {"maven": "3"},
        "resolved_at": "2025-06-01T12:00:00Z",
        "services": [{"name": "redis", "start": "", "ready": ""}, {"name": "own", "start": "up", "ready": "ping"}],
    }
    setup = serialise.load(Setup, {"recipe": {"components": [bare, full]}, "locks": {}})
    candidate = Candidate("a" * 40, b"test", b"gold", "python", "Too cheap", b"bug")
    found = manifest.hashes_of(Gold(candidate, setup, Evidence(("\u00e9",))))
    assert [found[part][:12] for part in manifest.PARTS] == [
        "649392e2fcf5",
        "8d3201d57a7a",
        "ace1b55a3bcb",
        "c8cb1cf9f60f",
    ]


@given(st.text("ab |\\`*_[]()<>&;#!~:/\n", min_size=1))
def test_a_name_stays_plain_text_in_one_cell_of_the_card(name):
    tokens = MarkdownIt().enable("table").parse(f"| head |\n|---|\n| x{literal(name)}x |")
    _, cell = (token for token in tokens if token.type == "inline")
    assert [(each.type, each.content) for each in cell.children] == [("text", f"x{' '.join(name.split())}x")]
