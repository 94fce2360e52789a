import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach.planning.clauses import message
from agent_reach.planning.moods import conditions, mood_of, orders

FRAGMENTS = [
    "please ",
    "can you ",
    "don't ",
    "cancel ",
    "if ",
    "帮我",
    "不要",
    "删除",
    "的话",
    "吗",
    "0",
    "😀",
    "\n",
    "Hi,",
    "İ",
]


@pytest.mark.parametrize(
    ("piece", "mood"),
    [
        ("could you please delete it", "request"),
        ("can it be deleted", "question"),
        ("please do not delete it", "prohibition"),
        ("don't forget to delete it", "statement"),
        ("能不能帮我删除", "request"),
        ("能不能删除", "question"),
        ("先别删除", "prohibition"),
        ("特别好的别墅", "statement"),
    ],
)
def test_a_piece_has_a_mood(piece, mood):
    assert mood_of(piece) == mood


@pytest.mark.parametrize(
    "piece", ["已取消的订单", "查看退款", "更新时间", "refund status", "add up the amounts", "cancelled orders"]
)
def test_a_verb_used_as_something_else_orders_nothing(piece):
    assert orders(piece) == ()


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_what_is_found_lies_inside_the_text(text):
    start, end = message(text)
    assert 0 <= start <= end <= len(text)
    assert all(0 <= change.start < change.end <= len(text) for change in orders(text))
    assert all(0 <= at < len(text) for at in conditions(text))
