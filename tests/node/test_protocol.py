"""The Python node and the Node.js node, each against a server that a test speaks for."""

import asyncio
import json
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.asyncio.server import serve

from agent_reach import AgentNode, ConfigError, Skill
from agent_reach.node import Node, calls
from agent_reach.node.dialler import pause_before_dialling
from agent_reach.node.schemas import schemas
from manual.pages import Page
from tests.node.wire import PATIENCE_S, ROOT, SCHEMAS, Wire

EXAMPLES = [json.loads(block.text) for block in Page(ROOT, "docs/protocol.md").blocks("json")]
[CALL] = [frame for frame in EXAMPLES if frame["type"] == "call"]
IN_JS = """
import { ReachNode } from "./reach-node.mjs";
let runs = 0, open;
const gate = new Promise((resolve) => (open = resolve));
async function work({ does }, { reach }) {
  const run = ++runs;
  if (does === "wait") await gate;
  if (does === "open") open();
  const more = does === "ask" ? await reach.call("other") : does === "flood" ? { text: "x".repeat(20000) } : {};
  return { status: "ok", output: { run, ...more } };
}
const manifest = { agent_id: "a", skills: [{ name: "work", description: "", examples: ["Work"] }] };
await new ReachNode({ url: process.argv[2], token: "t", manifest, handlers: { work } }).run();
"""


def agent_of(handler):
    return AgentNode(agent_id="a", skills=[Skill(name="work", description="")], handler=handler)


def in_python():
    runs, gate = count(1), asyncio.Event()

    async def work(context, payload):
        run, does = next(runs), payload["does"]
        if does == "wait":
            await gate.wait()
        if does == "open":
            gate.set()
        more = (
            await context["reach"].call("other") if does == "ask" else {"text": "x" * 20000} if does == "flood" else {}
        )
        return {"run": run, **more}

    return agent_of(work)


class Server:
    def __init__(self):
        self.url, self.dialled = "", asyncio.Queue()

    async def keep(self, socket):
        self.dialled.put_nowait(Wire(socket, "node"))
        await socket.wait_closed()

    async def greeted(self):
        wire = await asyncio.wait_for(self.dialled.get(), PATIENCE_S)
        await wire.expect("hello")
        return wire

    async def welcomed(self, heartbeat_s=30):
        wire = await self.greeted()
        await wire.send("welcome", protocol_version=1, heartbeat_s=heartbeat_s, frame_bytes=10_000, added_later=1)
        return wire


@pytest.fixture
async def server():
    made = Server()
    async with serve(made.keep, "127.0.0.1", 0) as listening:
        made.url = f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}"
        yield made


@pytest.fixture
async def python_node(server):
    serving = asyncio.create_task(Node(in_python(), server.url, "t").run())
    yield serving
    serving.cancel()
    with suppress(asyncio.CancelledError, ConfigError):
        await serving


@pytest.fixture
def js_node(server, node_js):
    (node_js / "worker.mjs").write_text(IN_JS)
    with subprocess.Popen(["node", node_js / "worker.mjs", server.url]) as process:
        yield
        process.kill()


@pytest.fixture(params=["python_node", "js_node"])
def node(request, server):
    request.getfixturevalue(request.param)


async def call(wire, message_id, does="", timeout_s=60, **envelope):
    envelope = CALL["envelope"] | {"message_id": message_id, "skill": "work", "payload": {"does": does}} | envelope
    await wire.socket.send(json.dumps(CALL | {"envelope": envelope, "timeout_s": timeout_s}))


async def replied(wire):
    frame = await wire.expect("reply")
    return frame["message_id"], frame["reply"].get("output") or frame["reply"]["status"]


@pytest.mark.usefixtures("node")
async def test_a_message_id_runs_once_even_across_connections(server):
    wire = await server.welcomed()
    await call(wire, "slow", "wait")
    for _ in range(2):
        await call(wire, "quick")
        assert await replied(wire) == ("quick", {"run": 2})
    wire.cut()
    wire = await server.welcomed()
    await call(wire, "slow", "wait")
    await call(wire, "quick")
    assert await replied(wire) == ("quick", {"run": 2})
    await call(wire, "opener", "open")
    assert dict([await replied(wire), await replied(wire)]) == {"slow": {"run": 1}, "opener": {"run": 3}}


