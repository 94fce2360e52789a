"""With real LangGraph graphs and LangChain runnables."""

from typing import TypedDict

import pytest
from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AIMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt

from agent_reach import ConfigError, ReachCenter
from agent_reach.adapters import from_runnable

TRIPS = {"description": "Suggest a trip", "examples": ["Suggest a trip", "Suggest a weekend trip"]}


class BlockingSaver(InMemorySaver):
    async def aget_tuple(self, config):
        raise NotImplementedError


def travel_agent(checkpointer):
    @tool
    def find_trip(wish: str) -> str:
        """Find a trip."""
        return f"{interrupt('Which city?')} for: {wish}"

    def model(state):
        last, turns = state["messages"][-1], sum(one.type == "human" for one in state["messages"])
        if last.type == "tool":
            return {"messages": [AIMessage(f"Turn {turns}. {last.content}")]}
        call = {"name": "find_trip", "args": {"wish": last.content}, "id": f"call{turns}"}
        return {"messages": [AIMessage("", tool_calls=[call])]}

    graph = StateGraph(MessagesState).add_node(model).add_node("tools", ToolNode([find_trip]))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer=checkpointer)


@pytest.mark.parametrize("saver", [InMemorySaver, BlockingSaver])
async def test_a_graphs_interrupt_is_a_question_and_its_thread_is_one_users_context(center, saver):
    await center.register(from_runnable(travel_agent(saver()), "trips", **TRIPS))

    async def say(text, user="ann"):
        return (await center.route(text, "c", user)).final_answer

    assert await say("Suggest a trip") == await say("Suggest a weekend trip", "bob") == "Which city?"
    assert await say("Lisbon") == "Turn 1. Lisbon for: Suggest a trip"
    assert await say("Oslo", "bob") == "Turn 1. Oslo for: Suggest a weekend trip"

    await say("Suggest a trip")
    await say("never mind")
    assert await say("Suggest a weekend trip") == "Which city?"
    assert await say("Rome") == "Turn 3. Rome for: Suggest a weekend trip"


async def test_the_input_follows_what_the_runnable_takes(center):
    class Sum(TypedDict):
        a: int
        b: int
        total: int

    adder = StateGraph(Sum).add_node("add", lambda state: {"total": state["a"] + state["b"]}).add_edge(START, "add")
    chain = ChatPromptTemplate.from_template("About {topic}") | (lambda prompt: AIMessage(prompt.to_string()))
    cases = [
        (chain, {}, {"answer": "Human: About tides"}),
        (FakeListChatModel(responses=["Hello"]), {}, {"answer": "Hello"}),
        (RunnableLambda(str.upper), {}, {"answer": "TIDES"}),
        (adder.compile(), {"a": 1, "b": 2}, {"a": 1, "b": 2, "total": 3}),
    ]
    for runnable, params, output in cases:
        schema = dict.fromkeys(params, "integer") or None
        await center.register(node := from_runnable(runnable, "it", "Tell", input_schema=schema))
        result = await center.run({"goal": "tides", "steps": [{"step_id": 1, "skill": "it", "params": params}]})
        assert (result.outputs, node.skills[0].effect) == ({1: output}, None)
    with pytest.raises(ConfigError, match="compile"):
        from_runnable(adder, "it", "Tell")


async def test_a_graph_that_breaks_off_is_not_run_again_and_a_write_is_left_in_doubt(center):
    calls = []

    def busy(text):
        calls.append(text)
        raise type("RateLimitError", (Exception,), {"status_code": 429})()

    plan = {"goal": "go", "steps": [{"step_id": 1, "skill": "it"}]}
    await center.register(from_runnable(RunnableLambda(busy), "it", "Tell"))
    assert (await center.run(plan)).status == "failed"
    await center.register(from_runnable(RunnableLambda(busy), "it", "Tell", effect="write"))
    assert (await center.approve((await center.run(plan)).run_id)).status == "unknown_outcome"
    assert len(calls) == 2
    await center.register(from_runnable(travel_agent(None), "it", "Tell"))
    assert "checkpointer" in (await center.run(plan)).final_answer


async def test_an_agent_file_names_a_runnable(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "chains.py").write_text("from langchain_core.runnables import RunnableLambda as R\nloud = R(str.upper)")
    (file := tmp_path / "agents/shout.yaml").write_text("agent_id: shout\nrunnable: chains:R\n")
    with pytest.raises(ConfigError, match=r"(?s)description.*R is not a runnable"):
        ReachCenter.from_project(tmp_path)
    file.write_text("agent_id: shout\nrunnable: chains:loud\ndescription: Shout some words\n")
    async with ReachCenter.from_project(tmp_path) as center:
        assert (await center.route("Shout some words")).final_answer == "SHOUT SOME WORDS"
