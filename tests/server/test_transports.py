"""What every way to a node must do. Each runs against real servers."""

import asyncio
from contextlib import AsyncExitStack, suppress
from uuid import uuid4

import pytest

from agent_reach import AgentNode, CallError, ReachCenter, Reply, Skill, User
from agent_reach.errors import ConfigError
from agent_reach.node import Node
from agent_reach.node.broker import BrokerNode
from tests.node.wire import until

SKILLS = [
    Skill(name="look", description="Look a crate up", effect="read", cache_s=0),
    Skill(name="ship", description="Ship a crate", effect="write"),
    Skill(name="label", description="Label a crate", effect="write", idempotent=True),
]


class Rig:
    """`caller` makes the calls, and `host` is where the nodes join."""

    def __init__(self, way, caller, host, broker, stack):
        self.way, self.caller, self.host, self.center = way, caller, host, caller.center
        self._broker, self._stack = broker, stack

    def node(self, handler, token, **agent):
        served = AgentNode(**{"agent_id": "depot", "skills": SKILLS, "timeout_ms": 60_000} | agent, handler=handler)
        if self._broker:
            return BrokerNode(served, self._broker["url"], token, prefix=self._broker["prefix"])
        return Node(served, self.host.url, token, format="protobuf" if self.way == "protobuf" else "json")

    async def join(self, handler, token=None, **agent):
        """The node, and the task that runs it. Cancelling that ends it with no grace."""
        before, node = self.replicas, self.node(handler, token or await self.host.token("depot", "node"), **agent)
        task = asyncio.create_task(node.run())
        self._stack.push_async_callback(_end, task)
        await until(lambda: self.replicas > before or task.done())
        assert not task.done(), task.result()
        return node, task

    @property
    def replicas(self):
        return self.caller.server.door.replicas.get("depot", 0)

    def run(self, skill, user=None, context_id=None, **params):
        plan = {"steps": [{"step_id": 1, "skill": skill, "params": params}]}
        return asyncio.create_task(self.center.run(plan, context_id, user))


async def _end(task):
    task.cancel()
    with suppress(asyncio.CancelledError, ConfigError):
        await task


@pytest.fixture(params=["json", "protobuf", "rabbitmq", "peer"])
async def rig(request, start_server):
    way, options, broker = request.param, {"approval": "never", "policy": {"backoff_ms": 0}}, None
    if way == "rabbitmq":
        broker = {"url": request.getfixturevalue("rabbitmq_server").url, "prefix": uuid4().hex}
    if way == "peer":
        options["store_url"] = request.getfixturevalue("store_url")
    settings = {"drain_s": 0, "broker": broker, "nodes": {"frame_bytes": 200_000}}
    caller = await start_server(ReachCenter(**options), settings)
    host = await start_server(ReachCenter(**options), settings) if way == "peer" else caller
    async with AsyncExitStack() as stack:
        yield Rig(way, caller, host, broker, stack)


class Stall:
    """A handler that waits for `release`."""

    def __init__(self):
        self.seen, self.cancelled, self.release = [], 0, asyncio.Event()

    async def handle(self, context, payload):
        self.seen.append((context["skill"], context["idempotency_key"]))
        try:
            await self.release.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        return {"answer": "done"}


async def test_values_statuses_and_many_calls_at_once_arrive_exactly(rig):
    async def handle(context, payload):
        if payload.get("crate") == "lost":
            return Reply.not_found("没有这个箱子")
        await asyncio.sleep(0.001 * (payload.get("n", 0) % 5))
        return {"echo": payload.get("value", payload.get("n")), "user": context["user"] and context["user"].id}

    await rig.join(handle)
    value = {"big": 2**80 + 1, "small": -(2**63), "price": 0.1, "text": "箱子\0🙂", "nested": [None, True, {}, []]}
    for skill in ("look", "ship"):
        assert (await rig.run(skill, User(id="ann"), value=value)).outputs[1] == {"echo": value, "user": "ann"}
    missed = (await rig.run("look", crate="lost")).outcomes[0]
    assert (missed.status, missed.message) == ("not_found", "没有这个箱子")
    results = await asyncio.gather(*(rig.run("look", n=n) for n in range(40)))
    assert [result.outputs[1]["echo"] for result in results] == list(range(40))


