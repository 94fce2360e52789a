"""A write that takes a looked-up id and a free text, beside a read on the same topic."""

import pytest

from agent_reach import AgentNode, Skill

LIFT = {
    "type": "string",
    "examples": ["north lift", "goods lift"],
    "labels": {"goods lift": "货梯", "north lift": "北梯"},
}
SKILLS = [
    Skill(
        name="find_lift",
        description="Look up where a lift is",
        examples=["Where is the north lift?", "北梯在哪里"],
        input_schema={"properties": {"lift": LIFT}, "required": ["lift"]},
        output_schema={"lift_id": "integer"},
        effect="read",
    ),
    Skill(
        name="repair_history",
        description="List the past repairs of a lift",
        examples=["What repairs has the north lift had?", "查一下北梯的维修记录"],
        input_schema={"properties": {"lift_id": "integer"}, "required": ["lift_id"]},
        effect="read",
    ),
    Skill(
        name="open_work_order",
        description="Open a work order to have a lift repaired",
        examples=["Open a work order for the north lift", "给北梯报修"],
        input_schema={"properties": {"lift_id": "integer", "problem": "string"}, "required": ["lift_id", "problem"]},
        effect="write",
    ),
]


@pytest.fixture
async def plan(center):
    await center.register(AgentNode(agent_id="lifts", skills=SKILLS, handler=lambda *_: {"lift_id": 7}))
    return center.plan


@pytest.mark.parametrize(
    ("text", "problem", "certain"),
    [
        ("Open a work order for the goods lift because the door sticks", "the door sticks", True),
        ('Open a work order for the goods lift, problem: "door sticks"', "door sticks", True),
        ("给货梯报修，问题是门关不上", "门关不上", True),
        ("给货梯报修，原因是有异响", "有异响", True),
        ("货梯漏水了，帮我报修", "货梯漏水了", False),
    ],
)
async def test_the_thing_is_looked_up_and_the_problem_is_taken_as_written(plan, text, problem, certain):
    planned = await plan(text)
    assert [(step.skill, step.params) for step in planned.steps] == [
        ("find_lift", {"lift": "goods lift"}),
        ("open_work_order", {"lift_id": "{{step_1.lift_id}}", "problem": problem}),
    ]
    assert planned.certain == certain


async def test_the_things_name_is_not_taken_for_its_problem(plan):
    assert (await plan("给货梯报修")).missing == ["problem"]


async def test_a_request_to_open_something_is_never_answered_by_the_read(plan):
    planned = await plan("给货梯开个维修工单，原因是有异响")
    assert not (planned.certain and planned.steps[-1].skill == "repair_history")


@pytest.mark.parametrize("text", ["货梯的报修记录", "货梯报修过吗"])
async def test_a_question_about_reports_makes_none(plan, text):
    assert [step.skill for step in (await plan(text)).steps] == ["find_lift", "repair_history"]


async def test_the_approver_is_told_the_name_behind_the_id(plan, center):
    waiting = await center.route("Open a work order for the goods lift because the door sticks")
    assert "lift_id: 7" in waiting.final_answer
    assert waiting.final_answer.endswith("lift_id comes from: Look up where a lift is (lift: goods lift)")
