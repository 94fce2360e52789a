import asyncio
import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from agent_reach import User
from tests.node.wire import until


def skill(**keys):
    return {"skills": [{"name": "look", "description": "Look", **keys}]}


def pattern(source):
    return skill(input_schema={"code": {"type": "string", "pattern": source}})


async def test_a_node_needs_the_role_and_may_take_no_id_but_its_own(depot, orders):
    await depot.center.register(orders.node)
    for token, status in (("wrong", 401), (await depot.running.token("depot", "user"), 403)):
        with pytest.raises(InvalidStatus) as refusal:
            await depot.dial(token)
        assert refusal.value.response.status_code == status
    for holder, role, claimed in (("other", "node", "depot"), ("root", "admin", "depot"), ("orders", "node", "orders")):
        wire = await depot.greet(await depot.running.token(holder, role), agent_id=claimed)
        assert (await wire.expect("error"))["code"] == "forbidden"
    wire = await depot.join()
    await wire.send("manifest", manifest=depot.manifest(agent_id="other"))
    assert (await wire.expect("error"))["code"] == "forbidden"
    assert [agent.agent_id for agent in depot.center.agents] == ["orders", "depot"]
    assert depot.center.agents[0] is orders.node


async def test_an_unknown_version_is_refused_clearly_and_the_next_node_is_served(depot):
    wire = await depot.dial()
    await wire.send("greeting", protocol_version=2, anything={})
    error = await wire.expect("error")
    assert error["code"] == "unsupported_version"
    assert "version 1 of the protocol, not 2" in error["message"]
    await depot.join()


async def test_a_manifest_that_would_cost_or_reveal_too_much_is_refused_with_the_reason(depot):
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}
    cases = [
        (skill(answer="{{ 9 ** 9 ** 9 }}"), "Pow"),
        (skill(answer="{{ 'a' * 9999999999 }}"), "multiplies"),
        (skill(answer={"zh": "{{ x | center(9999999999) }}"}), "center"),
        (skill(answer="{{ 1 | round(999999999, 'ceil') }}"), "round"),
        (skill(answer="{{ x | join('aa') | join('aa') }}"), "joins"),
        (skill(answer="{% for a in x %}{% for b in a %}{% endfor %}{% endfor %}"), "within a loop"),
        (skill(answer="{% for a in x %}{{ output }}{% endfor %}"), "reads output"),
        (skill(answer="{{ x.ljust(9999999999) }}"), "Call"),
        (skill(answer="{{" + "(" * 900 + "1" + ")" * 900 + "}}"), "does not compile"),
        (skill(approvers=[{"roles": "boss", "when": "9 ** 9 ** 9 > 1"}]), "Pow"),
        (pattern("((a{999}){999}){999}"), "repeats"),
        (skill(input_schema={"type": "object", "additionalProperties": {"anyOf": 5}}), "malformed"),
        (pattern("("), "invalid schema"),
        (skill(input_schema={"type": "object", "$ref": "#"}), "$ref"),
        (skill(input_schema={"type": "object", "$ref": "#/$defs/d0", "$defs": doubling}), "parts"),
        (skill(effect="write", compensate="refund"), "not the agent's own"),
        (skill(precondition="salaries"), "not the agent's own"),
        (skill(approval_ttl_s=1e30), "a year"),
        (skill(efect="read"), "did you mean 'effect'"),
        (skill(examples=["x" * 300_000]), "larger than 256,000"),
        ({"skills": skill()["skills"] * 2}, "listed 2 times"),
        ({"skills": 7}, "skills"),
        ({"history": "all"}, "server.nodes.trusted"),
    ]
    token = await depot.running.token("depot", "node")
    for changes, reason in cases:
        error = await (await depot.greet(token, **changes)).expect("error")
        assert (error["code"], reason in error["message"]) == ("bad_manifest", True), error
    assert depot.center.agents == []


async def test_a_plain_template_is_rendered_and_a_trusted_node_may_do_more(open_depot):
    depot = await open_depot({"trusted": ["friend"]})
    await depot.join(agent_id="friend", history="all", **skill(answer="{{ '{:.1f}'.format(2 ** 3) }}"))
    template = (
        "{% for r in rows %}{{ loop.index }}. {{ (r.price | float * r.n) | money }} {% endfor %}{{ tags | join('/') }}"
    )
    wire = await depot.join(**skill(answer=template, effect="read", cache_s=0))
    for rows, answer in ((1, "1. 1,500.00 a/b"), (0, "a/b")):
        running = depot.run("look")
        await wire.reply(
            await wire.expect("call"), output={"rows": [{"price": 500, "n": 3}] * rows, "tags": ["a", "b"]}
        )
        assert (await running).final_answer == answer


