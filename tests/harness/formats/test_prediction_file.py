import pytest

from harness.errors import PatchmillError
from harness.formats.prediction_file import prediction_file
from harness.formats.predictions import Prediction, read_predictions
from harness.solve.records import Solution, Usage


def opened(path, model="m"):
    return prediction_file(path, model, "agent", "mini", 60)


def test_a_file_is_read_back_whole_after_a_kill_in_mid_row(tmp_path):
    path, usage = tmp_path / "out.jsonl", Usage(10, 2, 0.5)
    with opened(path) as file:
        row = file.add("../a", 1, Solution(b"caf\xe9\r\n", transcript=b"said", usage=usage))
        with pytest.raises(PatchmillError, match="Another `solve`"), opened(path):
            pass
    assert (row["transcript"], (tmp_path / row["transcript"]).read_text()) == ("out-transcripts/-a.1.txt", "said")
    path.write_bytes(path.read_bytes() + path.read_bytes()[:30])
    with opened(path) as file:
        assert list(file.done) == [("../a", 1)]
        file.add("../a", 2, Solution(b""))
    assert list(read_predictions(path)) == [
        Prediction("../a", b"caf\xe9\r\n", "m", "agent", "mini", 1, usage),
        Prediction("../a", b"", "m", "agent", "mini", 2),
    ]


@pytest.mark.parametrize(
    "content", [b"my notes", b'{"instance_id": "a", "model_patch": ""}', b"[1]\n", b"{}\n", b"\xff"]
)
def test_a_file_of_anyone_elses_is_left_as_it_is(tmp_path, content):
    (path := tmp_path / "out.jsonl").write_bytes(content)
    with pytest.raises(PatchmillError, match="other than this solver's"), opened(path):
        pass
    assert path.read_bytes() == content
