"""What is asked, as opposed to what is spoken of, with examples and with descriptions alone."""

import pytest

from agent_reach import AgentNode, Skill

BOOKING = {"booking_id": {"type": "string", "pattern": r"B\d{4}"}}
HOTEL = [
    Skill(
        name="booking_status",
        description="查询预订的状态和详情 / Show the status and details of a booking",
        examples=["查一下预订B1000", "B1000确认了吗", "Show booking B1000", "Is B1000 confirmed?"],
        input_schema=BOOKING,
        effect="read",
    ),
    Skill(
        name="cancel_booking",
        description="取消预订 / Cancel a booking",
        examples=["取消预订B1000", "B1000我不住了", "Cancel booking B1000", "Call off my stay"],
        input_schema=BOOKING,
    ),
    Skill(
        name="list_rooms",
        description="列出空闲的房间 / List the vacant rooms",
        examples=["还有哪些空房", "看看价格500元以下的房间", "Which rooms are vacant?", "Show rooms under 500 yuan"],
        input_schema={"max_price": {"type": "number", "description": "价格上限（元） / highest price in yuan"}},
        effect="read",
    ),
    Skill(
        name="guest_profile",
        description="查询客人的资料 / Look up a guest's profile",
        examples=["查一下客人林岚的资料", "Who is guest Dana Reyes?"],
        input_schema={"name": {"type": "string", "examples": ["林岚", "Dana Reyes"]}},
    ),
]
STATUS, CANCEL = ((name, {"booking_id": "B2041"}) for name in ("booking_status", "cancel_booking"))


def steps_of(plan):
    return [(step.skill, step.params) for step in plan.steps]


@pytest.fixture
def plan_with(center):
    async def plan(skills, text):
        await center.register(AgentNode(agent_id="hotel", skills=skills, handler=lambda *_: {}))
        return await center.plan(text)

    return plan


@pytest.fixture(params=["examples", "descriptions alone"])
def plan(request, plan_with):
    bare = [skill.model_copy(update={"examples": []}) for skill in HOTEL]
    return lambda text: plan_with(HOTEL if request.param == "examples" else bare, text)


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("Can you cancel booking B2041?", CANCEL),
        ("Hi, could you please cancel booking B2041 if possible? Thanks!", CANCEL),
        ("I'd be grateful if you could cancel booking B2041", CANCEL),
        ("能帮我取消预订B2041吗？", CANCEL),
        ("如果方便的话，麻烦取消预订B2041，好吗", CANCEL),
        ("麻煩幫我查詢預訂B2041的狀態，謝謝🙏", STATUS),
        ("帮我check一下booking B2041的status 😭", STATUS),
        ("预订B2041的状态确认了没有", STATUS),
    ],
)
async def test_politeness_and_spelling_leave_a_plan_certain(plan, text, step):
    planned = await plan(text)
    assert (steps_of(planned), planned.certain) == ([step], True)


@pytest.mark.parametrize(
    "text",
    [
        "不要取消，只查预订B2041的状态",
        "查一下预订B2041的状态，先别取消",
        "Don't cancel anything, just show the status of booking B2041",
        "Show the status of booking B2041 but do not cancel it",
    ],
)
async def test_an_action_that_is_called_off_is_left_out(plan, text):
    planned = await plan(text)
    assert (steps_of(planned), planned.certain) == ([STATUS], True)


NOT_ASKED_FOR = [
    "how do I cancel?",
    "Can bookings be cancelled?",
    "Should I cancel booking B2041?",
    "What does it cost to cancel booking B2041?",
    "I'd like to know how to cancel booking B2041",
    "Please don't cancel booking B2041",
    "I already cancelled booking B2041",
    "Show the cancellation policy of booking B2041",
    "取消预订的手续费",
    "取消预订要多久？",
    "预订B2041可以取消吗",
    "请问怎么取消预订B2041",
    "预订B2041取消了没有",
    "预订B2041先别取消",
]


@pytest.mark.parametrize("text", NOT_ASKED_FOR)
@pytest.mark.parametrize("skills", [HOTEL, HOTEL[1:2]], ids=["among others", "alone"])
async def test_an_action_that_is_only_spoken_of_is_never_planned(plan_with, skills, text):
    assert "cancel_booking" not in [step.skill for step in (await plan_with(skills, text)).steps]


