from hypothesis import given
from hypothesis import strategies as st

from harness.statements.anchors import Move, compare
from harness.statements.redaction import redact

TEXTS = st.text("ab 🐛\n.", max_size=40)


@given(TEXTS, TEXTS)
def test_a_comparison_holds_both_texts_whole(old, new):
    pieces = list(compare(old, new))
    assert ("".join(piece.old for piece in pieces), "".join(piece.new for piece in pieces)) == (old, new)


@given(TEXTS, TEXTS.filter(bool), TEXTS, TEXTS)
def test_a_span_is_only_ever_placed_on_its_own_text(before, quote, after, new):
    place = Move(before + quote + after, new).place_of(len(before), quote)
    assert place is None or new.startswith(quote, place)


def test_a_span_keeps_to_its_own_occurrence_and_to_whole_words():
    assert Move("add, then add", "First add, then add").place_of(10, "add") == 16
    assert Move("fix add", "the address").place_of(4, "add") is None
    assert Move("fix add", "fix address").place_of(4, "add") is None


def test_spans_that_overlap_or_touch_leave_one_gap():
    assert redact("abcdefgh", [(6, 7), (0, 2), (1, 3), (3, 4)]) == "[…]ef[…]h"
