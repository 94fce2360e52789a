import asyncio
import time
from collections import Counter, defaultdict

import pytest

from agent_reach import AgentNode, Skill
from agent_reach.contracts.token import digest_of
from agent_reach.node.broker import BrokerNode
from agent_reach.wire.codec import node_frame
from agent_reach.wire.v1.broker_pb2 import Note, Signed
from tests.node.wire import until


def replies(messages):
    """Those that went to a caller."""
    notes = (Note.FromString(Signed.FromString(m.body).note) for m in messages if m.routing_key.startswith("server."))
    return [node_frame(note.frame).reply for note in notes if note.HasField("frame")]


async def inbox(client, count):
    async with asyncio.timeout(60):
        while len(items := (await client.get("/v1/inbox")).json()["items"]) < count:
            await asyncio.sleep(0.05)
    return items


async def test_with_every_message_repeated_two_replicas_work_each_call_once_and_no_token_is_shown(yard, offer):
    worked, nested = Counter(), []

    async def handle(context, payload):
        worked[context["skill"], payload["crate"]] += 1
        await context["reach"].call("count", {})
        return {"crate": payload["crate"]}

    await yard.serve()
    await offer("count", lambda *_: nested.append(1) or {}, on=yard.center, effect="read", cache_s=0)
    seen = [await yard.tap(exchange, repeats=2) for exchange in ("calls", "to-servers")]
    await yard.join(handle)
    await yard.join(handle)
    asked = [(skill, f"c{n}") for skill in ("look", "ship", "label", "weigh") for n in range(4)]
    results = await asyncio.gather(*(yard.run(skill, crate=crate) for skill, crate in asked))
    assert [result.outputs[1]["crate"] for result in results] == [crate for _, crate in asked]
    assert worked == Counter(asked)
    assert len(nested) == len(seen[0]) == len(asked)
    for message in (*seen[0], *seen[1]):
        assert not any(secret.encode() in message.body for secret in (yard.token, digest_of(yard.token)))


async def test_a_handler_that_blocks_past_the_heartbeat_stays_connected_and_a_repeat_gets_the_stored_reply(yard):
    worked = []

    async def handle(context, payload):
        worked.append("first")
        time.sleep(4)
        return {"receipt": 7}

    await yard.serve({"heartbeat_s": 1})
    calls, sent = await yard.tap("calls"), await yard.tap("to-servers")
    node = yard.node(handle, options="?heartbeat=1")
    serving = asyncio.create_task(asyncio.to_thread(asyncio.run, node.run()))
    try:
        await until(lambda: yard.replicas)
        assert (await yard.run("ship")).outputs[1] == {"receipt": 7}
        assert len({message.reply_to for message in sent}) == 1, "it connected again"
    finally:
        node.stop()
        await serving
    await until(lambda: not yard.replicas)
    await yard.join(lambda *_: worked.append("second"))
    await yard.repeat(calls[0])
    await until(lambda: len(replies(sent)) == 2)
    assert [reply.output for reply in replies(sent)] == [{"receipt": 7}] * 2
    assert worked == ["first"]


async def test_a_key_keeps_to_one_replica_and_a_dead_ones_waiting_calls_go_to_the_living(yard):
    served, stalled = defaultdict(set), set()

    def replica(name):
        async def handle(context, payload):
            served[payload["crate"]].add(name)
            if name in stalled:
                await asyncio.Future()
            return {"by": name}

        return handle

    await yard.serve()
    tasks = [await yard.join(replica(name), prefetch=1) for name in range(3)]
    crates, calls = [f"c{n}" for n in range(24)], await yard.tap("calls")
    await asyncio.gather(*(yard.run("weigh", crate=crate) for crate in crates * 2))
    assert all(len(served[crate]) == 1 for crate in crates)
    assert set.union(*served.values()) == {0, 1, 2}

    stalled.add(0)
    runs = [yard.run("weigh", crate=crate) for crate in crates]
    await until(lambda: len(calls) == len(crates) * 3)
    tasks[0].cancel()
    assert {(await run).outputs[1]["by"] for run in runs} == {1, 2}


def test_a_key_must_be_an_argument():
    with pytest.raises(ValueError, match="'create' is not an argument"):
        Skill(name="weigh", description="Weigh", input_schema={"crate": "string"}, shard_by="create")


