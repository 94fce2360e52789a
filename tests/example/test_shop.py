"""The example's requests, each with rewordings, checked against the database."""

import pytest

ZHANG = "(SELECT customer_id FROM customer_information WHERE customer_name = '张三')"

WHERE = [
    "帮我查一下订单T10086现在到哪了",
    "Where is order T10086?",
    "T10086这单走到哪儿了？",
    "麻烦看看订单ｔ１００８６的物流情况",
    "Can you tell me where t10086 is right now?",
    "I'd like the shipping status for order T10086",
]
TOTAL = [
    "查询客户张三的近期订单并汇总金额",
    "把张三最近的订单列出来，然后算一下总共多少钱",
    "张三近期的订单加起来是多少钱",
    "List the recent orders of 张三 and add up the amounts",
]
BOTH = [
    "查一下订单T10086的物流，顺便看看张三有哪些优惠券",
    "张三有什么优惠券？另外T10086到哪了",
    "看看T10086的快递和张三的优惠券",
    "Track order T10086 and show the coupons of 张三",
]
RIVAL = ["谁是市场份额最高的竞争对手？", "哪个对手的市场占有率最大", "Which competitor has the highest market share?"]
BARE_REFUND = ["帮我申请退款", "我想申请一下退款", "I'd like to request a refund"]
REFUND = [
    ("订单T10086申请退款，原因是屏幕有划痕", "屏幕有划痕"),
    ("请给T10086办退款，因为少发了配件", "少发了配件"),
    ("Please refund order T10086 because the screen is scratched", "the screen is scratched"),
]
ELSEWHERE = ["今天天气怎么样", "给我讲个笑话吧", "Who won the football match last night?"]


async def test_no_request_here_is_among_the_skills_examples(shop):
    examples = {example.text for agent in shop.agents for skill in agent.skills for example in skill.examples}
    asked = {*WHERE, *TOTAL, *BOTH, *RIVAL, *BARE_REFUND, *dict(REFUND), *ELSEWHERE}
    assert examples
    assert not examples & asked


@pytest.mark.parametrize("text", WHERE)
async def test_an_order_is_tracked_in_the_language_of_the_request(shop, sql, text):
    result = await shop.route(text)
    [(status, location)] = sql(
        "SELECT status, location FROM orders JOIN shipments USING (order_id) WHERE order_id = 'T10086'"
    )
    assert result.status == "done", result.final_answer
    assert result.outputs[1]["status"] == status == "shipped"
    assert ("shipped" if text.isascii() else "已发货") in result.final_answer
    assert location in result.final_answer
    assert "T10086" in result.final_answer
    assert result.model_calls == 0


@pytest.mark.parametrize("text", TOTAL)
async def test_a_customers_orders_are_summed_in_three_chained_steps(shop, sql, text):
    result = await shop.route(text)
    [(total,)] = sql(f"SELECT sum(amount) FROM orders WHERE customer_id = {ZHANG}")
    assert result.status == "done", result.final_answer
    assert [(step.skill, step.params) for step in result.plan.steps] == [
        ("customer_lookup", {"customer_name": "张三"}),
        ("recent_orders", {"customer_id": "{{step_1.customer_id}}"}),
        ("sum_amounts", {"orders": "{{step_2.rows}}"}),
    ]
    assert result.outputs[3]["total"] == total
    assert f"{total:,.2f}" in result.final_answer
    assert "张三" in result.final_answer


@pytest.mark.parametrize("text", BOTH)
async def test_two_branches_give_one_answer(shop, sql, text):
    result = await shop.route(text)
    assert result.status == "done", result.final_answer
    assert sorted(step.skill for step in result.plan.steps) == ["customer_coupons", "customer_lookup", "order_status"]
    assert sql("SELECT location FROM shipments WHERE order_id = 'T10086'")[0][0] in result.final_answer
    for coupon, mine in sql(f"SELECT coupon_id, customer_id = {ZHANG} AND NOT used FROM coupons"):
        assert (coupon in result.final_answer) == bool(mine)
    kinds = [event.kind for event in await shop.events(result.run_id) if event.kind.startswith("step")]
    assert kinds[:2] == ["step_started", "step_started"]


@pytest.mark.parametrize("text", RIVAL)
async def test_the_top_competitor_is_the_top_row(shop, sql, text):
    result = await shop.route(text)
    [(name, share)] = sql("SELECT competitor_name, max(market_share) FROM competitor_analysis")
    assert result.status == "done", result.final_answer
    assert name in result.final_answer
    assert str(share) in result.final_answer


