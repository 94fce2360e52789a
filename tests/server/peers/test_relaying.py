"""Two servers on one PostgreSQL. The node is connected to `holder`, and the runs are `caller`'s."""

import asyncio
import json
import signal
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from agent_reach import ReachCenter
from agent_reach.contracts.envelope import Envelope
from agent_reach.contracts.frames import Call
from agent_reach.dispatch.transport import CutOffError, UnsentError
from agent_reach.server import ReachServer
from tests.node.wire import Wire, until
from tests.server.nodes.conftest import SKILLS, Depot

OPTIONS = {"approval": "never", "policy": {"backoff_ms": 0}}
SERVER = """
import asyncio, sys
from agent_reach import ReachCenter
from agent_reach.server import ReachServer
from agent_reach.server.process import listening, serve

listener = listening("127.0.0.1", 0)
print(listener.getsockname()[1], flush=True)
center = ReachCenter(store_url=sys.argv[1], data_dir=sys.argv[2], cluster={"takeover_s": 8})
asyncio.run(serve(ReachServer(center), listener, asyncio.Event()))
"""


@pytest.fixture
async def open_server(start_server, store_url):
    async with AsyncExitStack() as stack:

        async def start(drain_s=0, **options):
            center = ReachCenter(store_url=store_url, **OPTIONS, **options)
            return Depot(await start_server(center, {"drain_s": drain_s, "nodes": {"reconnect_s": 30}}), stack)

        yield start


def sees(server, replicas):
    return until(lambda: server.replicas.get("depot") == replicas)


def send(server, message_id):
    """Below dispatch, which would hide how it ended."""
    names = dict.fromkeys(("message_id", "context_id", "trace_id", "idempotency_key"), message_id)
    envelope = Envelope(**names, source_agent_id="center", target_agent_id="depot", skill="ship", payload={}, ttl=60)
    call = Call(envelope=envelope, timeout_s=60, slots={}, history={})
    return asyncio.create_task(server.running.server.door.fleet.replicas["depot"].send(call, None))


async def test_a_relayed_call_carries_requests_events_and_cancellation_both_ways(open_server, offer):
    holder, caller = await open_server(), await open_server()
    await offer("double", lambda _, payload: {"n": payload["n"] * 2}, on=caller.center, effect="read", routed=False)
    node = await holder.join()
    await sees(caller, 1)

    running = caller.run("look")
    call = await node.expect("call")
    ids = {"message_id": call["envelope"]["message_id"], "request_id": "1"}
    await node.send("invoke", **ids, skill="double", payload={"n": 2**70})
    response = await node.expect("response")
    assert (response["request_id"], response["reply"]["output"]) == ("1", {"n": 2**71})
    await node.send("remember", **ids, slots={"crate": "C7"})
    assert (await node.expect("response"))["reply"]["status"] == "ok"
    await node.send("history", **ids)
    assert (await node.expect("response"))["reply"]["output"] == {"turns": []}
    await node.socket.send(
        json.dumps({"type": "trace", "message_id": ids["message_id"], "kind": "note", "data": {"text": "seen"}})
    )
    await node.reply(call, output={"where": "货架 3"})
    result = await running
    assert result.outputs[1] == {"where": "货架 3"}
    assert "note" in [event.kind for event in await caller.center.events(result.run_id)]

    sending = send(caller, "m1")
    await node.expect("call")
    sending.cancel()
    assert (await node.expect("cancel"))["message_id"] == "m1"

    writing = caller.run("ship", crate="C7")
    await node.expect("call")
    node.cut()
    assert (await writing).status == "unknown_outcome"
    await sees(caller, 0)
    await sees(holder, 0)


async def test_a_local_node_is_preferred_and_one_that_moves_is_not_registered_anew(open_server):
    rich = {"name": "weigh", "description": "称重", "examples": ["How heavy?"], "input_schema": {"crate": "string"}}
    skills = [*SKILLS, rich | {"effect": "read", "durable": 60, "answer": {"en": "{{ kg }} kg"}}]
    holder = await open_server()
    far = await holder.join(skills=skills)
    caller = await open_server()
    await sees(caller, 1)
    registry = caller.center.runtime.runner.services.registry()

    near = await caller.join(skills=skills)
    await sees(holder, 2)
    runs = [caller.run("look", n=n) for n in range(3)]
    for call in [await near.expect("call") for _ in runs]:
        await near.reply(call)
    assert {result.status for result in await asyncio.gather(*runs)} == {"done"}

    far.cut()
    near.cut()
    await sees(caller, 0)
    await sees(holder, 0)  # neither takes the other's stand-in for a node
    running = caller.run("ship", crate="C7")
    far = await holder.join(skills=skills)
    await far.reply(await far.expect("call"))
    assert (await running).status == "done"
    assert caller.center.runtime.runner.services.registry() is registry

    await far.send("manifest", manifest=holder.manifest(version="2"))
    await until(lambda: [agent.version for agent in caller.center.agents] == ["2"])


