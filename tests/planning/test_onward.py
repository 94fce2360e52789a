"""A request whose words are mostly about a look-up, and whose goal is the skill that the look-up feeds."""

import pytest

from agent_reach import AgentNode, Skill


def taking(name, pattern):
    return {"properties": {name: {"type": "string", "pattern": pattern}}, "required": [name]}


SKILLS = [
    Skill(
        name="parcel_recipient",
        description="Find the account of a parcel's recipient",
        examples=["Who is the recipient of parcel P10001?", "Which account does parcel P10002 belong to?"],
        input_schema=taking("parcel_id", r"P\d{5}"),
        output_schema={"account_id": "string"},
        effect="read",
    ),
    Skill(
        name="show_account_balance",
        description="Show the balance of an account",
        examples=["What is the balance of account A10001?", "How much is left on A10002?"],
        input_schema=taking("account_id", r"A\d{5}"),
        effect="read",
    ),
]


@pytest.fixture
async def post(center):
    def handle(context, payload):
        return {"account_id": "A70001"} if "parcel_id" in payload else {"balance": 12}

    await center.register(AgentNode(agent_id="post", skills=SKILLS, handler=handle))
    return center


@pytest.mark.parametrize(
    "text", ["Show the balance of the recipient of parcel P10014", "What is the account balance for parcel P10014?"]
)
async def test_the_look_up_is_not_given_as_the_answer(post, text):
    result = await post.route(text)
    if result.status == "ambiguous":
        result = await post.choose(result.run_id, "show_account_balance")
    assert result.outputs == {1: {"account_id": "A70001"}, 2: {"balance": 12}}


@pytest.mark.parametrize("text", ["Show the recipient of parcel P10014", "Find the account for parcel P10014"])
async def test_a_word_that_the_two_share_leaves_the_look_up_certain(post, text):
    plan = await post.plan(text)
    assert (plan.certain, [step.skill for step in plan.steps]) == (True, ["parcel_recipient"])
