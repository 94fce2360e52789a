import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach.language.text import fold, in_language, language_of


@given(st.text())
def test_folding_keeps_every_position(text):
    assert len(fold(text)) == len(text)


def test_folding_unifies_case_width_and_traditional_characters():
    assert fold("訂單Ｔ１００８６，OK") == "订单t10086,ok"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Where is order T10086?", "en"),
        ("Show the coupons of 张三", "en"),
        ("Is 律动手表 in stock?", "en"),
        ("查一下Led Zeppelin的专辑", "zh"),
        ("帮我 check 一下这个订单", "zh"),
    ],
)
def test_a_name_in_the_other_language_does_not_change_the_reply_language(text, language):
    assert language_of(text) == language


def test_a_unit_in_latin_letters_does_not_make_the_chinese_half_english():
    label = "振动（mm/s） / vibration (mm/s)"
    assert (in_language(label, "zh"), in_language(label, "en")) == ("振动（mm/s）", "vibration (mm/s)")
