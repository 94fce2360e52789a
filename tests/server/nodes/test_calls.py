import asyncio
import json

from websockets.exceptions import ConnectionClosedOK

from agent_reach import AgentNode, Skill, User
from tests.node.wire import until


async def test_replicas_share_many_calls_and_answer_them_in_any_order(depot):
    wires = [await depot.join(), await depot.join()]
    runs = [depot.run("look", n=n) for n in range(20)]
    calls = [(wire, await wire.expect("call")) for wire in wires for _ in range(10)]
    for wire, call in reversed(calls):
        await wire.reply(call, output={"n": call["envelope"]["payload"]["n"]})
    assert [(await run).outputs[1] for run in runs] == [{"n": n} for n in range(20)]


async def test_a_call_has_the_user_but_never_their_token(depot):
    wire = await depot.join()
    running = depot.run("look", user=User(id="ann", attributes={"team": "north"}, token="her-own-secret"))
    call = await wire.expect("call")
    assert call["envelope"]["user"] == {"id": "ann", "roles": [], "attributes": {"team": "north"}}
    assert "her-own-secret" not in json.dumps(call)
    await wire.reply(call)
    assert (await running).trace_id == call["envelope"]["trace_id"]


async def test_a_node_cannot_answer_or_act_for_another_nodes_call(depot):
    wire, other = await depot.join(), await depot.join(agent_id="other")
    running = depot.run("look")
    call = await wire.expect("call")
    await other.reply(call, output={"by": "other"})
    await other.send("history", message_id=call["envelope"]["message_id"], request_id="r")
    assert (await other.expect("response"))["reply"]["status"] == "failed"
    await wire.reply(call, output={"by": "depot"}, fallback="other")
    result = await running
    assert (result.outputs[1], result.outcomes[0].fallback) == ({"by": "depot"}, None)


async def test_a_bad_reply_or_an_oversized_call_ends_only_that_call(open_depot):
    depot = await open_depot({"frame_bytes": 10_000})
    wire = await depot.join()
    deep = '{"a":' * 40 + "1" + "}" * 40
    for skill, output, status in (
        ("look", "7", "failed"),
        ("look", '{"n": 1e999}', "failed"),
        ("ship", deep, "unknown_outcome"),
    ):
        running = depot.run(skill)
        message_id = (await wire.expect("call"))["envelope"]["message_id"]
        await wire.socket.send(
            f'{{"type":"reply","message_id":"{message_id}","reply":{{"status":"ok","output":{output}}}}}'
        )
        assert (await running).status == status
    assert (await depot.run("ship", crate="x" * 10_000)).status == "failed"
    assert depot.replicas == {"depot": 1}


async def test_a_call_is_cancelled_at_its_deadline_and_its_retry_has_a_new_id(depot):
    wire = await depot.join(timeout_ms=300)
    running, ids = depot.run("look"), []
    for _ in range(2):
        ids.append((await wire.expect("call"))["envelope"]["message_id"])
        assert (await wire.expect("cancel"))["message_id"] == ids[-1]
    assert "timed out" in (await running).final_answer
    assert ids[0] != ids[1]


async def test_a_replica_takes_over_more_reads_than_would_open_the_breaker(depot):
    first = await depot.join()
    runs = [depot.run("look", n=n) for n in range(40)]
    sent = {(await first.expect("call"))["envelope"]["message_id"] for _ in runs}
    second = await depot.join()
    first.cut()
    for _ in runs:
        await second.reply(call := await second.expect("call"))
        sent.remove(call["envelope"]["message_id"])
    assert {(await run).status for run in runs} == {"done"}


async def test_a_call_that_kills_its_nodes_is_not_handed_to_every_replica(depot):
    wires = [await depot.join() for _ in range(4)]
    running = depot.run("look")
    for wire in wires[:3]:
        await wire.expect("call")
        wire.cut()
    assert (await running).status == "failed"
    assert depot.replicas == {"depot": 1}


async def test_only_an_idempotent_write_is_sent_again_and_under_the_same_key(depot):
    async def cut_off(skill):
        running = depot.run(skill)
        call = await wires[0].expect("call")
        wires.append(await depot.join())
        wires.pop(0).cut()
        return running, call["envelope"]

    wires = [await depot.join()]
    assert (await (await cut_off("ship"))[0]).status == "unknown_outcome"
    assert (await (await cut_off("ponder"))[0]).status == "failed"
    for status, ends in (("ok", "done"), ("declined", "unknown_outcome")):
        running, envelope = await cut_off("label")
        again = await wires[0].expect("call")
        assert again["envelope"] == envelope
        await wires[0].reply(again, status)
        assert (await running).status == ends


