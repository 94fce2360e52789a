"""Nodes that choose among real servers, from a list or through a real Consul."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from uuid import uuid4

import pytest

from agent_reach import AgentNode, ConfigError, ReachCenter, Skill
from agent_reach.node import Node
from agent_reach.server.app import ReachServer
from drills.servers.process import free_port
from tests.node.wire import until

AGENT = AgentNode(agent_id="depot", handler=lambda *_: {"ok": True}, skills=[Skill(name="look", description="Look")])
MODULE = """
from agent_reach import AgentNode, Skill
look = Skill(name="look", description="Look", effect="read")
depot = AgentNode(agent_id="depot", handler=lambda *_: {"ok": True}, skills=[look])
"""
LOOK = {"steps": [{"step_id": 1, "skill": "look", "agent_id": "depot"}]}


@pytest.fixture
def start(start_server, tmp_path):
    """Servers that share a folder, and so their tokens."""
    return lambda **settings: start_server(ReachCenter(data_dir=tmp_path / "data"), {"drain_s": 0} | settings)


@pytest.fixture
def consul(consul_server):
    return {"url": consul_server.url, "service": f"s{uuid4().hex}", "check_s": 0.2}


@asynccontextmanager
async def serving(node):
    task = asyncio.create_task(node.run())
    try:
        yield
    finally:
        node.stop()
        await task


def has_node(running):
    return bool(running.server.door.replicas.get("depot"))


async def stop(running):
    running.stop.set()
    await until(lambda: running.server.door.state == "stopped")


async def test_a_node_passes_over_servers_that_are_down_or_refuse_it_and_fails_over(start, start_server):
    first, second, stranger = await start(), await start(), await start_server(ReachCenter(), {"drain_s": 0})
    urls = [f"http://127.0.0.1:{free_port()}", stranger.url, first.url, second.url]
    async with serving(Node(AGENT, urls, await first.token("depot", "node"))):
        await until(lambda: has_node(first))
        await stop(first)
        await until(lambda: has_node(second))
    with pytest.raises(ConfigError, match="refused this node: HTTP 401"):
        await Node(AGENT, urls, "wrong").run()


async def test_with_consul_down_a_node_fails_over_by_its_last_list_and_then_the_static_one(
    start, consul, consul_server
):
    listed, unlisted = [await start(consul=consul), await start(consul=consul)], await start()
    await until(lambda: len(consul_server.get(f"health/service/{consul['service']}?passing")) == 2)
    async with serving(Node(AGENT, unlisted.url, await unlisted.token("depot", "node"), consul=consul)):
        await until(lambda: any(map(has_node, listed)))
        spare, chosen = sorted(listed, key=has_node)
        consul_server.stop()
        try:
            await stop(chosen)
            await until(lambda: has_node(spare))
            await stop(spare)
            await until(lambda: has_node(unlisted))
        finally:
            consul_server.start()
        await until(lambda: consul_server.get(f"health/service/{consul['service']}-node?passing"))


async def test_with_consul_down_at_start_a_server_says_so_once_serves_and_registers_later(
    start, consul, consul_server, caplog
):
    consul_server.stop()
    try:
        running = await start(consul=consul)
        async with serving(Node(AGENT, running.url, await running.token("depot", "node"))):
            await until(lambda: has_node(running) and "Consul" in caplog.text)
    finally:
        consul_server.start()
    await until(lambda: consul_server.get(f"health/service/{consul['service']}?passing"))
    assert caplog.text.count(f"Consul at {consul_server.url} cannot be reached") == 1
    await stop(running)
    await until(lambda: not consul_server.get(f"health/service/{consul['service']}"))


async def test_a_server_registers_the_address_that_it_advertises_and_needs_one(start, consul, consul_server):
    with pytest.raises(ConfigError, match=r"Set server\.advertise_url"):
        async with ReachServer(ReachCenter(), {"consul": consul}).lifespan():  # as when it is mounted
            pass
    await start(consul=consul, advertise_url=f"http://127.0.0.1:{(port := free_port())}/reach/")
    await until(lambda: consul_server.get(f"catalog/service/{consul['service']}"))
    [entry] = consul_server.get(f"catalog/service/{consul['service']}")
    assert (entry["ServicePort"], entry["ServiceMeta"]) == (port, {"url": f"http://127.0.0.1:{port}/reach"})


@pytest.mark.parametrize("way", ["socket", "broker"])
async def test_the_command_serves_a_node_that_is_in_consul_until_it_is_stopped(
    start, consul, consul_server, spawn, tmp_path, request, way
):
    options = ["--consul", consul["url"], "--consul-service", consul["service"]]
    if way == "broker":
        broker = {"url": request.getfixturevalue("rabbitmq_server").url, "prefix": consul["service"]}
        running = await start(broker=broker)
        options += ["--url", broker["url"], "--broker-prefix", broker["prefix"], "--prefetch", "2"]
    else:
        running = await start(consul=consul)
        options += ["--format", "protobuf"]
    (tmp_path / "stock.py").write_text(MODULE)
    command = (sys.executable, "-m", "agent_reach", "node", "stock:depot", *options)
    process = spawn(*command, token=await running.token("depot", "node"), cwd=tmp_path)
    nodes = f"health/service/{consul['service']}-node"
    await until(lambda: has_node(running) and consul_server.get(f"{nodes}?passing&tag=depot"))
    assert (await running.center.run(LOOK)).outputs[1] == {"ok": True}
    process.terminate()
    assert await asyncio.to_thread(process.wait, 60) == 0
    assert consul_server.get(nodes) == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--url", "amqp://ann:s3cret@127.0.0.1:1", "--url", "http://127.0.0.1:1"], "Give one broker's address"),
        (["--url", "amqp://ann:s3cret@127.0.0.1:1", "--format", "json"], "only Protobuf"),
        (["--consul", "ann:s3cret@127.0.0.1:1"], "write it as http://HOST:PORT"),
    ],
)
def test_options_that_cannot_work_are_refused_in_a_line(spawn, tmp_path, options, said):
    (tmp_path / "stock.py").write_text(MODULE)
    command = (sys.executable, "-m", "agent_reach", "node", "stock:depot", *options)
    process = spawn(*command, token="t", cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    [line] = process.communicate(timeout=60)[1].splitlines()
    assert (process.returncode, said in line, "s3cret" in line) == (2, True, False)
