import pytest

from agent_reach import Skill
from agent_reach.registry.effects import writes


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("refund_apply", "退款"),
        ("tool_7", "需要用户确认后才能执行"),
        ("tool_7", "Requires the user's confirmation"),
        ("deleteUser", ""),
        ("basket", "Add up to five items"),
        ("tool_7", "Add up the lines and send the invoice"),
        ("orders", "查询、修改订单"),
        ("orders", "Looks up an order and cancels it"),
        ("get_or_create_user", ""),
        ("refund", "Refund an order"),
        ("money", "给指定账户转账"),
        ("address", "更新收货地址"),
        ("book_table", "A table at a restaurant"),
        ("tool_7", "解聘讲师"),
        ("tool_7", "Evicts a tenant"),
        ("tool_7", "Unlink two accounts"),
        ("update_status", "The status of a ticket"),
    ],
)
def test_a_skill_worded_as_a_change_counts_as_a_write(name, description):
    assert writes(Skill(name=name, description=description))
    assert not writes(Skill(name=name, description=description, effect="read"))


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("order_query", "查询订单状态、物流信息、支付信息"),
        ("refund_status", "查询退款进度"),
        ("refund_policy", "Explains when we refund"),
        ("cancelled", "列出已取消的订单及其创建时间"),
        ("news", "Get the latest update on a shipment"),
        ("book_search", "Search for a book"),
        ("sum_amounts", "Add up the amounts"),
        ("tool_7", "Add up invoices"),
        ("add_up_refunds", "Adds them together"),
        ("safety", "Fire drills and exits"),
        ("guide", "安装打印机的教程"),
        ("weather", "今天的天气"),
    ],
)
def test_a_skill_that_only_mentions_a_change_does_not(name, description):
    assert not writes(Skill(name=name, description=description))