async def test_a_call_that_the_holder_could_not_hand_on_was_never_sent(open_server):
    holder, caller = await open_server(), await open_server()
    node = await holder.join()
    await sees(caller, 1)
    access = holder.running.server.door.access
    await access.tokens.revoke_all("depot")
    access._known.clear()
    with pytest.raises(UnsentError):
        await send(caller, "m1")
    assert (await node.expect("error"))["code"] == "forbidden"


async def test_the_holder_records_the_reply_to_a_write_whose_caller_it_has_lost(open_server):
    holder, caller = await open_server(), await open_server()
    node = await holder.join()
    await sees(caller, 1)
    writing = caller.run("ship", crate="C7")
    call = await node.expect("call")
    [stand_in] = caller.running.server.door.fleet.replicas["depot"]._groups[0]
    stand_in.link.peer.line.cut()
    result = await writing
    assert result.status == "unknown_outcome"
    await node.reply(call, output={"shipped": "C7"})
    async with asyncio.timeout(60):
        while "late_reply" not in [event.kind for event in await caller.center.events(result.run_id)]:
            await asyncio.sleep(0.05)


async def test_a_holder_that_shuts_down_finishes_the_calls_that_it_relays(open_server):
    holder, caller = await open_server(drain_s=60), await open_server()
    node = await holder.join()
    await sees(caller, 1)
    writing = caller.run("ship", crate="C7")
    call = await node.expect("call")
    holder.running.stop.set()
    await sees(caller, 0)
    await node.reply(call)
    assert (await writing).status == "done"


async def test_only_the_secret_in_the_store_opens_the_relay_and_it_opens_nothing_else(open_server):
    one, other = (await open_server()).running, (await open_server()).running
    refused = {await one.token("root", "admin"): 403, await one.token("depot", "node"): 403}
    for token, status in (refused | {other.server.door.access.peer_secret: 401}).items():
        with pytest.raises(InvalidStatus, match=str(status)):
            await connect(
                f"ws{one.url[4:]}/v1/peers", additional_headers={"Authorization": f"Bearer {token}"}, proxy=None
            )
    client, headers = await one.client(None), {"Authorization": f"Bearer {one.server.door.access.peer_secret}"}
    for path in ("runs", "agents", "inbox", "documents"):
        assert (await client.get(f"/v1/{path}", headers=headers)).status_code == 403


async def test_calls_go_on_while_the_store_is_away_and_new_nodes_are_found_after(open_server, postgres_server):
    holder, caller = await open_server(), await open_server()
    node = await holder.join()
    await sees(caller, 1)
    await asyncio.to_thread(postgres_server.stop)
    try:
        sending = send(caller, "m1")
        await node.reply(await node.expect("call"))
        assert (await sending).status == "ok"
    finally:
        await asyncio.to_thread(postgres_server.start)
    await caller.join()
    await sees(holder, 2)


async def test_a_paused_or_killed_holder_leaves_in_doubt_only_what_it_was_given(open_server, store_url, tmp_path):
    command = [sys.executable, "-c", SERVER, store_url, tmp_path]
    caller = await open_server(cluster={"takeover_s": 8})
    headers = {"Authorization": f"Bearer {await caller.running.token('depot', 'node')}"}
    async with AsyncExitStack() as stack:
        holder = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
        stack.push_async_callback(holder.wait)
        stack.callback(lambda: holder.returncode is None and holder.kill())
        url = f"ws://127.0.0.1:{int(await holder.stdout.readline())}/v1/nodes"
        socket = connect(url, additional_headers=headers, proxy=None, open_timeout=120)
        node = Wire(await stack.enter_async_context(socket), "server")
        await node.send("hello", protocol_version=1, manifest=caller.manifest())
        await node.expect("welcome")
        await sees(caller, 1)

        given = send(caller, "given")
        await node.expect("call")
        holder.send_signal(signal.SIGSTOP)
        with pytest.raises(UnsentError):
            await send(caller, "withheld")
        with pytest.raises(CutOffError):
            await given
        await sees(caller, 0)

        holder.send_signal(signal.SIGCONT)
        await sees(caller, 1)
        last = send(caller, "last")
        while (frame := json.loads(await node.socket.recv()))["type"] != "call":
            pass
        assert frame["envelope"]["message_id"] == "last"
        holder.kill()
        with pytest.raises(CutOffError):
            await last
        await sees(caller, 0)


async def test_of_servers_that_start_at_once_one_makes_the_first_token(store_url):
    async with ReachCenter(store_url=store_url) as center:
        doors = [ReachServer(center).door for _ in range(6)]
        secrets = await asyncio.gather(*(door.access.first_token() for door in doors))
        assert len(list(filter(None, secrets))) == len(await doors[0].access.tokens.issued()) == 1