@pytest.mark.usefixtures("node")
async def test_a_node_asks_describes_itself_and_stops_a_call_that_is_cancelled_or_late(server):
    wire = await server.welcomed()
    await call(wire, "asker", "ask")
    request = await wire.expect("invoke")
    await wire.send("response", request_id=request["request_id"], reply={"status": "ok", "output": {"n": 7}})
    assert await replied(wire) == ("asker", {"run": 1, "n": 7})
    await wire.send("describe")
    assert (await wire.expect("manifest"))["manifest"]["agent_id"] == "a"
    await call(wire, "cancelled", "wait")
    await wire.send("cancel", message_id="cancelled")
    assert await replied(wire) == ("cancelled", "unknown_outcome")
    await call(wire, "late", "wait", timeout_s=0.05)
    assert await replied(wire) == ("late", "unknown_outcome")
    await call(wire, "large", "flood")
    assert "large" in (await wire.expect("reply"))["reply"]["message"]


@pytest.mark.usefixtures("node")
async def test_a_node_outlives_a_refused_version_a_silent_server_and_frames_from_the_future(server):
    wire = await server.greeted()
    await wire.send("error", code="unsupported_version", message="This server speaks version 2.")
    await wire.socket.close()
    await (await server.welcomed(heartbeat_s=0.05)).socket.wait_closed()
    wire = await server.welcomed()
    await wire.send("added_later")
    await call(wire, "future", protocol_version=2)
    assert await replied(wire) == ("future", "failed")
    await call(wire, "now", added_later=1)
    assert await replied(wire) == ("now", {"run": 1})


async def test_a_refused_manifest_ends_the_node_with_the_reason(server, python_node):
    await (await server.greeted()).send("error", code="bad_manifest", message="too many skills")
    with pytest.raises(ConfigError, match="too many skills"):
        await python_node


async def test_the_stored_replies_are_bounded(server, monkeypatch):
    monkeypatch.setattr(calls, "KEPT_CHARS", 2000)
    serving = asyncio.create_task(Node(in_python(), server.url, "t").run())
    wire = await server.welcomed()
    for message_id, run in zip("abcdeea", (1, 2, 3, 4, 5, 5, 6), strict=True):
        await call(wire, message_id)
        assert await replied(wire) == (message_id, {"run": run})
    serving.cancel()


async def test_heartbeats_go_on_while_an_async_handler_blocks_its_loop(server):
    entered, release = threading.Event(), threading.Event()

    async def blocks(context, payload):
        entered.set()
        return {"released": release.wait(PATIENCE_S)}

    node = Node(agent_of(blocks), server.url, "t")
    serving = asyncio.create_task(asyncio.to_thread(asyncio.run, node.run()))
    try:
        wire = await server.welcomed(heartbeat_s=1)
        await call(wire, "blocked")
        for _ in range(3):
            await wire.expect("heartbeat")
            await wire.send("alive")
        assert entered.is_set()
        release.set()
        assert await replied(wire) == ("blocked", {"released": True})
    finally:
        release.set()
        node.stop(within_s=0)
        await serving


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_the_pause_before_dialling_grows_within_its_bounds_and_has_jitter(failures, jitter):
    pause_s = pause_before_dialling(failures, jitter)
    assert 0.25 <= pause_s <= pause_before_dialling(failures + 1, jitter) <= 30
    assert pause_before_dialling(failures, 1) == 2 * pause_before_dialling(failures, 0)


def test_the_published_schemas_are_current_and_fit_the_pages_examples():
    for name, schema in schemas().items():
        assert json.loads((ROOT / "docs/protocol" / name).read_text()) == schema, "see docs/protocol.md to write them"
    sides = [[side for side, schema in SCHEMAS.items() if schema.is_valid(frame)] for frame in EXAMPLES]
    assert sides == [["node"], ["server"], ["server"], ["node"]]


def test_a_node_imports_neither_the_server_nor_the_encoder():
    code = "import sys, agent_reach.node, agent_reach.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fastapi", "starlette", "onnxruntime", "tokenizers"} & set(loaded)
