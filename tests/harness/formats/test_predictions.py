import json

import pytest

from harness.errors import PatchmillError
from harness.formats.predictions import Prediction, read_predictions


@pytest.fixture
def read(tmp_path):
    def predictions(*rows):
        path = tmp_path / "predictions.jsonl"
        path.write_bytes(b"\n".join(row if isinstance(row, bytes) else json.dumps(row).encode() for row in rows))
        return list(read_predictions(path))

    return predictions


def test_each_harness_names_its_fields_in_its_own_way(read):
    assert read(
        {"instance_id": "a", "model_patch": "1", "model_name_or_path": "m"},
        {"instance_id": "b", "patch": "2", "prefix": "p"},
        {"org": "o", "repo": "r", "number": 7, "fix_patch": "3"},
        {"c": {"model_patch": "4"}},
    ) == [
        Prediction("a", b"1", "m"),
        Prediction("b", b"2", "p"),
        Prediction("o__r-7", b"3"),
        Prediction("c", b"4"),
    ]


def test_a_null_patch_is_empty_even_beside_the_gold_one(read):
    assert read({"instance_id": "a", "model_patch": None, "patch": "gold"}) == [Prediction("a", b"")]


def test_patches_keep_their_bytes(read):
    escaped, raw = {"id": "a", "model_patch": " é\udce9\r\n\n"}, b'{"id": "b", "model_patch": "\xe9"}'
    assert [each.patch for each in read(escaped, raw)] == [b" \xc3\xa9\xe9\r\n\n", b"\xe9"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"model_patch": ""}, "no instance_id"),
        ({"id": "b", "diff": ""}, r"no field named model_patch .*its fields: id, diff"),
        ({"id": "b", "model_patch": ["x"]}, "model_patch must be text, not list"),
        (b"{oops", "not valid JSON"),
    ],
)
def test_an_unusable_row_stops_the_reading_and_is_named(read, row, cause):
    with pytest.raises(PatchmillError, match=f"line 2 of .*{cause}"):
        read({"id": "a", "model_patch": ""}, row)


def test_a_dataset_row_that_lacks_its_prediction_is_not_graded_on_its_gold_patch(read):
    row = {"instance_id": "a", "problem_statement": "Totals are short", "patch": "gold"}
    assert [each.patch for each in read(row | {"model_patch": "mine"}, row)] == [b"mine", b""]


DIFF = "--- a/a\n+++ b/a\n"


@pytest.mark.parametrize(
    "content",
    [
        {"a": DIFF, "b": None},
        {"predictions": [{"instance_id": "a", "model_patch": DIFF}, {"instance_id": "b", "model_patch": ""}]},
        [{"instance_id": "a", "test_result": {"git_patch": DIFF}}, {"instance_id": "b", "test_result": {}}],
    ],
)
def test_patches_that_are_nested_or_keyed_by_id_are_found(tmp_path, content):
    (path := tmp_path / "predictions.json").write_text(json.dumps(content, indent=1))
    assert list(read_predictions(path)) == [Prediction("a", DIFF.encode()), Prediction("b", b"")]
