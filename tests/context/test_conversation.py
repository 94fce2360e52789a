"""Conversations with the example shop."""

import asyncio

import pytest

from agent_reach import AgentNode, ReachCenter, Reply, Skill


@pytest.fixture
def say(shop):
    async def talk(*texts, context="c1", user=None):
        for text in texts:
            result = await shop.route(text, context, user)
        return result

    return talk


def calls(result):
    return [(outcome.skill, outcome.arguments) for outcome in result.outcomes if outcome.status == "ok"]


@pytest.mark.parametrize(
    ("turns", "last"),
    [
        (["T10086的退款到账了吗", "那它的物流呢"], ("order_status", {"order_id": "T10086"})),
        (["Has T10082 been refunded?", "And where is it?"], ("order_status", {"order_id": "T10082"})),
        (["订单T10086到哪了", "今天天气怎么样", "那T10087呢"], ("order_status", {"order_id": "T10087"})),
        (["T10082的退款到账了吗", "T10087到哪了"], ("order_status", {"order_id": "T10087"})),
        (["张三的近期订单", "查一下客户李四的资料", "他有哪些优惠券"], ("customer_coupons", {"customer_id": "C002"})),
        (["列出客户C001的订单", "那李四呢"], ("recent_orders", {"customer_id": "C002"})),
        (["张三有哪些优惠券", "What about C002?"], ("customer_coupons", {"customer_id": "C002"})),
        (["看下快递进度", "T10086"], ("order_status", {"order_id": "T10086"})),
        (["查一下退款进度", "订单号是t10082"], ("refund_status", {"order_id": "T10082"})),
        (["看看有哪些优惠券", "李四"], ("customer_coupons", {"customer_id": "C002"})),
        (["帮我申请退款", "Where is order T10075?"], ("order_status", {"order_id": "T10075"})),
        (["帮我申请退款", "张三有哪些优惠券"], ("customer_coupons", {"customer_id": "C001"})),
    ],
)
async def test_a_request_is_read_with_what_came_before(say, turns, last):
    result = await say(*turns)
    assert calls(result)[-1:] == [last], result.final_answer


@pytest.mark.parametrize(
    "turns",
    [
        ["订单T10086和T10087到哪了", "那它的退款进度呢"],
        ["订单T10086到哪了", "李四最近买了什么", "它发货了吗"],
        ["查一下客户张三的资料", "列出客户C002的订单", "他的联系方式是什么"],
        ["订单T10086到哪了", "另一个订单到哪了"],
        ["Where is order T10086?", "Where is my other order?"],
        ["订单T10086到哪了", "查一下客户李四的资料", "他的退款到账了吗"],
    ],
)
async def test_it_asks_when_the_thing_meant_is_not_the_one_it_knows(say, turns):
    result = await say(*turns)
    assert (result.status, calls(result)) == ("needs_input", [])


@pytest.mark.parametrize(
    "replies",
    [["T10086", "屏幕有划痕"], ["屏幕有划痕", "T10086"], ["T10086，屏幕有划痕"], ["订单T10086，原因是屏幕有划痕"]],
)
async def test_bare_replies_answer_the_open_question(say, replies):
    result = await say("帮我申请退款", *replies)
    assert (result.status, result.plan.steps[0].params) == (
        "needs_approval",
        {"order_id": "T10086", "reason": "屏幕有划痕"},
    )
    assert "审批" in result.final_answer


async def test_the_context_id_of_a_result_continues_its_conversation(shop):
    first = await shop.route("看下快递进度")
    assert (await shop.route("T10086", first.context_id)).status == "done"


@pytest.mark.parametrize("reply", ["等一下", "wait", "actually T10087"])
async def test_words_that_answer_nothing_are_no_reason(say, reply):
    assert (await say("订单T10086申请退款", reply)).status != "needs_approval"


async def test_all_lifts_a_filter_only_where_it_asks_for_more(say):
    result = await say("Only show paid orders", "Show Alice Chen's orders, that's all")
    assert calls(result)[-1][1]["status"] == "paid"


@pytest.mark.parametrize("reply", ["算了", "不用退了，谢谢", "No, don't refund it"])
async def test_a_question_can_be_given_up(say, reply):
    assert (await say("帮我申请退款", reply)).status == "cancelled"
    assert "refund_apply" not in str((await say("T10086")).plan)


async def test_a_write_is_not_repeated_for_another_order_on_a_bare_id(say, shop):
    await shop.approve((await say("订单T10086申请退款，原因是屏幕有划痕")).run_id)
    assert (await say("那T10087呢")).status != "needs_approval"


