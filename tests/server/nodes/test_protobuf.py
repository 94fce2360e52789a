"""Protobuf on a WebSocket, from the Python node and from a node that has only the generated classes."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from agent_reach import AgentNode, ConfigError, Skill
from agent_reach.node import Node
from agent_reach.wire.v1.frames_pb2 import ErrorCode, NodeFrame, ServerFrame
from tests.node.wire import PATIENCE_S, until

LOOK = {"name": "look", "description": "Look a crate up", "effect": "EFFECT_READ", "cache_s": 0}
SHIP = {"name": "ship", "description": "Ship a crate", "effect": "EFFECT_WRITE"}


def packed(major=1, **keys):
    return NodeFrame(major=major, **keys).SerializeToString()


def hello(major=1, **changes):
    return packed(major, hello={"manifest": {"agent_id": "depot", "skills": [LOOK, SHIP]} | changes})


@asynccontextmanager
async def dialled(depot, first):
    headers = {"Authorization": f"Bearer {await depot.running.token('depot', 'node')}"}
    url = f"ws{depot.running.url.removeprefix('http')}/v1/nodes"
    async with connect(url, additional_headers=headers, subprotocols=["reach.protobuf"], proxy=None) as socket:
        await socket.send(first)
        yield socket


async def heard(socket):
    return ServerFrame.FromString(await asyncio.wait_for(socket.recv(), PATIENCE_S))


async def answer(socket, value):
    message_id = (await heard(socket)).call.envelope.message_id
    reply = {"status": "STATUS_OK", "output": {"keys": ["it"], "values": [value]}}
    await socket.send(packed(reply={"message_id": message_id, "reply": reply}))


def nested(depth):
    return {"shape": "SHAPE_LIST", "values": [nested(depth - 1)] if depth else []}


@pytest.mark.parametrize("form", ["json", "protobuf"])
async def test_a_python_node_serves_calls_and_makes_requests_in_either_format(open_depot, form):
    depot = await open_depot({"frame_bytes": 20_000})

    async def handle(context, payload):
        if context["skill"] == "double":
            return {"twice": payload["n"] * 2, "also": "一"}
        if context["skill"] == "flood":
            return {"text": "x" * 30_000}
        await context["reach"].remember({"n": payload["n"]})
        context["reach"].trace("note", {"text": "asking"})
        return await context["reach"].call("double", {"n": payload["n"]})

    skills = [Skill(name=name, description=name, effect="read") for name in ("ask", "double", "flood")]
    agent = AgentNode(agent_id="depot", handler=handle, skills=skills)
    node = Node(agent, depot.running.url, await depot.running.token("depot", "node"), format=form)
    serving = asyncio.create_task(node.run())
    try:
        await until(lambda: depot.replicas.get("depot"))
        assert (await depot.run("ask", n=2**70 + 1)).outputs[1] == {"twice": 2**71 + 2, "also": "一"}
        assert "larger than the 20,000 bytes" in (await depot.run("flood")).model_dump_json()
    finally:
        node.stop()
        await serving


async def test_numbers_arrive_exactly_and_a_bad_reply_ends_only_its_own_call(depot):
    async with dialled(depot, hello()) as socket:
        assert socket.subprotocol == "reach.protobuf"
        assert (await heard(socket)).welcome.frame_bytes == 4_000_000
        for value in ({"real": float("nan")}, {"big_integer": "many"}, nested(40)):
            shipping = depot.run("ship")
            await answer(socket, value)
            assert (await shipping).status == "unknown_outcome"
        await socket.send(packed(minor=9) + b"\xfa\x07\x00")  # a kind of frame from the future
        long = "12345678901234567890.123456789"
        for value, expected in (
            ({"decimal": long}, long),
            ({"decimal": "19.90"}, 19.9),
            ({"big_integer": "9" * 30}, 10**30 - 1),
        ):
            looking = depot.run("look")
            await answer(socket, value)
            assert (await looking).outputs[1] == {"it": expected}


async def test_a_first_frame_that_breaks_a_rule_is_told_which(open_depot):
    depot = await open_depot({"manifest_bytes": 2000})
    deep = LOOK | {"input_schema": {"keys": ["a"], "values": [nested(40)]}}
    for first, code, said in [
        (hello(major=2), "UNSUPPORTED_VERSION", "Upgrade whichever side is older"),
        (hello(major=0), "BAD_FRAME", "names no version"),
        ('{"type": "hello"}', "BAD_FRAME", "as binary data"),
        (b"\xff\xff", "BAD_FRAME", "not a Protobuf NodeFrame"),
        (packed(goodbye={}), "BAD_FRAME", "must be a `hello`"),
        (hello(agent_id="other"), "FORBIDDEN", "not for 'other'"),
        (hello(history="HISTORY_SCOPE_ALL"), "BAD_MANIFEST", "history"),
        (hello(description="x" * 3000), "BAD_MANIFEST", "larger than 2,000 bytes"),
        (hello(skills=[LOOK | {"effect": 7}]), "BAD_MANIFEST", "effect"),
        (hello(skills=[deep]), "OVER_LIMIT", "nested more than 32 deep"),
        (hello(rate_limit=float("inf")), "BAD_FRAME", "out of range"),
    ]:
        async with dialled(depot, first) as socket:
            error = (await heard(socket)).error
        assert ErrorCode.Name(error.code) == f"ERROR_CODE_{code}"
        assert said in error.message
    assert not depot.replicas


async def test_a_frame_past_the_limit_closes_the_connection(open_depot):
    async with dialled(await open_depot({"frame_bytes": 20_000}), hello(description="x" * 30_000)) as socket:
        await asyncio.wait_for(socket.wait_closed(), PATIENCE_S)
    assert socket.close_code == 1009


async def test_a_node_says_so_when_the_server_has_no_protobuf(caplog):
    agent = AgentNode(agent_id="a", handler=print, skills=[])
    with pytest.raises(ConfigError, match="json or protobuf"):
        Node(agent, "http://127.0.0.1:1", "t", format="xml")
    async with serve(lambda socket: socket.wait_closed(), "127.0.0.1", 0) as older:
        node = Node(agent, f"http://127.0.0.1:{older.sockets[0].getsockname()[1]}", "t", format="protobuf")
        serving = asyncio.create_task(node.run())
        await until(lambda: "it does not speak Protobuf" in caplog.text)
        node.stop()
        await serving