async def test_a_handler_calls_remembers_reads_history_and_traces(rig, offer):
    async def handle(context, payload):
        reach = context["reach"]
        await reach.remember({"visits": context["slots"].get("visits", 0) + 1})
        reach.trace("note", {"text": "seen"})
        with pytest.raises(CallError) as refusal:
            await reach.call("pay", {})
        return {
            "slots": context["slots"],
            "doubled": await reach.call("double", {"n": 4}),
            "turns": len(await reach.history()),
            "refusal": str(refusal.value),
        }

    paid = []
    await offer("double", lambda _, payload: {"n": payload["n"] * 2}, on=rig.center, effect="read")
    await offer("pay", lambda *_: paid.append(1), on=rig.center, effect="write")
    await rig.join(handle)
    await rig.run("look", context_id="c1")
    result = await rig.run("look", context_id="c1")
    output = result.outputs[1]
    assert (output["slots"]["visits"], output["doubled"], output["turns"]) == (1, {"n": 8}, 1)
    assert "pay" in output["refusal"]
    assert not paid
    assert [e.data["text"] for e in await rig.center.events(result.run_id) if e.kind == "note"] == ["seen"]


async def test_when_a_node_dies_a_replica_takes_its_read_and_idempotent_write_and_no_other_write(rig):
    first, second = Stall(), Stall()
    _, doomed = await rig.join(first.handle)
    runs = {skill.name: rig.run(skill.name) for skill in SKILLS}
    await until(lambda: len(first.seen) == 3)
    second.release.set()
    await rig.join(second.handle)
    doomed.cancel()
    statuses = {name: (await run).status for name, run in runs.items()}
    assert statuses == {"look": "done", "label": "done", "ship": "unknown_outcome"}
    assert sorted(second.seen) == sorted(one for one in first.seen if one[0] != "ship")


async def test_a_node_that_stops_finishes_its_calls_and_then_a_write_fails_in_no_doubt(rig):
    stall = Stall()
    node, task = await rig.join(stall.handle)
    writing = rig.run("ship")
    await until(lambda: stall.seen)
    node.stop()
    await until(lambda: not rig.replicas)
    stall.release.set()
    assert (await writing).status == "done"
    await task
    assert (await rig.run("ship")).status == "failed"
    assert len(stall.seen) == 1


async def test_a_time_out_stops_the_handler_and_puts_a_write_in_doubt(rig):
    stall = Stall()
    await rig.join(stall.handle, timeout_ms=3000)
    assert (await rig.run("ship")).status == "unknown_outcome"
    await until(lambda: stall.cancelled)
    assert len(stall.seen) == 1


async def test_a_caller_that_gives_up_stops_the_handler(rig):
    stall = Stall()
    await rig.join(stall.handle, timeout_ms=600_000)
    reading = await rig.center.run({"steps": [{"step_id": 1, "skill": "look"}]}, background=True)
    await until(lambda: stall.seen)
    assert (await rig.center.cancel(reading.run_id)).status == "cancelled"
    await until(lambda: stall.cancelled)


async def test_a_call_or_reply_past_the_limit_ends_only_itself(rig):
    await rig.join(lambda _, payload: {"text": "x" * payload.get("size", 1)})
    assert "larger than" in (await rig.run("look", size=300_000)).outcomes[0].message
    refused = await rig.run("ship", text="x" * 210_000)
    assert (refused.status, "was not sent" in refused.outcomes[0].message) == ("failed", True)
    assert (await rig.run("look")).status == "done"


async def test_a_wrong_token_or_manifest_is_refused_and_a_revoked_node_gets_no_call(rig):
    stall, token = Stall(), await rig.host.token("depot", "node")
    for secret, agent, why in [
        ("reach_wrong", {}, "valid token"),
        (await rig.host.token("depot", "user"), {}, "role node"),
        (await rig.host.token("other", "node"), {}, "is for the agent 'other'"),
        (token, {"history": "all"}, "server.nodes.trusted"),
    ]:
        with pytest.raises(ConfigError, match=why):
            await asyncio.wait_for(rig.node(stall.handle, secret, **agent).run(), 60)
    assert not rig.center.agents
    stall.release.set()
    _, task = await rig.join(stall.handle, token)
    await rig.host.server.door.access.tokens.revoke_all("depot")
    await asyncio.sleep(1.1)  # for which a token is remembered
    assert (await rig.run("ship")).status == "failed"
    with pytest.raises(ConfigError, match="revoked"):
        await asyncio.wait_for(task, 60)
    assert not stall.seen