@pytest.mark.parametrize("text", BARE_REFUND)
async def test_a_refund_with_no_order_asks_for_it(shop, text):
    result = await shop.route(text)
    assert result.status == "needs_input", result.final_answer
    assert "order_id" in result.plan.missing
    assert ("order number" if text.isascii() else "订单号") in result.final_answer


@pytest.mark.parametrize(("text", "reason"), REFUND)
async def test_a_refund_is_written_only_once_approved(shop, sql, text, reason):
    refunds = "SELECT reason, amount FROM refunds WHERE order_id = 'T10086'"
    waiting = await shop.route(text)
    assert waiting.status == "needs_approval", waiting.final_answer
    assert "T10086" in waiting.final_answer
    assert reason in waiting.final_answer
    assert sql(refunds) == []
    assert (await shop.approve(waiting.run_id)).status == "done"
    assert sql(refunds) == sql("SELECT ?, amount FROM orders WHERE order_id = 'T10086'", reason)


@pytest.mark.parametrize("text", ELSEWHERE)
async def test_what_no_skill_covers_is_declined_with_what_can_be_done(shop, text):
    result = await shop.route(text)
    assert result.status == "no_route"
    abilities = [line for line in result.final_answer.splitlines() if line.startswith("- ")]
    assert len(abilities) >= 3
    assert all(("as in" if text.isascii() else "例如") in line for line in abilities)


@pytest.mark.parametrize(("text", "named"), [("订单T99999到哪了", "T99999"), ("查询客户周小舟的近期订单", "周小舟")])
async def test_no_match_in_the_database_is_an_answer(shop, text, named):
    result = await shop.route(text)
    assert result.status == "done", result.final_answer
    assert "没有找到" in result.final_answer
    assert named in result.final_answer


async def test_two_customers_of_one_name_are_a_question(shop, sql):
    result = await shop.route("王伟有哪些优惠券")
    assert result.status == "needs_input"
    namesakes = sql("SELECT customer_id FROM customer_information WHERE customer_name = '王伟'")
    assert len(namesakes) == 2
    assert all(customer_id in result.final_answer for (customer_id,) in namesakes)
    assert result.outputs == {}


async def test_a_customer_added_to_the_database_becomes_a_known_value(shop_folder, sql, monkeypatch):
    import asyncio

    from agent_reach import ReachCenter

    monkeypatch.setattr("agent_reach.center.project_agents.REFRESH_S", 0.01)
    async with ReachCenter.from_project(shop_folder) as shop:
        before = shop.agents
        sql("INSERT INTO customer_information VALUES ('C900', '欧阳一一', 'x', '华东', 'vip')")
        async with asyncio.timeout(30):
            while shop.agents == before:
                await asyncio.sleep(0.01)
        assert (await shop.route("欧阳一一的联系方式")).outputs[1]["customer_id"] == "C900"


async def test_the_trace_is_masked_and_the_answer_is_not(shop, sql):
    [(phone,)] = sql("SELECT contact_info FROM customer_information WHERE customer_name = '张三'")
    result = await shop.route("张三的联系方式是多少")
    assert phone in result.final_answer
    trace = "".join(event.model_dump_json() for event in await shop.events(result.run_id))
    assert "[phone]" in trace
    assert phone not in trace


@pytest.mark.parametrize("text", ["不要退款，只查T10086的物流", "Don't refund T10086, just track it"])
async def test_a_refund_that_is_called_off_leaves_the_tracking(shop, text):
    result = await shop.route(text)
    assert (result.status, [step.skill for step in result.plan.steps]) == ("done", ["order_status"])


@pytest.mark.parametrize("text", ["Can you refund T10086?", "能帮我退款吗", "可以帮我把T10086退了吗？"])
async def test_a_polite_question_asks_for_the_refund(shop, text):
    plan = await shop.plan(text)
    assert ([step.skill for step in plan.steps], plan.certain) == (["refund_apply"], True)


@pytest.mark.parametrize(
    "text", ["退款要多久？", "Can orders be refunded?", "T10086可以退款吗", "T10086退款到账了没有"]
)
async def test_a_question_about_refunds_plans_none(shop, text):
    assert "refund_apply" not in [step.skill for step in (await shop.plan(text)).steps]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("删除客户张三", "删除"),
        ("取消订单T10086", "取消"),
        ("如果T10086还没发货就退款", "如果"),
        ("查张三的订单，红色的", "红色"),
        ("查张三的订单，不要退款的", "不要退款的"),
        ("Sales this year except March", "except March"),
    ],
)
async def test_the_reply_names_what_the_shop_cannot_do(shop, text, named):
    result = await shop.route(text)
    assert (result.status, result.outputs) == ("needs_input", {})
    assert named in result.final_answer
