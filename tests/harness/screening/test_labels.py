from pathlib import Path

import pytest

from benchmarks.screening import measure

LABELS = Path(__file__).parents[4] / "shared/data/labels/agentless_lite_dev.jsonl"


@pytest.mark.skipif(not LABELS.is_file(), reason="the labelled rows are not beside the project")
def test_the_screen_agrees_with_the_agentless_labels():
    found = measure(LABELS)
    assert (found.rows, found.leaking) == (151, 61)
    assert found.recall >= 0.85
    assert found.precision >= 0.72