async def test_one_of_two_namesakes_can_be_picked(say, sql):
    [(name,)] = sql("SELECT customer_name FROM customer_information GROUP BY 1 HAVING count(*) > 1")
    ids = [row[0] for row in sql("SELECT customer_id FROM customer_information WHERE customer_name = ?", name)]
    assert not calls(await say(f"{name}有哪些优惠券", f"不是{ids[0]}"))
    for context, (reply, meant) in enumerate([("第二个", ids[1]), (ids[0], ids[0])]):
        result = await say(f"{name}有哪些优惠券", reply, context=str(context))
        assert calls(result)[-1] == ("customer_coupons", {"customer_id": meant})


@pytest.mark.parametrize(
    ("start", "withdrawal"),
    [
        (["只看已支付的订单"], "取消筛选"),
        (["张三的近期订单", "只看已支付的"], "不用只看已支付的了"),
        (["Only show paid orders"], "clear the filter"),
    ],
)
async def test_a_filter_applies_visibly_ten_turns_later_until_it_is_withdrawn(say, start, withdrawal):
    await say(*start, *["谁是市场份额最高的竞争对手？", "订单T10086到哪了"] * 5)
    result = await say("李四最近买了什么")
    assert calls(result)[-1] == ("recent_orders", {"customer_id": "C002", "status": "paid"})
    assert "仍按先前的条件筛选：状态：已支付" in result.final_answer
    assert (await say(withdrawal)).status == "done"
    assert calls(await say("李四最近买了什么"))[-1] == ("recent_orders", {"customer_id": "C002"})


async def test_a_request_outweighs_a_filter_and_asking_for_all_lifts_it(say):
    assert calls(await say("只看张三已支付的订单", "李四已发货的订单"))[-1][1]["status"] == "shipped"
    assert calls(await say("赵敏的订单"))[-1][1]["status"] == "paid"
    result = await say("张三的全部订单")
    assert ("status" in calls(result)[-1][1], "已不再" in result.final_answer) == (False, True)


async def test_a_context_belongs_to_its_user(say):
    await say("订单T10086到哪了", user="ada")
    for other in ("bob", None):
        assert (await say("那它的退款进度呢", user=other)).status == "needs_input"
    assert (await say("那它的退款进度呢", user="ada")).status == "done"


async def test_after_its_lifetime_a_context_is_not_used_unless_a_run_waits(shop_folder):
    async with ReachCenter.from_project(shop_folder, limits={"context_ttl_s": 0.05}) as center:
        await center.route("订单T10086到哪了", "idle")
        await center.route("订单T10086申请退款，原因是屏幕有划痕", "held")
        await asyncio.sleep(0.1)
        idle, held = [await center.route("那它的物流呢", context) for context in ("idle", "held")]
    assert (idle.status, "闲置" in idle.final_answer, held.status) == ("needs_input", True, "done")


async def test_a_conversation_survives_a_restart(shop_folder):
    for text in ("看下快递进度", "T10086"):
        async with ReachCenter.from_project(shop_folder) as center:
            result = await center.route(text, "c1")
    assert result.status == "done"


async def test_the_reply_to_a_handlers_question_goes_to_that_handler(center):
    def handler(context, payload):
        return {"answer": f"found {payload['order_id']}"} if "order_id" in payload else Reply.ask("哪个订单？")

    skills = [
        Skill(name="invoice", description="查询订单的发票", input_schema={"order_id": "string"}, effect="read"),
        Skill(name="parcel", description="查询物流", examples=["T10075", "T10001到哪了"], effect="read"),
    ]
    await center.register(AgentNode(agent_id="a", skills=skills, handler=handler))
    assert (await center.route("查一下发票", "c1")).status == "needs_input"
    result = await center.route("T10086", "c1")
    assert calls(result) == [("invoice", {"order_id": "T10086"})]


async def test_a_number_chooses_among_ambiguous_candidates(center):
    for name in ("east", "west"):
        skills = [Skill(name=name, description="Report the weather forecast", effect="read")]
        await center.register(AgentNode(agent_id=name, skills=skills, handler=lambda c, _: {"by": c["skill"]}))
    asked = await center.route("What is the weather forecast?", "c1")
    assert (await center.route("2", "c1")).outputs[1] == {"by": asked.candidates[1][0]}


async def test_a_skill_with_no_schema_that_asked_gets_a_reply_that_nothing_else_takes(center, offer):
    def trips(context, payload):
        return {"answer": payload["user_input"]} if context["history"]["turns"] else Reply.ask("Where to?")

    await offer("plan_trip", trips, description="Plan a business trip", effect="read")
    assert (await center.route("Plan a business trip", "c1")).status == "needs_input"
    assert (await center.route("not Paris", "c1")).final_answer == "not Paris"


async def test_a_first_turn_that_remembers_is_stored_as_it_ended(center, offer):
    async def noting(context, _):
        await context["reach"].remember({"seen": True})
        return {"answer": "Noted."}

    await offer("note", noting, effect="read")
    result = await center.run({"steps": [{"step_id": 1, "skill": "note"}]})
    assert [(turn.status, turn.answer) for turn in (await center.context(result.context_id)).turns] == [
        ("done", "Noted.")
    ]