async def test_a_question_about_the_only_write_is_declined(center, plan_with):
    await plan_with(HOTEL[1:2], "hello")
    assert (await center.route("How do I cancel booking B2041?")).status == "no_route"


async def test_a_write_whose_examples_are_questions_takes_them(plan_with):
    examples = ["How do I reset my password?", "What if I forgot my password?"]
    reset = Skill(name="reset_password", description="Reset a password", examples=examples)
    planned = await plan_with([*HOTEL, reset], "How can I reset the password?")
    assert (steps_of(planned), planned.certain) == ([("reset_password", {})], True)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("删除客人林岚的资料", "删除"),
        ("把林岚的资料改一下", "改一下"),
        ("Please delete the profile of guest Dana Reyes", "delete"),
        ("Can you update booking B2041?", "update"),
        ("如果还没付款就取消预订B2041", "如果还没付款"),
        ("预订B2041没确认的话就取消", "没确认的话"),
        ("Cancel booking B2041 if there is no fee", "if there is no fee"),
        ("Cancel booking B2041 once it is confirmed", "once it is confirmed"),
        ("If B2041 is still open, cancel the booking", "If B2041 is still open"),
        ("Cancel all bookings but B2041", "but B2041"),
        ("列出空闲的房间，朝南的", "朝南"),
        ("列出空闲的房间，面积最大的那个", "最大"),
        ("List the vacant rooms, the quiet ones", "quiet"),
        ("List the vacant rooms except suites", "except suites"),
    ],
)
async def test_a_change_or_condition_that_no_skill_takes_is_named(plan, text, named):
    planned = await plan(text)
    assert not planned.certain
    assert any(named in words for words in planned.unread), planned.unread


@pytest.mark.parametrize(
    ("amount", "doubts"), [("300 yuan", []), ("300", []), ("300 euros", ["max_price"]), ("$300", ["max_price"])]
)
async def test_an_amount_in_another_currency_is_a_doubt(plan_with, amount, doubts):
    planned = await plan_with(HOTEL, f"List the vacant rooms under {amount}")
    assert (steps_of(planned), planned.doubts) == ([("list_rooms", {"max_price": 300})], doubts)


@pytest.mark.parametrize(
    ("text", "currency"), [("Top up my wallet with 300 euros", "EUR"), ("给钱包充值300美元", "USD")]
)
async def test_a_field_for_the_currency_takes_it_from_the_amount(plan_with, text, currency):
    schema = {"amount": "number", "currency": {"type": "string", "default": "CNY"}}
    planned = await plan_with(
        [Skill(name="top_up", description="给钱包充值 / Top up a wallet", input_schema=schema)], text
    )
    assert (steps_of(planned), planned.certain) == ([("top_up", {"amount": 300, "currency": currency})], True)


async def test_a_name_before_a_verb_is_not_lost(plan_with):
    pay = Skill(name="transfer", description="给联系人转账", input_schema={"payee": "string", "amount": "number"})
    planned = await plan_with([pay], "给赵敏转账300元")
    assert steps_of(planned) == [("transfer", {"payee": "赵敏", "amount": 300})]


async def test_two_questions_are_two_steps_and_a_remark_is_none(plan_with):
    planned = await plan_with(HOTEL, "Is B2041 confirmed? Which rooms are vacant?")
    assert steps_of(planned) == [STATUS, ("list_rooms", {})]
    planned = await plan_with(HOTEL, "I'd like a nice stay, please list the vacant rooms")
    assert steps_of(planned) == [("list_rooms", {})]


async def test_the_words_of_a_message_are_not_the_requests(plan_with):
    send = Skill(name="send_message", description="Send a message to reception", input_schema={"message": "string"})
    planned = await plan_with([*HOTEL, send], 'Send reception the message "if I am late, what do I do?"')
    assert (steps_of(planned), planned.certain) == (
        [("send_message", {"message": "if I am late, what do I do?"})],
        True,
    )


LETTER = """From: Ann Lee <ann@example.com>
Date: 3 March 2026 10:15
Subject: My stay

Dear reception,

I hope you are well. I paid for two nights last week, and I haven't heard from you.
Could you show the status of booking B2041?

Best regards,
Ann Lee
Acme Ltd, +44 20 7946 0000"""
LETTER_ZH = """发件人：王芳 <wang@example.com>
主题：预订B2041

前台您好：

我上周订了两晚，一直没有消息。麻烦查一下预订的状态。

谢谢！
王芳
13800138000"""


