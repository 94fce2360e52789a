from prometheus_client.parser import text_string_to_metric_families

from agent_reach import AgentNode, ReachCenter, Reply, Skill
from agent_reach.testing import ScriptedModel


def plan(*skills, **params):
    return {"goal": "Go", "steps": [{"step_id": n, "skill": s, "params": params} for n, s in enumerate(skills, 1)]}


async def scraped(running):
    page = await (await running.client("prometheus", "metrics")).get("/metrics")
    families = text_string_to_metric_families(page.text)
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


async def test_the_figures_follow_the_runs_and_only_their_role_may_read_them(start_server, project):
    llm = {"model": ScriptedModel("It is fine."), "price": {"input": 2e6, "output": 2e6}}
    running = await start_server(ReachCenter.from_project(project, llm=llm, policy={"breaker_failures": 1}))
    center, skills = running.center, [Skill(name="audit", description="Audit", effect="read")]
    await center.register(AgentNode(agent_id="auditor", skills=skills, handler=lambda *_: Reply.failed("down")))
    running.server.door.replicas["stock"] = 2
    await center.run(plan("order", order_id="T1"))
    await center.run(plan("audit"))
    asked = await center.run(plan("ask_desk"))
    await center.run(plan("refund", order_id="T1"))
    await center.reject((await center.run(plan("refund", order_id="T2"))).run_id)

    expected = {
        ("reach_runs_total", "done"): 2,
        ("reach_runs_total", "failed"): 1,
        ("reach_runs_total", "needs_approval"): 2,
        ("reach_runs_total", "rejected"): 1,
        ("reach_run_seconds_count",): 5,
        ("reach_steps_total", "desk", "order", "ok"): 1,
        ("reach_step_seconds_count", "desk", "order"): 1,
        ("reach_model_calls_total", "scripted", "ok"): 1,
        ("reach_model_cost_total", "scripted"): 2 * asked.tokens,
        ("reach_decisions_total", "rejected"): 1,
        ("reach_inbox_items", "approval"): 1,
        ("reach_breakers_open", "auditor"): 1,
        ("reach_breakers_open", "desk"): 0,
        ("reach_nodes", "stock"): 2,
        ("reach_load",): 0,
    }
    found = await scraped(running)
    assert {key: found.get(key) for key in expected} == expected
    assert sum(value for key, value in found.items() if key[0] == "reach_model_tokens_total") == asked.tokens > 0
    callers = [await running.client(*who) for who in ((None,), ("ann", "approver"), ("n", "node"), ("root", "admin"))]
    assert [(await caller.get("/metrics")).status_code for caller in callers] == [401, 403, 403, 200]


async def test_past_500_skills_the_rest_share_one_series(start_server):
    async def handle(context, payload):
        return {}

    running, names = await start_server(ReachCenter()), [f"skill_{number}" for number in range(510)]
    skills = [Skill(name=name, description=name, effect="read") for name in names]
    await running.center.register(AgentNode(agent_id="many", skills=skills, handler=handle))
    for start in range(0, len(names), 10):
        await running.center.run(plan(*names[start : start + 10]))
    steps = {key: value for key, value in (await scraped(running)).items() if key[0] == "reach_steps_total"}
    assert (len(steps), steps["reach_steps_total", "other", "other", "ok"]) == (501, 10)
