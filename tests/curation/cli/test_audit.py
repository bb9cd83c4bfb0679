from pathlib import Path

SEEDING = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[3])!r})
from tests.curation.views import seeds
seeds.task(seeds.repository(), gold=b"--- a/sum.py\\n+++ b/sum.py\\n@@ -1,0 +2 @@\\n+def add(a, b): return a + b\\n")
"""


def test_a_line_names_what_is_unstated_and_leaves_unmeasured_strength_null(program):
    program.python(SEEDING)
    (line,) = program.json("audit", "--fairness-only")
    assert (line["unstated_names"], line["tried"], line["survivors"], line["error"]) == (["add"], None, None, None)
    assert "function `add`, used at tests/test_sum.py:2" in program.run("audit", line["id"], "--fairness-only").stdout
