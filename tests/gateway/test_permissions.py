"""Roles, arguments that come from the user, an agent's own tools, and signing in again."""

import pytest

from agent_reach import PlanError, ReachCenter, Reply, User

MY_ORDERS = """
tool_id: my_spending
tool_type: sql
description: Show how much I have spent
examples: [How much have I spent so far?, What is my total spending?]
database: shop
sql: SELECT sum(amount) AS spent FROM orders WHERE customer_id = :customer_id
returns: one
input_schema: {customer_id: {type: string, pattern: '^C\\d{3}$'}}
from_user: {customer_id: customer}
"""


def once(skill, **params):
    return {"steps": [{"step_id": 1, "skill": skill, "params": params}]}


@pytest.mark.parametrize("user", [None, "ada", User(id="ada", roles=["clerk"])])
async def test_a_skill_that_needs_a_role_is_declined_before_anyone_is_asked(center, offer, user):
    async def outer(context, _):
        return await context["reach"].call("salaries")

    await offer("pay", lambda *_: {}, effect="write", roles=["hr", "cfo"])
    await offer("salaries", lambda *_: {"n": 1}, effect="read", roles="hr")
    await offer("outer", outer)
    await offer("broken", lambda *_: {}["key"], agent={"fallback_agent_id": "salaries_agent"})
    statuses = [(await center.run(once(skill), user=user)).status for skill in ("pay", "outer", "broken")]
    assert statuses == ["declined", "declined", "failed"]
    assert (await center.run(once("outer"), user=User(id="bob", roles=["hr"]))).outputs[1] == {"n": 1}


async def test_a_bound_argument_comes_from_the_user_and_from_nowhere_else(shop_folder, sql, offer):
    async def sly(context, _):
        return await context["reach"].call("mine", {"owner": 2})

    (shop_folder / "config/tools/mine.yaml").write_text(MY_ORDERS)
    (shop_folder / "agents/me.yaml").write_text("agent_id: me\ntools: [my_spending]")
    ada = User(id="1", attributes={"customer": "C001"})
    async with ReachCenter.from_project(shop_folder) as center:
        [(spent,)] = sql("SELECT sum(amount) FROM orders WHERE customer_id = 'C001'")
        assert (await center.route("How much have I spent?", user=ada)).outputs[1] == {"spent": spent}
        assert (await center.route("How much have I spent as C002?", user=ada)).outputs == {}
        assert [(await center.run(once("my_spending"), user=u)).status for u in (None, "bob")] == ["declined"] * 2
        with pytest.raises(PlanError, match="comes from the user"):
            await center.run(once("my_spending", customer_id="C002"), user=ada)
        await offer("mine", lambda _, p: p, input_schema={"owner": "integer"}, from_user={"owner": "id"}, on=center)
        await offer("sly", sly, on=center)
        assert (await center.run(once("sly"), user=ada)).outputs[1]["owner"] == 1


async def test_an_agent_can_call_its_own_tools_and_no_others(shop_folder):
    code = "async def run(c, p): return await c['reach'].call(p['tool'], p['args'])"
    (shop_folder / "relay.py").write_text(code)
    agent = "agent_id: relay\ntools: [order_status]\nhandler: relay:run\nskills: [{name: relay, description: Relay}]"
    (shop_folder / "agents/relay.yaml").write_text(agent)
    async with ReachCenter.from_project(shop_folder) as center:
        assert (await center.run(once("relay", tool="order_status", args={"order_id": "T10086"}))).status == "done"
        refused = await center.run(once("relay", tool="customer_lookup", args={"customer_name": "张三"}))
        assert (refused.status, "is a tool of customer" in refused.final_answer) == ("failed", True)
        with pytest.raises(PlanError, match="not in that agent"):
            await center.run({"steps": [{"step_id": 1, "skill": "top_competitor", "agent_id": "relay"}]})
        assert (await center.route("订单T10086到哪了")).status == "done"  # two agents list this tool


@pytest.mark.parametrize("needs_token", ["look", "pay"])
async def test_a_run_that_resumes_with_no_token_waits_for_a_sign_in(tmp_path, offer, needs_token):
    paid = []

    def handler(context, payload):
        token = context["user"].token
        if context["skill"] == needs_token and token is None:
            return Reply.sign_in()
        paid.extend([payload["n"]] if context["skill"] == "pay" else [])
        return {"n": 5}

    async def opened():
        center = ReachCenter(data_dir=tmp_path)
        await offer("look", handler, effect="read", on=center)
        await offer("pay", handler, effect="write", unique_by=["n"], on=center)
        return center

    steps = [*once("look")["steps"], {"step_id": 2, "skill": "pay", "params": {"n": "{{step_1.n}}"}}]
    async with await opened() as center:
        run_id = (await center.run({"steps": steps}, user=User(id="ada", token="first-token"))).run_id
    async with await opened() as center:
        result = await center.approve(run_id, by=User(id="boss", token="boss-token"))
        assert (result.status, "sign in again" in result.final_answer, paid) == ("needs_input", True, [])
        assert [item.kind for item in await center.inbox()] == ["sign_in"]
        assert ((await center.resume(run_id, by=User(id="ada", token="new-token"))).status, paid) == ("done", [5])
        assert not any(b"-token" in path.read_bytes() for path in tmp_path.glob("*.db*"))


async def test_a_plan_that_its_user_may_not_finish_is_not_begun(center, offer):
    await offer("create", lambda *_: pytest.fail("sent"), effect="write")
    await offer("ship", lambda *_: {}, effect="write", roles="admin")
    steps = [*once("create")["steps"], {"step_id": 2, "skill": "ship", "params": {"id": "{{step_1.id}}"}}]
    assert (await center.run({"steps": steps}, user="bob")).status == "declined"


async def test_a_read_of_ones_own_data_does_not_fall_back_on_everyones(center, offer):
    await offer("mine", lambda *_: {}["key"], from_user={"owner": "id"}, agent={"fallback_agent_id": "all_agent"})
    await offer("all", lambda *_: {"rows": ["alice's"]})
    assert (await center.run(once("mine"), user="bob")).status == "failed"


async def test_a_new_request_gets_no_token_from_an_earlier_one(center, offer):
    await offer("who", lambda context, _: {"token": bool(context["user"].token)})
    users = User(id="ada", token="secret-token"), "ada"
    assert [(await center.run(once("who"), user=user)).outputs[1]["token"] for user in users] == [True, False]