async def test_past_the_prefetch_calls_wait_and_one_that_expires_or_is_given_up_never_starts(yard):
    started, release = [], asyncio.Event()

    async def handle(context, payload):
        started.append(payload["crate"])
        await release.wait()
        return {}

    running = await yard.serve()
    hurried = Skill(name="rush", description="Rush a crate", effect="write", durable=2.0)
    calls = await yard.tap("calls")
    await yard.join(handle, prefetch=2, more=[hurried])
    held = [yard.run("look", crate="held") for _ in range(2)]
    await until(lambda: len(started) == 2)
    late = await yard.run("rush", crate="电话13800138000")
    assert (late.status, "it was not started" in late.outcomes[0].message) == ("failed", True)

    admin = await running.client("root", "admin")
    (item,) = await inbox(admin, 1)
    assert (item["kind"], item["request"], item["may_decide"]) == ("dead_letter", "A call of rush, for depot", True)
    assert late.run_id[:8] in item["summary"]
    assert "13800138000" not in (await admin.get(f"/v1/runs/{item['run_id']}")).text + str(item)
    assert not (await (await running.client()).get("/v1/inbox")).json()["items"]
    assert (await admin.post(f"/v1/runs/{item['run_id']}/cancel")).status_code == 200
    assert not await yard.center.inbox()

    plan = {"steps": [{"step_id": 1, "skill": "look", "params": {"crate": "abandoned"}}]}
    abandoned = await yard.center.run(plan, background=True)
    await until(lambda: len(calls) == 4)
    await yard.center.cancel(abandoned.run_id)
    await yard.repeat(calls[2])  # with no expiry, so only its claim stops it
    release.set()
    await asyncio.gather(*held)
    assert (await yard.run("ship", crate="last")).status == "done"
    assert started == ["held", "held", "last"]


async def test_a_message_that_cannot_be_read_goes_to_the_inbox_once_and_the_node_serves_on(yard):
    running = await yard.serve()
    calls = await yard.tap("calls")
    await yard.join(lambda *_: {})
    await yard.run("look")
    await until(lambda: calls)
    for body in (b"\xff\xff not a frame", b"\xff\xff not a frame", b"\x08\x02"):  # the last is of version 2
        await yard.repeat(calls[0], body)
    items = await inbox(await running.client("bea", "approver"), 2)
    assert sorted(item["request"].rpartition("(")[2] for item in items) == ["14 bytes)", "2 bytes)"]
    assert all("could not read it" in item["summary"] for item in items)
    assert (await yard.run("look")).status == "done"


@pytest.mark.parametrize("skill", ["look", "ship"])
async def test_a_call_that_was_altered_on_the_way_is_not_started(yard, skill):
    started, release = [], asyncio.Event()

    async def handle(context, payload):
        started.append(payload["crate"])
        await release.wait()
        return {}

    await yard.serve()
    calls = await yard.tap("calls")
    await yard.join(handle, prefetch=1)
    runs = [yard.run("look", crate="held")]
    await until(lambda: started and calls)
    runs.append(yard.run(skill, crate="approved"))
    await until(lambda: len(calls) == 2)
    queue = await (await yard.channel()).get_queue(f"{yard.prefix}.calls.{calls[1].routing_key}")
    while not (original := await queue.get(fail=False)):
        await asyncio.sleep(0.01)
    await original.ack()
    await yard.repeat(original, original.body.replace(b"approved", b"tampered"))
    await yard.repeat(original)
    release.set()
    assert [(await run).status for run in runs] == ["done", "done"]
    assert started == ["held", "approved"]


async def test_an_agents_id_and_the_prefix_may_hold_what_a_queues_name_may_not(yard):
    yard.prefix, agent_id = f"仓库{yard.prefix}", "华东.#.*" + "x" * 150
    running = await yard.serve()
    skill = Skill(name="weigh", description="称重", effect="read", input_schema={"crate": "string"}, shard_by="crate")
    agent = AgentNode(agent_id=agent_id, skills=[skill], handler=lambda *_: {"kg": 3})
    yard.start(BrokerNode(agent, yard.url, await running.token(agent_id, "node"), prefix=yard.prefix).run())
    await until(lambda: running.server.door.replicas.get(agent_id))
    assert (await yard.run("weigh", crate="甲")).outputs[1] == {"kg": 3}
