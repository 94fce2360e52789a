"""A write is planned only where its own action is asked for, and a prohibition runs nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach import AgentNode, Skill
from agent_reach.planning.actions import actions, turn_in

CLAIM = {"claim_id": {"type": "string", "pattern": r"E\d{4}"}}
CLAIMS = [
    Skill(
        name="approve_claim",
        description="批准费用单 / Approve an expense claim",
        examples=["Approve claim E1000", "Wave E1000 through", "批准费用单E1000", "同意E1000"],
        input_schema=CLAIM,
    ),
    Skill(
        name="show_claim",
        description="查询费用单 / Show an expense claim",
        examples=["Show claim E1000", "查一下费用单E1000"],
        input_schema=CLAIM,
        effect="read",
    ),
]
APPROVE = CLAIMS[0]
REFUND = Skill(
    name="refund_pass",
    description="为月票申请退款 / Request a refund for a pass",
    examples=["Refund pass P100", "月票P100退款"],
    input_schema={"pass_id": {"type": "string", "pattern": r"P\d{3}"}, "reason": "string"},
)
MOVE = Skill(
    name="move_crate",
    description="把货箱调到另一个仓库 / Move a crate to another depot",
    examples=["Move crate K100 to Oslo", "把货箱K100调到南仓"],
    input_schema={"crate_id": {"type": "string", "pattern": r"K\d{3}"}, "depot": {"enum": ["Oslo", "Lima", "南仓"]}},
)
BOOK = Skill(name="book_hotel", description="Book a hotel", input_schema={"city": {"enum": ["Oslo", "杭州"]}})
FLAG = Skill(name="quarantine", description="Quarantine a claim", input_schema=CLAIM, effect="write")


@pytest.fixture
def plan(center):
    async def plan(skills, text):
        skills = skills if isinstance(skills, list) else [skills]
        await center.register(AgentNode(agent_id="desk", skills=skills, handler=lambda *_: {"answer": "ran"}))
        return await center.plan(text)

    return plan


@pytest.mark.parametrize(
    ("skill", "text"),
    [
        (APPROVE, "Please sign off claim E2041"),
        (APPROVE, "Wave claim E2041 through"),
        (APPROVE, "费用单E2041我同意了"),
        (REFUND, "I want my money back for pass P204"),
        (REFUND, "I'd like pass P204 refunded"),
        (REFUND, "Refund pass P204 because it is torn, faded and only half printed"),
        (REFUND, "月票P204退款，原因是搬家了，不想要了"),
        (BOOK, "帮我订一家酒店"),
        (BOOK, "I need a hotel in Oslo"),
        (FLAG, "Quarantine claim E2041"),
    ],
)
async def test_a_write_in_other_words_or_another_language_is_certain(plan, skill, text):
    planned = await plan(skill, text)
    assert ([step.skill for step in planned.steps], planned.certain) == ([skill.name], True)


@pytest.mark.parametrize(
    ("skill", "text", "named"),
    [
        (APPROVE, "Turn down expense claim E2041", "Turn down"),
        (APPROVE, "Audit the approval of claim E2041", "Audit"),
        (APPROVE, "费用单E2041不通过", "不通过"),
        (APPROVE, "复印费用单E2041", "复印"),
        (APPROVE, "Approve claim E2041 or E2042", "or E2042"),
        (APPROVE, "批准费用单E2041或者E2042", "或者E2042"),
        (APPROVE, "Approve the appendix of claim E2041", "appendix"),
        (APPROVE, "批准费用单E2041的附件", "附件"),
        (APPROVE, "Approve claim E2041. Forget it.", "Forget it"),
        (REFUND, "Refuse the refund for pass P204 because it was scanned", "Refuse"),
        (REFUND, "暂停月票P204的退款", "暂停"),
        (REFUND, "月票P204申请补办，原因是丢了", "补办"),
        (MOVE, "把货箱K204移出南仓", "南仓"),
        (MOVE, "Move crate K204 away from Lima", "Lima"),
    ],
)
async def test_a_refusal_another_action_or_another_object_is_named(plan, skill, text, named):
    planned = await plan(skill, text)
    assert not planned.certain
    assert any(named in words for words in planned.unread), planned.unread


@pytest.mark.parametrize(
    ("opening", "reason", "turn"),
    [
        ("Refund pass P204 because ", "it is torn", ", unless it was scanned"),
        ("Refund pass P204 because ", "it is torn", " as long as there is no charge"),
        ("Refund pass P204 because ", "it is torn", ", on second thought leave it"),
        ("Refund pass P204 because ", "it is torn", ", but only 20 dollars"),
        ("月票P204退款，原因是", "搬家了", "，退一半就行"),
        ("月票P204退款，原因是", "搬家了", "，没激活的话"),
        ("月票P204退款，原因是", "搬家了", "，还是先别退了"),
    ],
)
async def test_a_reason_ends_where_the_request_is_limited_or_taken_back(plan, opening, reason, turn):
    planned = await plan(REFUND, opening + reason + turn)
    assert (planned.certain, planned.unread) == (False, [turn.lstrip("，, ")])
    assert planned.steps[0].params["reason"] == reason


@pytest.mark.parametrize(
    "text", ["E2041是谁批准的", "E2041批准日期", "E2041 approval date", "费用单E2041", "Claim E2041", "E2041已经批准"]
)
async def test_a_question_or_a_bare_name_plans_no_write(plan, text):
    assert (await plan(APPROVE, text)).steps == []


async def test_no_choice_is_offered_among_skills_that_have_nothing_to_do_with_it(center, plan):
    await plan([APPROVE, Skill(name="stock", description="Show a crate", input_schema=MOVE.input_schema)], "hello")
    assert (await center.route("Who approved E2041?")).status == "no_route"


async def test_a_look_up_before_a_write_keeps_its_own_value(plan):
    planned = await plan(CLAIMS, "Show E2041 and approve E2042")
    steps = [(step.skill, step.params["claim_id"]) for step in planned.steps]
    assert steps == [("show_claim", "E2041"), ("approve_claim", "E2042")]


async def test_where_a_thing_comes_from_is_not_where_it_goes(plan):
    assert (await plan(MOVE, "Move crate K204 from Lima to Oslo")).steps[0].params["depot"] == "Oslo"


@pytest.mark.parametrize(
    ("description", "effect", "text"),
    [
        ("浇灌草坪", None, "别浇灌草坪了，谢谢"),
        ("浇灌草坪", None, "怎么浇灌草坪？"),
        ("Water the lawn, which can take an hour", None, "Please don't water the lawn"),
        ("Water the lawn", None, "How do I water the lawn?"),
        ("查询天气", "read", "不用查询天气"),
    ],
)
async def test_a_skill_with_no_schema_is_not_run_by_a_prohibition_or_a_how(plan, description, effect, text):
    skill = Skill(name="tool", description=description, effect=effect)
    assert (await plan(skill, description)).certain
    assert not (await plan(skill, text)).certain


@pytest.mark.parametrize("text", ["How do I water the lawn?", "I don't want to water the lawn"])
async def test_a_skill_that_answers_questions_takes_them_and_negations_whole(plan, text):
    assert (await plan(Skill(name="faq", description="Answers questions on watering the lawn"), text)).certain


@given(
    st.lists(st.sampled_from(["refund", " ", ",", "if ", "only ", "算了", "不", "退", "同意", "1", "的话"])).map(
        "".join
    )
)
def test_actions_and_turns_lie_inside_the_text(text):
    assert all(0 <= action.start < action.end <= len(text) for action in actions(text))
    assert 0 < (turn_in(text, is_reason=True) or 1) <= max(len(text), 1)
