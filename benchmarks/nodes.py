"""What a remote hop adds to a call, and what idle nodes cost the server. The nodes are in processes of their own."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from statistics import median

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve as serve_sockets

from agent_reach import AgentNode, ReachCenter, Skill, User
from benchmarks.figure import Figure
from benchmarks.usage import percent_of_core

ROUNDS = 3000
IDLE_NODES = 500
IDLE_S = 30
"""One whole period of the default heartbeat."""
SKILL = Skill(name="echo", description="Echo", effect="read", cache_s=0)


async def echo(context, payload):
    return {"n": payload["n"]}


def measure():
    yield asyncio.run(hop())
    yield asyncio.run(idle())


async def hop():
    """The same nested call, to a local agent and to `reach node`, in turn with an echo of a frame of the same size."""
    times = {"local": [], "remote": [], "bare": []}
    peers = asyncio.Queue()

    async def keep(socket):
        peers.put_nowait(socket)
        await socket.wait_closed()

    async def drive(context, payload):
        peer, frame = await peers.get(), json.dumps({"text": "x" * 900})

        async def bare(_):
            await peer.send(frame)
            await peer.recv()

        ways = {
            "local": lambda n: context["reach"].call("near", {"n": n}),
            "remote": lambda n: context["reach"].call("echo", {"n": n}),
            "bare": bare,
        }
        for number in range(ROUNDS):
            for name, way in ways.items():
                started = time.perf_counter()
                await way(number)
                times[name].append(time.perf_counter() - started)
        return {}

    async with served() as door, serve_sockets(keep, "127.0.0.1", 0, compression=None) as plain:
        near, driver = (SKILL.model_copy(update={"name": name}) for name in ("near", "drive"))
        await door.center.register(AgentNode(agent_id="near", skills=[near], handler=echo))
        await door.center.register(AgentNode(agent_id="driver", skills=[driver], handler=drive, timeout_ms=110_000))
        environment = os.environ | {"REACH_NODE_TOKEN": await token(door, "far")}
        with (
            child("-m", "agent_reach", "node", "benchmarks.nodes:FAR", "--url", door.url, env=environment),
            child("-m", "benchmarks.nodes", "mirror", f"ws://127.0.0.1:{plain.sockets[0].getsockname()[1]}"),
        ):
            await joined(door, 1)
            result = await door.center.run({"steps": [{"step_id": 1, "skill": "drive"}]})
            assert result.status == "done", result.final_answer
    local, remote, bare = (median(times[name]) * 1000 for name in times)
    detail = f"({remote:.3f} ms − {local:.3f} ms) / {bare:.3f} ms"
    return Figure("what a remote hop adds / bare WebSocket round trip", (remote - local) / bare, most=3, detail=detail)


async def idle():
    """All the CPU time of the server's process, with an agent and a token for each node."""
    async with served() as door:
        tokens = {f"idle_{number}": await token(door, f"idle_{number}") for number in range(IDLE_NODES)}
        alone = await percent_of_core(5)
        with child("-m", "benchmarks.nodes", "crowd", door.url, stdin=subprocess.PIPE) as crowd:
            with crowd.stdin:
                crowd.stdin.write(json.dumps(tokens).encode())
            await joined(door, IDLE_NODES)
            await asyncio.sleep(1)
            share = await percent_of_core(IDLE_S)
            assert sum(door.replicas.values()) == IDLE_NODES
    detail = f"{alone:.2f}% with none"
    return Figure(f"% of a core with {IDLE_NODES} idle nodes", share, most=5, detail=detail)


@asynccontextmanager
async def served():
    from agent_reach.server import ReachServer
    from agent_reach.server.process import listening, serve

    async with ReachCenter() as center:
        server, stop = ReachServer(center), asyncio.Event()
        await token(server.door, "nobody")  # else an admin's is made and printed
        with listening("127.0.0.1", 0) as listener:
            serving = asyncio.create_task(serve(server, listener, stop))
            while server.door.state == "starting" and not serving.done():
                await asyncio.sleep(0.02)
            try:
                yield server.door
            finally:
                stop.set()
                await serving


@contextmanager
def child(*arguments, **options):
    with subprocess.Popen([sys.executable, *arguments], **options) as process:
        try:
            yield process
        finally:
            process.kill()


async def token(door, agent_id):
    return (await door.access.tokens.issue(User(id=agent_id, roles=["node"])))[0]


async def joined(door, count):
    async with asyncio.timeout(120):
        while sum(door.replicas.values()) < count:
            await asyncio.sleep(0.1)


async def mirror(url):
    async with connect(url, compression=None, proxy=None) as socket:
        async for frame in socket:
            await socket.send(frame)


async def crowd(url):
    """Their heartbeats are spread over the period, so that the server wakes for each."""

    async def one(place, agent_id, secret):
        manifest = {"agent_id": agent_id, "skills": [{"name": agent_id, "description": agent_id, "effect": "read"}]}
        address, headers = f"ws{url.removeprefix('http')}/v1/nodes", {"Authorization": f"Bearer {secret}"}
        await asyncio.sleep(place * 5)
        async with connect(address, additional_headers=headers, proxy=None, ping_interval=None) as socket:
            await socket.send(json.dumps({"type": "hello", "protocol_version": 1, "manifest": manifest}))
            beat_s = json.loads(await socket.recv())["heartbeat_s"]
            await asyncio.sleep(place * (beat_s - 5))
            while True:
                await socket.send(json.dumps({"type": "heartbeat", "version": "1"}))
                await socket.recv()
                await asyncio.sleep(beat_s)

    tokens = json.load(sys.stdin)
    await asyncio.gather(*(one(number / len(tokens), *pair) for number, pair in enumerate(tokens.items())))


FAR = AgentNode(agent_id="far", skills=[SKILL], handler=echo)

if __name__ == "__main__":
    asyncio.run({"mirror": mirror, "crowd": crowd}[sys.argv[1]](sys.argv[2]))