async def test_a_template_that_multiplies_its_output_is_cut_off(depot):
    wire = await depot.join(**skill(answer="{{ text }}" * 100, effect="read"))
    running = depot.run("look")
    await wire.reply(await wire.expect("call"), output={"text": "x" * 100_000})
    assert len((await running).final_answer) < 200_000


async def test_a_bad_frame_closes_its_own_connection_only(open_depot):
    depot = await open_depot({"frame_bytes": 10_000})
    bystander, token = await depot.join(agent_id="bystander"), await depot.running.token("depot", "node")
    beat = json.dumps({"type": "heartbeat", "version": "1"})
    cases = [
        (["{"], "bad_frame"),
        (["[]"], "bad_frame"),
        ([b"{}"], "bad_frame"),
        (['{"type": "dance"}'], "bad_frame"),
        (['{"type": ["reply"]}'], "bad_frame"),
        (['{"type": "heartbeat", "version": "\\ud800"}'], "bad_frame"),
        (["[" * 5000], "bad_frame"),
        (['{"a":' * 40 + "1" + "}" * 40], "over_limit"),
        ([beat] * 100, "over_limit"),
    ]
    for texts, code in cases:
        wire = await depot.join(token)
        for text in texts:
            await wire.socket.send(text)
        assert (await wire.expect("error"))["code"] == code, texts[0][:40]
    wire = await depot.join(token)
    await wire.send("heartbeat", version="1" * 10_000)
    with pytest.raises(ConnectionClosed) as closed:
        await wire.expect("error")
    assert closed.value.rcvd.code == 1009
    await bystander.socket.send(beat)
    await bystander.expect("alive")


async def test_a_new_version_in_a_heartbeat_refreshes_routing(depot):
    wire = await depot.join()
    await wire.send("heartbeat", version="2")
    await wire.expect("describe")
    weather = skill(name="weather", description="The weather forecast", examples=["Will it rain tomorrow?"])
    await wire.send("manifest", manifest=depot.manifest(version="2", **weather))
    await wire.send("heartbeat", version="2")
    await wire.expect("alive")
    assert (await depot.center.match("Will it rain tomorrow?")).skill == "weather"
    assert depot.replicas == {"depot": 1}


async def test_silence_removes_the_node_and_then_its_agent(open_depot):
    depot = await open_depot({"heartbeat_s": 0.05, "forget_s": 0.05})
    assert (await (await depot.join()).expect("error"))["code"] == "silent"
    await until(lambda: not depot.center.agents)
    assert depot.replicas == {}


async def test_a_node_whose_token_is_revoked_gets_no_further_call(open_depot):
    depot = await open_depot({"reconnect_s": 0})
    access = depot.running.server.door.access
    secret, token = await access.tokens.issue(User(id="depot", roles=["node"]))
    wire, principal = await depot.join(secret), await access.principal(secret)
    await access.tokens.revoke(token.token_id)
    while await access.holds(principal):
        await asyncio.sleep(0.05)
    assert (await depot.run("look")).status == "failed"
    assert (await wire.expect("error"))["code"] == "forbidden"
    await until(lambda: not depot.center.agents)


async def test_an_idle_node_whose_token_is_revoked_is_dropped(open_depot):
    depot = await open_depot({"heartbeat_s": 1})
    wire = await depot.join()
    await depot.running.server.door.access.tokens.revoke_all("depot")

    async def beat():
        while True:
            await wire.send("heartbeat", version="1")
            await asyncio.sleep(0.1)

    beating = asyncio.create_task(beat())
    assert (await wire.expect("error"))["code"] == "forbidden"
    beating.cancel()


async def test_the_agents_list_counts_replicas_and_an_unchanged_return_costs_no_refit(depot, monkeypatch):
    from agent_reach.learning import lessons

    fits, fit = [], lessons.fit
    monkeypatch.setattr(lessons, "fit", lambda *given: fits.append(given) or fit(*given))
    admin = await depot.running.client("root", "admin")

    async def listed():
        await depot.center.match("Look a crate up")
        [agent] = (await admin.get("/v1/agents")).json()["items"]
        return agent["replicas"], agent["healthy"], len(fits)

    wires = [await depot.join(), await depot.join()]
    assert await listed() == (2, True, 1)
    for wire in wires:
        wire.cut()
    await until(lambda: depot.replicas == {"depot": 0})
    assert await listed() == (0, False, 1)
    await depot.join()
    assert await listed() == (1, True, 1)
