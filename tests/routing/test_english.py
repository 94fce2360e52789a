import pytest

from agent_reach.routing.corpus import Row
from agent_reach.routing.english import is_english, split_by_language


@pytest.mark.parametrize(
    ("text", "english"),
    [("show the coupons of 张三", True), ("a café nearby 🙏", True), ("查一下iPhone", False), ("где мой заказ", False)],
)
def test_english_is_told_from_chinese_and_other_scripts(text, english):
    assert is_english(text) == english


def test_one_skill_that_is_not_mostly_english_keeps_the_multilingual_encoder_for_all():
    rows = [Row("track an order", "text", 0), Row("refund", "text", 1), Row("退款", "text", 1)]
    assert split_by_language(rows) is None


def test_other_languages_learn_from_all_their_own_texts_and_a_bounded_share_of_the_english():
    english = [Row(f"order {number}", "text", 0) for number in range(100)]
    chinese = Row("查订单", "text", 0)
    assert split_by_language([*english, chinese]) == (english, [*english[:20], chinese])