async def test_with_no_node_a_read_goes_to_the_fallback_and_a_write_is_in_no_doubt(open_depot):
    depot = await open_depot({"reconnect_s": 0})
    skills = [Skill(**depot.manifest()["skills"][0])]
    await depot.center.register(AgentNode(agent_id="spare", skills=skills, handler=lambda *_: {"by": "spare"}))
    wire = await depot.join(fallback_agent_id="spare")
    running = depot.run("look")
    await wire.expect("call")
    wire.cut()
    assert (await running).outputs[1] == {"by": "spare"}
    for _ in range(12):
        assert (await depot.run("look")).outputs[1] == {"by": "spare"}
    result = await depot.run("ship")
    assert (result.status, "no node of depot is connected" in result.final_answer) == ("failed", True)
    wire = await depot.join(fallback_agent_id="spare")
    running = depot.run("look")
    await wire.reply(await wire.expect("call"), output={"by": "depot"})
    assert (await running).outputs[1] == {"by": "depot"}


async def test_a_write_waits_for_a_reconnection_but_is_not_sent_to_a_changed_skill(open_depot):
    depot = await open_depot({"reconnect_s": 60})
    changed = [{"name": "ship", "description": "Ship a crate", "effect": "write", "input_schema": {"fleet": "string"}}]
    wire = await depot.join(timeout_ms=120_000)
    for changes, status in (({}, "done"), ({"skills": changed}, "failed")):
        wire.cut()
        await until(lambda: depot.replicas == {"depot": 0})
        running = depot.run("ship", crate="c1")
        await asyncio.sleep(0.3)
        wire = await depot.join(timeout_ms=120_000, **changes)
        if not changes:
            await wire.reply(await wire.expect("call"))
        assert (await running).status == status


async def test_a_run_approved_while_its_agent_is_away_or_removed_goes_on_when_it_returns(open_depot):
    depot = await open_depot({"reconnect_s": 0}, approval="risky")
    wire = await depot.join()
    for is_removed in (False, True):
        waiting = await depot.run("ship", crate="c1")
        assert waiting.status == "needs_approval"
        wire.cut()
        await until(lambda: depot.replicas == {"depot": 0})
        if is_removed:
            await depot.center.unregister("depot")
        assert [item.run_id for item in await depot.center.inbox()] == [waiting.run_id]
        approving = asyncio.create_task(depot.center.approve(waiting.run_id))
        assert not (await asyncio.wait([approving], timeout=0.5))[0]
        wire = await depot.join()
        await wire.reply(await wire.expect("call"))
        assert (await approving).status == "done"


async def test_a_run_in_flight_outlives_the_removal_of_a_later_steps_agent(open_depot):
    depot = await open_depot({"reconnect_s": 0, "forget_s": 0})
    first, second = await depot.join(agent_id="first"), await depot.join()
    steps = [
        {"step_id": 1, "skill": "look", "agent_id": "first"},
        {"step_id": 2, "skill": "look", "agent_id": "depot", "params": {"n": "{{step_1.n}}"}},
    ]
    for returns, status in ((True, "done"), (False, "partial")):
        running = asyncio.create_task(depot.center.run({"steps": steps}))
        call = await first.expect("call")
        second.cut()
        await until(lambda: len(depot.center.agents) == 1)
        second = await depot.join() if returns else None
        await first.reply(call, output={"n": 1})
        if second:
            await second.reply(await second.expect("call"))
        assert (await running).status == status


async def test_in_a_rolling_update_the_new_manifest_gets_the_calls_and_the_old_node_finishes_its_own(depot):
    old = await depot.join()
    before = depot.run("look")
    call = await old.expect("call")
    new = await depot.join(version="2")
    await depot.join()
    for _ in range(3):
        after = depot.run("look")
        await new.reply(await new.expect("call"))
        assert (await after).status == "done"
    await old.send("goodbye")
    await until(lambda: depot.replicas == {"depot": 2})
    await old.reply(call)
    assert (await before).status == "done"
    await old.socket.wait_closed()
    assert isinstance(old.socket.protocol.close_exc, ConnectionClosedOK)
    new.cut()
    await until(lambda: depot.center.agents[0].version == "1")
