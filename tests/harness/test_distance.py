import pytest

from harness.distance import far_from_gold
from tests.patches import patch_of

SOURCE = "".join(f"value_{number} = {number}\n" for number in range(100))
SCRIPT = b"--- /dev/null\n+++ b/reproduce.py\n@@ -0,0 +1,9 @@\n" + b"+print(1)\n" * 9


def edit(*numbers, path="shop.py", to="abs({0})"):
    source = SOURCE
    for number in numbers:
        source = source.replace(f"value_{number} = {number}\n", f"value_{number} = {to.format(number)}\n")
    return patch_of(path, SOURCE, source)


@pytest.mark.parametrize(
    ("patch", "gold", "words"),
    [
        (edit(10, to="+{0}") + SCRIPT, edit(10), ""),
        (edit(10).replace(b"@@ -8,7 +8,7", b"@@ -80,7 +80,7"), edit(10), ""),
        (edit(10), edit(10) + edit(*range(20), path="CHANGES.md"), ""),
        (edit(10, path="cart.py"), edit(10), "It changes cart.py, and the fix changes shop.py."),
        (edit(90), edit(10), "Its nearest change is 80 lines from any of the fix's."),
        (edit(10) + SCRIPT, edit(*range(10, 20)), "It changes 2 where the fix changes 20 lines."),
        (edit(20, to="0"), edit(10), "Its changed lines have hardly a word in common with the fix's."),
    ],
)
def test_a_patch_is_far_by_its_files_its_place_its_size_or_its_words(patch, gold, words):
    assert far_from_gold(patch, gold) == words


def test_edits_that_were_undone_are_not_the_patchs():
    patch = edit(10, path="cart.py") + edit(1, path="conftest.py")
    assert far_from_gold(patch, edit(10), ["conftest.py"]).startswith("It changes cart.py, and")