@pytest.mark.parametrize("text", [LETTER, LETTER_ZH], ids=["en", "zh"])
async def test_a_pasted_e_mail_is_the_request_inside_it(plan, text):
    planned = await plan(text)
    assert (steps_of(planned), planned.certain) == ([STATUS], True)


async def test_a_postscript_is_no_part_of_the_signature(plan):
    planned = await plan(f"{LETTER}\nP.S. Please delete my profile.")
    assert not planned.certain


@pytest.mark.parametrize(
    ("text", "word"),
    [("refund policy for T10086", "policy"), ("T10086退款有手续费吗", "手续费"), ("T10086的退款规则", "规则")],
)
async def test_a_status_answers_no_question_about_rules_or_fees(shop, text, word):
    planned = await shop.plan(text)
    assert (planned.certain, planned.unread) == (False, [word])


async def test_a_skill_that_tells_of_fees_answers_for_them(plan_with):
    fee = Skill(name="late_fee", description="Show the late fee of a booking", input_schema=BOOKING, effect="read")
    assert (await plan_with([fee], "What is the late penalty of booking B2041?")).certain


RATING = {"min_rating": {"type": "number", "description": "最低评分（分）"}}
PLACES = [
    Skill(
        name="find_gym",
        description="查找健身房，以及它附近的设施",
        examples=["找一家健身房", "推荐有泳池的健身房", "找个评分4分以上的健身房"],
        input_schema={**RATING, "equipment": {"enum": ["泳池", "桑拿"]}},
    ),
    Skill(
        name="find_cafe",
        description="查找咖啡馆",
        examples=["找一家咖啡馆", "有什么咖啡馆", "评分要4分以上", "帮我找个评分4分以上的咖啡馆"],
        input_schema={**RATING, "name": {"type": "string", "examples": ["动感单车屋"]}},
    ),
]


@pytest.mark.parametrize(
    "text",
    [
        "找一家有桑拿的健身房，另外评分要3分以上",
        "帮我找个评分3分以上、并且有桑拿的健身房",
        "找一家有桑拿、评分3分以上的健身房，再看看附近有什么咖啡馆",
        "找一家有桑拿、评分3分以上的健身房，然后告诉我它的评分",
    ],
)
async def test_a_connective_before_more_of_the_same_request_divides_nothing(plan_with, text):
    assert steps_of(await plan_with(PLACES, text)) == [("find_gym", {"equipment": "桑拿", "min_rating": 3})]


async def test_a_new_search_nearby_is_a_step_of_its_own(plan_with):
    planned = await plan_with(PLACES, "找一家健身房，然后找一家附近的咖啡馆")
    assert [step.skill for step in planned.steps] == ["find_gym", "find_cafe"]


async def test_a_known_value_puts_its_skill_first(plan_with):
    planned = await plan_with(PLACES, "推荐动感单车屋")
    assert steps_of(planned) == [("find_cafe", {"name": "动感单车屋"})]


async def test_a_date_in_the_talk_before_a_request_is_a_guess(plan_with):
    day = {"day": {"type": "string", "format": "date"}}
    rooms = Skill(name="list_rooms", description="List the vacant rooms", input_schema=day)
    assert (await plan_with([rooms], "Tomorrow is my birthday. List the vacant rooms")).doubts == ["day"]
    assert (await plan_with([rooms], "It is my birthday. List the vacant rooms tomorrow")).certain


async def test_a_wish_to_find_is_not_enough_for_the_write_that_takes_the_same_values(plan_with):
    city = {"city": {"enum": ["Oslo", "Lima"]}}
    sought = ["Find me a cabin", "Please find me a cabin in Lima", "Reserve a cabin"]
    skills = [
        Skill(name="reserve_cabin", description="Reserve a cabin", examples=sought, input_schema=city, effect="write"),
        Skill(name="vacancies", description="List vacant cabins", examples=["What is vacant?"], input_schema=city),
    ]
    assert not (await plan_with(skills, "Please find me a cabin in Oslo")).certain
    assert (await plan_with(skills, "Please reserve a cabin in Oslo")).certain
