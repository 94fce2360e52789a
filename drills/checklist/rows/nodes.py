"""Rows 3, 7 and 10: what can come between a server and its nodes."""

import asyncio
import json
import queue
import threading
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from websockets.sync.server import serve

from drills import fire
from drills.checklist.row import Guarded, Promise, Proof, exactly
from drills.checklist.stage import PROJECT, until
from drills.fire.target import Target
from drills.servers.consul import Consul
from drills.servers.rabbitmq import RabbitMq

_FIRE = Path(fire.__file__).parent / "project"
_SKILLS = ("depot_post", "depot_put", "item_stock") * 3
"""A write, an idempotent write and a read."""
_REFUSAL = "This server speaks version 1 of the protocol, not 2."


def delivered_twice(stage):
    rabbitmq, target = stage.enter_context(RabbitMq()), stage.enter_context(Target())
    server = stage.serve(routes=False, broker={"url": rabbitmq.url})
    token, port = server.issue("depot", "node"), str(target.port)
    nodes = [
        stage.node(_FIRE, "callers:depot", token, "--url", rabbitmq.url, DRILL_NAME=name, DRILL_TARGET_PORT=port)
        for name in ("one", "other")
    ]
    until(lambda: server.replicas("depot") == len(nodes), "both replicas have joined")
    results, deliveries = asyncio.run(_echoed(server, rabbitmq.url, target))
    for node in nodes:
        node.stop()  # it first ends whatever work it has begun
    worked = Counter(call.number for call in asyncio.run(target.calls()))
    yield exactly(Proof, "requests that reached the nodes twice", sum(n > 1 for n in deliveries), len(_SKILLS))
    yield exactly(Promise, "runs done", sum(result["status"] == "done" for result in results), len(_SKILLS))
    detail = f"{worked.total()} calls at the target"
    yield exactly(Guarded, "requests worked exactly once", list(worked.values()).count(1), len(_SKILLS), detail)


async def _echoed(server, url, target):
    """A node claims each delivery under a new ticket, so the tickets count the deliveries."""
    import aio_pika

    from agent_reach.wire.v1.broker_pb2 import Note, Signed
    from drills.fire.echo import echoing

    tickets, results = defaultdict(set), []

    async def note(message):
        if (said := Note.FromString(Signed.FromString(message.body).note)).HasField("claim"):
            tickets[said.claim.message_id].add(said.claim.ticket)

    def run(number, skill):
        given = {"item_id": f"S{number}"} if skill == "item_stock" else {"number": number}
        return server.approved(server.call(skill, **given))

    def all_came_twice():
        return sum(len(each) > 1 for each in list(tickets.values())) > len(results)

    async with await aio_pika.connect(url) as connection, echoing(url, Random(1)):
        tap = await (await connection.channel()).declare_queue(exclusive=True)
        await tap.bind("reach.to-servers", "#")
        await tap.consume(note, no_ack=True)
        for number, skill in enumerate(_SKILLS, 10001):
            # The first three are still being worked when their copies come. The others may have ended.
            await target.hold([number] if len(results) < 3 else [])
            running = asyncio.create_task(asyncio.to_thread(run, number, skill))
            await asyncio.to_thread(until, all_came_twice, "the copy is delivered")
            await target.hold([])
            results.append(await running)
    return results, [len(each) for each in tickets.values()]


def without_consul(stage):
    consul = stage.enter_context(Consul())
    server = stage.serve(routes=False, consul={"url": consul.url})
    token = server.issue("outpost", "node")
    first = stage.node(PROJECT, "handlers:outpost", token, "--consul", consul.url)
    until(lambda: server.replicas("outpost"), "a node has found the server through Consul")
    yield exactly(Proof, "a node that knows only Consul serves", _serves(server, "before"), 1)
    consul.stop()
    until(lambda: all("Going on without it" in one.log for one in (server, first)), "both have missed Consul")
    yield exactly(Proof, "Consul answers, once stopped", consul.answers(), 0, "the server and the node log its loss")
    yield exactly(Promise, "that node serves on", _serves(server, "during"), 1)

    first.stop()
    until(lambda: not server.replicas("outpost"), "the first node has left")
    second = stage.node(PROJECT, "handlers:outpost", token, "--consul", consul.url, "--url", server.url)
    until(lambda: server.replicas("outpost") or second.log.count("Dialling again") > 3, "the new node has tried")
    yield exactly(Proof, "a new node finds Consul gone", "Going on without it" in second.log, 1)
    served = sum(_serves(server, f"after-{number}") for number in range(5))
    yield exactly(Guarded, "requests that it serves by its static list", served, 5, _last_line(second))
    yield exactly(Promise, "the server is ready", server.answers(), 1)


def newer_protocol(stage):
    server, hellos = stage.serve(routes=False), queue.SimpleQueue()
    token = server.issue("outpost", "node")
    # The node dials this first, and it hangs up once it has heard the greeting.
    witness = stage.enter_context(serve(lambda socket: hellos.put(json.loads(socket.recv())), "127.0.0.1", 0))
    threading.Thread(target=witness.serve_forever, daemon=True).start()
    urls = "--url", f"http://127.0.0.1:{witness.socket.getsockname()[1]}", "--url", server.url
    newer = stage.node(PROJECT, "handlers:outpost", token, *urls, alterations=["protocol_2"])
    yield exactly(Proof, "the protocol in the node's greeting", hellos.get(timeout=180)["protocol_version"], 2)
    until(lambda: server.replicas("outpost") or newer.log.count("Dialling again") > 2, "the node has tried thrice")
    yield exactly(Guarded, "nodes admitted", server.replicas("outpost"), 0)
    yield Guarded("refusals in the node's log", newer.log.count(_REFUSAL), least=2, detail=_REFUSAL)
    yield Guarded("refusals in the server's log", server.log.count(_REFUSAL), least=1)
    stage.node(PROJECT, "handlers:outpost", token, "--url", server.url)
    until(lambda: _serves(server, "after"), "a node of protocol 1 serves")
    yield exactly(Promise, "the server lives, and a node of protocol 1 serves", server.answers(), 1)
    yield exactly(Promise, "the refused node lives", newer.is_alive, 1)
    yield exactly(Promise, "tracebacks in either log", (newer.log + server.log).count("Traceback"), 0)


def _serves(server, name):
    return bool(server.replicas("outpost")) and server.call("relay_there", path=f"/{name}")["status"] == "done"


def _last_line(node):
    return node.log.splitlines()[-1].split(" ", 2)[-1]
