from hypothesis import given
from hypothesis import strategies as st

from agent_reach.planning.clauses import pieces

FRAGMENTS = ["查订单", "，", "顺便", "并", "合并", " and ", " and then ", ". ", "3.5", "Ｘ", "İ", "😀", "\n", "看看"]


def texts_of(text, protected=()):
    return [text[piece.start : piece.end] for piece in pieces(text, protected)]


def test_connectives_and_pauses_cut_but_words_that_contain_them_do_not():
    assert texts_of("合并工单并通知张三，谢谢") == ["合并工单", "通知张三", "谢谢"]
    assert texts_of("Ship 3.5 kg to Poland and then bill it") == ["Ship 3.5 kg to Poland", "bill it"]
    assert texts_of("Find Salt and Pepper", [(5, 20)]) == ["Find Salt and Pepper"]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_pieces_are_in_order_and_lose_no_value(text):
    found = pieces(text, ())
    edges = [edge for piece in found for edge in piece.span]
    assert edges == sorted(edges)
    for value in ("查订单", "3.5", "Ｘ"):
        assert sum(part.count(value) for part in texts_of(text)) == text.count(value)
