import asyncio
import subprocess
import sys

import pytest

from agent_reach import AgentNode, ConfigError, ReachCenter, ReachError, RequestError, Skill, User, register_agent

ORDERS = {
    "description": "查询订单状态、物流信息、支付信息",
    "input_schema": {"order_id": "string", "user_id": "string"},
}


def echo(context, payload):
    return {"payload": payload, "skill": context["skill"], "context_id": context["context_id"]}


async def test_a_described_skill_is_routed_and_given_its_argument(center):
    await register_agent(AgentNode(agent_id="a", handler=echo, skills=[Skill(name="order_query", **ORDERS)]))
    text = "帮我查一下订单T10086现在到哪了"
    result = await center.route(user_input=text, context_id="c1")
    assert result.status == "done"
    assert result.outputs == {
        1: {"payload": {"user_input": text, "order_id": "T10086"}, "skill": "order_query", "context_id": "c1"}
    }
    assert "T10086" in result.final_answer
    assert await center.result(result.run_id) == result


async def test_match_abstains_and_still_lists_candidates(center, offer):
    await offer("order_query", echo, **ORDERS)
    assert (await center.match("Where is order T10086?")).skill == "order_query"
    match = await center.match("今天天气怎么样")
    assert match.skill is None
    assert [name for name, _ in match.candidates] == ["order_query"]


async def test_plan_runs_nothing_and_gives_its_best_guess(center, offer):
    calls = []
    await offer("order_query", lambda *call: calls.append(call), **ORDERS)
    plan = await center.plan("今天天气怎么样")
    assert ([step.skill for step in plan.steps], plan.certain, calls) == (["order_query"], False, [])


async def test_registering_again_changes_routing_at_once(center, offer):
    await offer("helper", echo, description="查询订单的物流状态")
    assert (await center.route("明天上海会下雨吗")).status == "no_route"
    await offer("helper", echo, description="查询城市的天气预报，会不会下雨")
    assert (await center.route("明天上海会下雨吗")).status == "done"


async def test_what_a_skill_is_not_for_is_not_routed_to_it(center, offer):
    await offer("order_query", echo, description="查询订单状态", not_for=["删除订单"])
    assert (await center.match("删除这个订单")).skill is None
    assert (await center.match("查询这个订单的状态")).skill == "order_query"


async def test_agents_registered_before_start_are_served(offer):
    center = ReachCenter()
    await offer("order_query", echo, on=center, **ORDERS)
    with pytest.raises(ReachError, match="not started"):
        await center.route("查订单T1")
    async with center:
        assert (await center.route("查询订单T10086的状态")).status == "done"


@pytest.mark.parametrize("skills", [[], [Skill(name="talk", description="Hands over to a person")]])
async def test_the_fallback_agent_takes_what_nothing_else_fits(offer, skills):
    async with ReachCenter(fallback_agent_id="desk") as center:
        await offer("order_query", echo, on=center, **ORDERS)
        assert (await center.route("今天天气怎么样")).status == "no_route"
        await center.register(
            AgentNode(agent_id="desk", skills=skills, handler=lambda _, p: {"answer": p["user_input"]})
        )
        result = await center.route("今天天气怎么样")
        assert (result.status, result.final_answer) == ("done", "今天天气怎么样")


async def test_two_equal_skills_are_a_question(center, offer):
    for name in ("east", "west"):
        await center.register(AgentNode(agent_id=name, handler=echo, skills=[Skill(name="order_query", **ORDERS)]))
    result = await center.route("查询订单T10086的状态")
    assert result.status == "ambiguous"
    assert len(result.candidates) == 2
    assert "east" in result.final_answer
    assert "west" in result.final_answer


async def test_a_center_with_no_skills_says_so(center):
    result = await center.route("hello")
    assert result.status == "no_route"
    assert "no skill is registered" in result.final_answer


@pytest.mark.parametrize(
    ("text", "words"), [("", "empty"), (" \n", "empty"), ("a" * 4001, "4,000"), ("查" * 4001, "上限")]
)
async def test_an_empty_or_long_request_is_refused(center, text, words):
    result = await center.route(text)
    assert result.status == "failed"
    assert words in result.final_answer
    with pytest.raises(RequestError, match=words):
        await center.plan(text)


async def test_text_that_is_not_valid_unicode_is_an_ordinary_request(center, offer):
    await offer("order_query", echo, **ORDERS)
    assert (await center.route("\udcb6\udca9 \x00")).status == "no_route"


async def test_the_handler_learns_the_user(center, offer):
    await offer("who", lambda context, _: {"id": context["user"].id, "roles": context["user"].roles})
    result = await center.run({"steps": [{"step_id": 1, "skill": "who"}]}, user=User(id="u1", roles=["clerk"]))
    assert result.outputs[1] == {"id": "u1", "roles": ["clerk"]}


async def test_concurrent_requests_keep_their_own_values(center, offer):
    await offer("order_query", echo, **ORDERS)
    results = await asyncio.gather(*(center.route(f"查询订单T{20000 + n}的状态") for n in range(30)))
    assert [result.outputs[1]["payload"]["order_id"] for result in results] == [f"T{20000 + n}" for n in range(30)]


async def test_the_trace_shows_scores_arguments_origins_and_outputs(center, offer):
    await offer("order_query", lambda *_: {"owner": "alice@example.com"}, **ORDERS)
    result = await center.route("查询订单T10086的状态")
    events = {event.kind: event for event in await center.events(result.run_id)}
    assert list(events) == ["request", "route", "plan", "step_started", "step", "result"]
    assert events["route"].data["candidates"][0]["probability"] > 0.5
    step = events["step"].data
    assert step["arguments"] == {"order_id": "T10086"}
    assert step["origins"] == {"order_id": {"kind": "request", "detail": "T10086"}}
    assert (step["status"], step["output"]) == ("ok", {"owner": "[email]"})
    assert {event.trace_id for event in events.values()} == {result.trace_id}
    assert result.outputs[1] == {"owner": "alice@example.com"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"approval": "sometimes"}, "risky"),
        ({"timezone": "Mars/Base"}, "unknown time zone"),
        ({"limits": {"sql_row": 1}}, "sql_rows"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(ConfigError, match=words):
        ReachCenter(**options)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, agent_reach; print({'numpy', 'sqlalchemy', 'onnxruntime', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
