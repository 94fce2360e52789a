import shutil

import pytest

from agent_reach import ReachCenter, User
from agent_reach.cli.setup import EXAMPLE
from agent_reach.errors import ConfigError, ModelError
from agent_reach.testing import ScriptedModel
from tests.knowledge.samples import pdf, write

FILES = {
    "agents/docs.yaml": "{agent_id: docs, builtin: vec_kg, seed: documents}",
    "agents/clerk.yaml": "{agent_id: clerk, tools: [find]}",
    "config/tools/find.yaml": "{tool_id: find, tool_type: search, k: 1, seed: documents}",
    "documents/handbook.pdf": pdf("The office opens at 9.", "Annual leave is 15 days."),
    "documents/食堂.md": "食堂的午餐每份 12 元。",
}
LEAVE = "How many days of annual leave are there?"


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, FILES)


async def ask(center, question, user=None):
    return await center.run({"goal": question, "steps": [{"step_id": 1, "skill": "docs"}]}, user=user)


async def find(center, query, user=None):
    plan = {"steps": [{"step_id": 1, "skill": "find", "params": {"query": query}}]}
    [output] = (await center.run(plan, user=user)).outputs.values()
    return output["passages"][0]


async def test_with_no_model_it_quotes_what_is_relevant_or_does_not_know(folder):
    async with ReachCenter.from_project(folder) as center:
        assert (await ask(center, LEAVE)).final_answer == (
            "The documents say:\n\n> Annual leave is 15 days.\nSource: handbook.pdf, page 2"
        )
        assert (await ask(center, "午餐多少钱？")).final_answer.endswith("> 食堂的午餐每份 12 元。\n来源：食堂.md")
        assert "I don't know" in (await ask(center, "Who won the football match?")).final_answer
        assert len(await center.knowledge.sources()) == 2


async def test_the_model_answers_in_three_sentences_and_our_code_cites(folder):
    reply = {"answer": "It is 15 days (fake.pdf, page 9). Two. Three. Four.", "passages": [2, 7]}
    with ScriptedModel(vec_kg=[reply | {"passages": [1, 7]}, reply]) as model:
        async with ReachCenter.from_project(folder, llm=model) as center:
            result, miscited = await ask(center, LEAVE), await ask(center, LEAVE)
    assert result.final_answer == "It is 15 days. Two. Three.\nSource: handbook.pdf, page 2"
    assert result.model_calls == 1
    assert model.prompts[0].messages[-1].content.count("Passage ") == 2
    assert "handbook.pdf, page 2" in miscited.final_answer


async def test_an_answer_that_is_missing_or_unfounded_is_not_shown(folder):
    turns = [{"answer": "", "passages": []}, {"answer": "It is 25 days.", "passages": [1]}, ModelError("wrong key")]
    async with ReachCenter.from_project(folder, llm=ScriptedModel(vec_kg=turns)) as center:
        unknown, invented, down = [(await ask(center, LEAVE)).final_answer for _ in turns]
    assert "I don't know" in unknown
    assert "could not check" in invented
    assert "25" not in invented
    assert "model is unavailable" in down
    assert all("> Annual leave is 15 days." in answer for answer in (invented, down))


async def test_the_agent_and_the_tool_read_only_what_the_users_roles_allow(folder):
    async with ReachCenter.from_project(folder) as center:
        secret = [{"id": "bonus", "text": "The director's bonus is 80000."}]
        await center.knowledge.add_texts(secret, collection="hr", roles=["hr"])
        for user, allowed in ((User(id="wu", roles=["hr"]), True), (User(id="li"), False), (None, False)):
            assert ("80000" in (await ask(center, "What is the director's bonus?", user)).final_answer) == allowed
            assert ((await find(center, "director's bonus", user))["source"] == "bonus") == allowed


async def test_a_folder_is_seeded_once(folder):
    async with ReachCenter.from_project(folder) as center:
        assert (await find(center, "annual leave"))["page"] == 2
        await center.knowledge.remove("documents/handbook.pdf")
    async with ReachCenter.from_project(folder) as center:
        assert (await find(center, "annual leave"))["source"] == "食堂.md"


def test_a_missing_seed_folder_is_a_fault_of_the_file(folder):
    shutil.rmtree(folder / "documents")
    with pytest.raises(ConfigError, match=r"docs\.yaml: seed: the folder .* does not exist"):
        ReachCenter.from_project(folder)


async def test_one_search_of_the_example_gives_all_of_a_contracts_or_a_policys_terms(center):
    await center.knowledge.ingest(EXAMPLE / "documents")
    for query, figures in {
        "橙石科技采购合同": ("70%", "0.01%", "6 个月"),
        "采购政策": ("30%", "0.05%", "12 个月"),
        "compensation for a late delivery": ("3 days", "50 yuan"),
        "远帆电子的长期环境目标是什么？": ("2040",),
    }.items():
        [hit] = await center.knowledge.search(query, 1)
        assert all(figure in hit.text for figure in figures), query
