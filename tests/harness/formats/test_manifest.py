import json

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness import serialise
from harness.formats import manifest
from harness.formats.manifest import Line, Manifest
from harness.formats.release_card import literal
from harness.records import Component, Recipe, Setup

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


@given(st.text("ab |\\`*_[]()<>&;#!~:/\n", min_size=1))
def test_a_name_stays_plain_text_in_one_cell_of_the_card(name):
    tokens = MarkdownIt().enable("table").parse(f"| head |\n|---|\n| x{literal(name)}x |")
    _, cell = (token for token in tokens if token.type == "inline")
    assert [(each.type, each.content) for each in cell.children] == [("text", f"x{' '.join(name.split())}x")]
