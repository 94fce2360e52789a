import pytest

from agent_reach import AgentNode, ModelError, ReachCenter, Skill
from agent_reach.agents.figures import unsupported
from agent_reach.testing import ScriptedModel

SKILLS = [
    Skill(name="sales", description="Report the sales", effect="read"),
    Skill(name="salaries", description="List salaries", effect="read", roles=["hr"]),
]
TALK = {"goal": "What can you do?", "steps": [{"step_id": 1, "skill": "chat"}]}
SUM_UP = {"goal": "Sum up", "steps": [{"step_id": 1, "skill": "sales"}, {"step_id": 2, "skill": "chat", "uses": [1]}]}


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/chat.yaml").write_text("agent_id: chat\nbuiltin: chat")

    async def run(plan, model=None):
        async with ReachCenter.from_project(tmp_path, llm=model) as center:
            await center.register(AgentNode(agent_id="books", skills=SKILLS, handler=lambda *_: {"total": 12345.6}))
            return (await center.run(plan)).final_answer

    return run


async def test_it_describes_only_what_this_user_can_really_do(ask):
    assert await ask(TALK) == "Here is what I can do:\n- Report the sales"
    with ScriptedModel(chat="I report sales.") as model:
        assert await ask(TALK, model) == "I report sales."
    assert "Report the sales" in model.prompts[0].messages[0].content
    assert "salaries" not in model.prompts[0].messages[0].content


async def test_a_number_that_is_in_no_result_is_flagged(ask):
    answer = await ask(SUM_UP, ScriptedModel(summary="Sales were 12,346, up 17%."))
    assert answer.endswith("in none of the results: 17%.)")


async def test_with_the_model_down_the_results_are_given_as_they_came(ask):
    answer = await ask(SUM_UP, ScriptedModel(summary=[ModelError("it is down")]))
    assert "total: 12345.6" in answer
    assert "it is down" in answer


@pytest.mark.parametrize(
    ("summary", "flagged"),
    [
        ("1. 合计约1.2万元\n2. 占比15%，共3项", []),
        ("Total 12,345.60 in 2026-03, or 12k", []),
        ("合计１２３４６元", []),
        ("合计1.3万元，共4项", ["1.3万", "4"]),
        ("12345.7, or 16%", ["12345.7", "16%"]),
    ],
)
def test_a_number_may_be_rounded_scaled_or_a_count(summary, flagged):
    assert unsupported(summary, {"total": 12345.6, "share": 0.15, "rows": ["a", "b", "2026-03-09"]}) == flagged
