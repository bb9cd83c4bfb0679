from hypothesis import given
from hypothesis import strategies as st

from harness.statements.anchors import Move, compare
from harness.statements.redaction import redact

TEXTS = st.text("ab 🐛\n.", max_size=40)


@given(TEXTS, TEXTS)
def test_a_comparison_holds_both_texts_whole(old, new):
    pieces = list(compare(old, new))
    assert ("".join(piece.old for piece in pieces), "".join(piece.new for piece in pieces)) == (old, new)


@given(TEXTS, TEXTS.filter(str.strip), TEXTS, TEXTS)
def test_a_span_stays_inside_the_text_and_is_unmoved_by_no_change(before, quote, after, new):
    old, span = before + quote + after, (len(before), len(before + quote))
    moved = Move(old, new).follow(*span)
    assert moved is None or 0 <= moved[0] < moved[1] <= len(new)
    assert Move(old, old).follow(*span) == span


def test_a_span_keeps_to_its_own_occurrence_and_to_whole_words():
    assert Move("add, then add", "First add, then add").follow(10, 13) == (16, 19)
    assert Move("fix add", "fix address").follow(4, 7) is None


def test_a_span_survives_while_most_of_it_does():
    assert Move("In add swap\r\nthe minus", "In […] swap\nthe minus.").follow(0, 22) == (0, 21)
    assert Move("So use a plus", "So a sum").follow(3, 13) is None


def test_spans_that_overlap_or_touch_leave_one_gap():
    assert redact("abcdefgh", [(6, 7), (0, 2), (1, 3), (3, 4)]) == "[…]ef[…]h"
