import pytest

from agent_reach.llm.grounding import Ground

SAID = Ground("把 ORD-2024-0012 和 Ｔ１００８６ 的 100万 美元退给 Ann  Lee，电话 138-0013-8000", [{"customer_id": 42}])


@pytest.mark.parametrize(
    "arguments",
    [
        {"order_id": "ORD-2024-0012", "others": ["t10086"], "customer_id": 42, "customer_name": "Ann Lee"},
        {"phone": "13800138000", "amount": 1_000_000, "currency": "USD", "sort": "desc", "since": "2026-01-31"},
        {"reply": "很抱歉给您带来不便", "body": "T10086 gets RMB100 of 1000000."},
    ],
)
def test_what_was_said_converted_or_composed_is_accepted(arguments):
    assert list(SAID.inventions(arguments, None)) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("order_id", "ORD-2024"),
        ("order_id", "T1008"),
        ("customer_id", 4),
        ("ticket_id", "2026-17"),
        ("account", 62220212),
        ("supplier", "北京星河智能科技股份有限公司"),
        ("message", "Write to eve@example.com about it."),
        ("filter", {"names": ["Bob"]}),
    ],
)
def test_an_id_or_a_name_from_nowhere_is_refused(name, value):
    assert list(SAID.inventions({name: value}, None))
