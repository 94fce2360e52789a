import asyncio
import gc
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx2
import pytest
from yarl import URL

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.amqp.connection import connected
from agent_reach.errors import ConfigError
from agent_reach.node.broker import BrokerNode
from agent_reach.server.broker import attached
from drills.servers.ours import ReachServe
from drills.servers.process import free_port
from tests.node.wire import until

AGENT = """
import time
from pathlib import Path
from agent_reach import AgentNode, Skill

def handle(context, payload):
    Path(payload["crate"]).touch()
    time.sleep(600)

stock = AgentNode(agent_id="depot", handler=handle, timeout_ms=600_000, skills=[
    Skill(name="ship", description="Ship a crate", effect="write"),
])
"""


@contextmanager
def reach(*arguments, token="none", **options):
    command = (sys.executable, "-m", "agent_reach", *arguments)
    with subprocess.Popen(
        command, env=os.environ | {"REACH_NODE_TOKEN": token, "REACH_API_TOKEN": "x" * 40}, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


async def eventually(ask):
    async with asyncio.timeout(90):
        while not (found := await ask()):
            await asyncio.sleep(0.1)
    return found


async def late_replies(center, run_id):
    return [event.data["status"] for event in await center.events(run_id) if event.kind == "late_reply"]


async def test_a_broker_that_is_down_at_the_start_is_named_in_one_line_without_its_password(tmp_path):
    url = f"amqp://ann:s3cret@127.0.0.1:{free_port()}/"
    agent = AgentNode(agent_id="depot", skills=[Skill(name="look", description="Look")], handler=lambda *_: {})
    with pytest.raises(ConfigError, match=r"^RabbitMQ at amqp://127\.0\.0\.1:\d+/ cannot be used"):
        await BrokerNode(agent, url, "token").run()
    (tmp_path / "config").mkdir()
    (tmp_path / "config/settings.yaml").write_text(f"server: {{broker: {{url: '{url}'}}}}")
    with reach("serve", "--port", "0", cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        said = (await asyncio.to_thread(process.communicate, timeout=120))[1]
    assert process.returncode
    (line,) = said.strip().splitlines()
    assert "RabbitMQ at amqp://127.0.0.1" in line
    assert "s3cret" not in line


async def test_a_killed_node_is_missed_at_once_and_a_paused_one_after_its_heartbeats(yard, tmp_path, store_url):
    (tmp_path / "stock.py").write_text(AGENT)
    slow = await yard.serve({"heartbeat_s": 600}, store_url=store_url)
    node = ("node", "stock:stock", "--url", yard.url, "--broker-prefix", yard.prefix)
    with reach(*node, token=yard.token, cwd=tmp_path) as process:
        await until(lambda: yard.replicas)
        writing = yard.run("ship", crate="begun")
        await until((tmp_path / "begun").exists)
        process.kill()
        assert (await asyncio.wait_for(writing, 60)).status == "unknown_outcome"
        assert not yard.replicas
    slow.stop.set()
    await until(lambda: slow.server.door.state == "stopped")

    await yard.serve({"heartbeat_s": 0.5})
    with reach(*node, token=yard.token, cwd=tmp_path) as process:
        await until(lambda: yard.replicas)
        process.send_signal(signal.SIGSTOP)
        assert (await yard.run("ship", crate="never")).status == "failed"
        assert not yard.replicas
        process.send_signal(signal.SIGCONT)
        await until(lambda: yard.replicas)
        writing = yard.run("ship", crate="again")
        await until((tmp_path / "again").exists)
    await writing
    assert not (tmp_path / "never").exists()


async def test_both_sides_come_back_after_a_restart_and_a_write_that_was_cut_off_has_its_late_reply(
    yard, rabbitmq_server
):
    shipped, release = [], asyncio.Event()

    async def handle(context, payload):
        if context["skill"] == "ship":
            shipped.append(payload["crate"])
            await release.wait()
        return {"crate": payload["crate"]}

    await yard.serve({"reconnect_s": 0})
    await yard.join(handle, timeout_ms=600_000)
    writing = yard.run("ship", crate="first")
    await until(lambda: shipped)
    try:
        await asyncio.to_thread(rabbitmq_server.stop)
        assert (cut_off := await writing).status == "unknown_outcome"
        release.set()
        assert "no node of depot is connected" in (await yard.run("ship", crate="never")).outcomes[0].message
    finally:
        await asyncio.to_thread(rabbitmq_server.start)
    await until(lambda: yard.replicas)
    for skill in ("ship", "weigh"):
        assert (await yard.run(skill, crate="second")).status == "done"
    assert await eventually(lambda: late_replies(yard.center, cut_off.run_id)) == ["ok"]
    assert shipped == ["first", "second"]


async def test_a_killed_servers_write_has_its_reply_stored_by_another_and_its_queued_one_never_starts(
    yard, store_url, tmp_path
):
    shipped, release = [], asyncio.Event()

    async def handle(context, payload):
        shipped.append(payload["crate"])
        await release.wait()
        return {}

    await yard.serve(store_url=store_url, cluster={"takeover_s": 3})
    calls = await yard.tap("calls")
    await yard.join(handle, timeout_ms=600_000, prefetch=1)
    (tmp_path / "config").mkdir()
    (tmp_path / "config/settings.yaml").write_text(
        f"store_url: {store_url}\napproval: never\ncluster: {{takeover_s: 10}}\n"
        f"server: {{broker: {{url: '{yard.url}', prefix: '{yard.prefix}'}}}}"
    )
    doomed = ReachServe(tmp_path)
    await asyncio.to_thread(doomed.__enter__)
    try:
        headers = {"Authorization": f"Bearer {await yard.running.token('root', 'admin')}"}
        async with httpx2.AsyncClient(base_url=doomed.url, headers=headers, timeout=120, trust_env=False) as client:

            async def knows_the_node():
                return "depot" in (await client.get("/v1/agents")).text

            async def ship(crate):
                plan = {"steps": [{"step_id": 1, "skill": "ship", "params": {"crate": crate}}]}
                await client.post("/v1/runs", json={"plan": plan})

            await eventually(knows_the_node)
            asking = [asyncio.create_task(ship("begun"))]
            await until(lambda: shipped)
            asking.append(asyncio.create_task(ship("queued")))
            await until(lambda: len(calls) == 2)
            doomed.stop(signal.SIGKILL)
            await asyncio.gather(*asking, return_exceptions=True)
    finally:
        doomed.__exit__()

    async def both_wait():
        return items if len(items := await yard.center.inbox()) == 2 else None

    begun, queued = await eventually(both_wait)
    assert begun.kind == queued.kind == "unknown_outcome"
    release.set()
    assert await eventually(lambda: late_replies(yard.center, begun.run_id)) == ["ok"]
    assert (await yard.run("ship", crate="last")).status == "done"
    assert shipped == ["begun", "last"]


async def test_a_center_with_no_server_calls_the_nodes_that_are_there(yard, tmp_path):
    running = await yard.serve(data_dir=tmp_path)
    await yard.join(lambda _, payload: {"size": len(payload["page"])})
    running.stop.set()
    await until(lambda: running.server.door.state == "stopped")
    async with ReachCenter(data_dir=tmp_path) as center:
        async with attached(center, yard.url, yard.prefix) as replicas:
            await until(lambda: replicas.get("depot"))
            result = await center.run({"steps": [{"step_id": 1, "skill": "look", "params": {"page": "x" * 100_000}}]})
            assert result.outputs[1] == {"size": 100_000}
        assert not center.agents


@pytest.mark.parametrize("fault", ["reset", "silence"])
async def test_a_connection_that_cannot_be_closed_in_good_order_leaves_nothing_to_warn_of(
    rabbitmq_server, recwarn, fault
):
    broker, ends = URL(rabbitmq_server.url), []

    async def pump(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(broker.host, broker.port)
        ends.extend([writer.transport, far_writer.transport])
        await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        async with connected(str(broker.with_port(proxy.sockets[0].getsockname()[1])), "unclosed"):
            for end in ends:
                end.abort() if fault == "reset" else end.pause_reading()
        for end in ends:
            end.abort()
    for _ in range(5):
        await asyncio.to_thread(gc.collect)  # on a thread with no loop, as the store's are
    assert [str(one.message) for one in recwarn if "never awaited" in str(one.message)] == []
