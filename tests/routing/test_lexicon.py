import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.routing.lexicon import Lexicon, terms


@pytest.mark.parametrize(("one", "other"), [("Order T10086", "ｏｒｄｅｒ t7!"), ("查詢訂單", "查询订单")])
def test_case_width_script_and_digits_make_no_difference(one, other):
    assert np.array_equal(terms(one), terms(other))


def test_unseen_words_dilute_the_seen_ones():
    lexicon = Lexicon.fit([terms("refund order")])
    lengths = [np.linalg.norm(lexicon.weigh(terms(text))[1]) for text in ("refund order", "refund my pizza", "pizza")]
    assert lengths[0] == pytest.approx(1)
    assert lengths[0] > lengths[1] > lengths[2] == 0


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_any_text_gives_a_vector_no_longer_than_one(text):
    _, values = Lexicon.fit([terms("a 订单 0"), terms(text[::2])]).weigh(terms(text))
    assert np.linalg.norm(values) <= 1.0001
